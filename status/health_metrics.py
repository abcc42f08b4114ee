"""The condition Healthy, and those that make it up, among the operator's metrics. Only the leader has them."""

from collections.abc import Iterator

from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from status.compose import health_types
from status.healthy import HEALTHY
from status.writer import StatusWriter


class HealthMetrics(Collector):
    def __init__(self, writer: StatusWriter) -> None:
        self._writer = writer

    def collect(self) -> Iterator[Metric]:
        whole = GaugeMetricFamily("promstage_healthy", "1 while the condition Healthy is True, else 0.", labels=[])
        help = "For each condition that makes up Healthy, 1 while it is True, else 0."
        parts = GaugeMetricFamily("promstage_component_healthy", help, labels=["condition"])
        types = health_types(self._writer.sections)
        for each in self._writer.latest.get("conditions", []):
            if each["type"] == HEALTHY:
                whole.add_metric([], each["status"] == "True")
            elif each["type"] in types:
                parts.add_metric([each["type"]], each["status"] == "True")
        yield from (whole, parts)
