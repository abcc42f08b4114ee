"""Asks a collector over HTTP whether it can take a SIGHUP, and how its last reload went.

The signal mask in /proc does not show this. The Go runtime catches every signal from the start, and then exits on a
SIGHUP if the program has not yet installed its own handler.
"""

import re
import time
from dataclasses import dataclass
from http.client import HTTPResponse

from promstage.sidecar.local_http import LocalServer

SUCCEEDED = b"prometheus_config_last_reload_successful"
# This gauge has fractions of a second. The same time in /api/v1/status/runtimeinfo has not, and would miss reloads.
LOADED_AT = b"prometheus_config_last_reload_success_timestamp_seconds"
VERSION = re.compile(rb'prometheus_build_info\{.*\bversion="(\d+(?:\.\d+)*)')


@dataclass(frozen=True)
class ReloadState:
    """`loaded_at` is None for a collector that does not report its reloads."""

    loaded_at: float | None = None
    refused: bool = False
    version: str | None = None


def probe_prometheus(collector: LocalServer) -> ReloadState:
    # Prometheus is ready only after it handles SIGHUP and has loaded a config.
    collector.check("/-/ready")
    with collector.get("/metrics") as lines:
        return _read_metrics(lines)


def probe_otel(collector: LocalServer) -> ReloadState:
    collector.check("/")
    time.sleep(0.25)  # The health check passes just before the Collector installs its SIGHUP handler.
    return ReloadState()


def _read_metrics(lines: HTTPResponse) -> ReloadState:
    """Metrics come sorted by name, so the version precedes the two gauges and reading can stop there."""
    version, gauges = None, {}
    for line in lines:
        name, _, value = line.partition(b" ")
        if name in (SUCCEEDED, LOADED_AT):
            gauges[name] = float(value)
        elif match := VERSION.match(line):
            version = match[1].decode()
        if len(gauges) == 2:
            return ReloadState(gauges[LOADED_AT], not gauges[SUCCEEDED], version)
    raise ValueError("it has no reload metrics, so it is not Prometheus")
