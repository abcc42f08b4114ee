"""The collectors' counts and the exports' health among the operator's metrics. Only the leader has any."""

from collections.abc import Iterator

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from cluster.workloads.watcher import WorkloadWatcher
from status.exports.section import ExportsSection
from status.exports.summary import STATES


class CollectorMetrics(Collector):
    def __init__(self, watcher: WorkloadWatcher, exports: ExportsSection) -> None:
        self._watcher, self._exports = watcher, exports

    def collect(self) -> Iterator[Metric]:
        yield self._counts()
        yield from self._export_health()

    def _counts(self) -> Metric:
        help = "Collectors: desired, ready, and with this config loaded."
        gauge, counts = GaugeMetricFamily("promstage_collectors", help, labels=["state"]), self._watcher.counts()
        for state, count in counts.known().items() if counts else ():
            gauge.add_metric([state], count)
        return gauge

    def _export_health(self) -> Iterator[Metric]:
        by_export = ["export"]
        collectors = GaugeMetricFamily(
            "promstage_export_collectors", "Collectors, by their state for an export.", labels=["export", "state"]
        )
        lag = GaugeMetricFamily("promstage_export_lag_seconds", "Longest wait of a queued sample.", labels=by_export)
        dropped = CounterMetricFamily("promstage_export_dropped_samples", "Samples that were lost.", labels=by_export)
        retried = CounterMetricFamily("promstage_export_retried_samples", "Samples sent again.", labels=by_export)
        for export in (each for each in self._exports.summaries if each.reports):
            for state in STATES:
                collectors.add_metric([export.name, state], sum(each.state == state for each in export.reports))
            lag.add_metric([export.name], max(each.lag for each in export.reports))
            dropped.add_metric([export.name], self._exports.reports[export.name].dropped)
            retried.add_metric([export.name], self._exports.reports[export.name].retried)
        yield from (collectors, lag, dropped, retried)
