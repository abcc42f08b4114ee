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
    """The collector is full when it has one series for each `bytes_per_series` of its memory limit, or when it uses
    more than `safe_memory_share` of that limit. Both leave room for what it scrapes before a pause takes effect.
    """

    config_key: str
    idle_config: bytes
    needs_node_name: bool
    default_url: str
    probe: Callable[[LocalServer], ReloadState]
    has_api: bool
    exits_on_a_missing_file: bool
    literal_dollar: str
    health_path: str
    bytes_per_series: int
    safe_memory_share: float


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
        health_path="/-/healthy",
        bytes_per_series=2048,
        safe_memory_share=0.95,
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
        health_path="/",
        bytes_per_series=6144,
        safe_memory_share=0.7,
    ),
}
