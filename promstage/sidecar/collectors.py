"""What differs between the kinds of collector."""

from collections.abc import Callable
from dataclasses import dataclass

from monitoring.settings.options import CollectorName
from promstage.sidecar.local_http import LocalServer
from promstage.sidecar.probes import ReloadState, probe_otel, probe_prometheus

# The Collector refuses to start without a pipeline, and its Prometheus receiver without a job.
IDLE_OTEL = b"""\
# promstage has not published a config yet.
extensions:
  health_check: {endpoint: ":13133"}
receivers:
  prometheus:
    config:
      scrape_configs: [{job_name: idle}]
exporters:
  debug: {}
service:
  extensions: [health_check]
  pipelines:
    metrics: {receivers: [prometheus], exporters: [debug]}
"""
IDLE_PROMETHEUS = b"""\
# promstage has not published a config yet.
scrape_configs: []
"""


@dataclass(frozen=True)
class CollectorProgram:
    config_key: str
    idle_config: bytes
    needs_node_name: bool
    default_url: str
    probe: Callable[[LocalServer], ReloadState]
    has_api: bool
    exits_on_a_missing_file: bool
    literal_dollar: str


COLLECTORS: dict[str, CollectorProgram] = {
    CollectorName.PROMETHEUS: CollectorProgram(
        config_key="config.yaml",
        idle_config=IDLE_PROMETHEUS,
        needs_node_name=True,
        default_url="http://127.0.0.1:19090",
        probe=probe_prometheus,
        has_api=True,
        exits_on_a_missing_file=False,
        literal_dollar="$",
    ),
    CollectorName.OTEL: CollectorProgram(
        config_key="collector.yaml",
        idle_config=IDLE_OTEL,
        needs_node_name=False,
        default_url="http://127.0.0.1:13133",
        probe=probe_otel,
        has_api=False,
        exits_on_a_missing_file=True,
        literal_dollar="$$",
    ),
}
