"""The operator's own metrics. Every label takes its values from a fixed list."""

from collections.abc import Iterator, Sequence

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, disable_created_metrics
from prometheus_client.core import CounterMetricFamily
from prometheus_client.registry import Collector as MetricsCollector

from kube import watch
from monitoring.limits.sizes import STORED_LIMIT
from pipeline.machine import PAUSED, WAITING
from status.record import Published, Record

_SECONDS = (0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 30)


class Metrics:
    def __init__(self, stage_names: Sequence[str], version: str, max_config_bytes: int) -> None:
        disable_created_metrics()  # type: ignore[no-untyped-call]
        self.registry = registry = CollectorRegistry()
        self._stage_names, self._stage_histograms = stage_names, True
        self._failed_stages: dict[str, str | None] = {}
        ProcessCollector(registry=registry)
        registry.register(_WatchRestarts())

        def gauge(name: str, help: str, *labels: str) -> Gauge:
            return Gauge(name, help, labels, "promstage", registry=registry)

        def counter(name: str, help: str, *labels: str) -> Counter:
            return Counter(name, help, labels, "promstage", registry=registry)

        def histogram(name: str, help: str, *labels: str) -> Histogram:
            return Histogram(name, help, labels, "promstage", registry=registry, buckets=_SECONDS)

        self.leader = gauge("leader", "1 on the replica that writes.")
        self.status_backlog = gauge("status_backlog", "Monitors whose condition is still to be checked or written.")
        self._passes = counter("passes", "Passes, by how they ended.", "result")
        self._requeues = counter("requeues", "Passes scheduled again after a failure.")
        self._failures = counter("stage_failures", "Failures of each stage.", "stage")
        self._failing = gauge("stage_failing", "1 for the stage at which the last pass failed.", "stage")
        self._pass_seconds = histogram("pass_duration_seconds", "Duration of a pass.")
        self._stage_seconds = histogram("stage_duration_seconds", "Duration of each stage.", "stage")
        self._paused = gauge("paused", "1 while the OperatorConfig is paused.")
        self._monitors = gauge("monitors", "Monitors, accepted and rejected.", "state")
        self._objects = gauge("output_objects", "Objects of each output, accepted and rejected.", "output", "state")
        self._jobs = gauge("jobs", "Scrape jobs in the published config.")
        self._bytes = gauge("config_bytes", "Size of the published config, stored and unpacked.", "form")
        self._limit = gauge("config_limit_bytes", "The limit on each size.", "form")
        self._limit.labels("stored").set(STORED_LIMIT)
        self._limit.labels("unpacked").set(max_config_bytes)
        gauge("build_info", "1, with the version as a label.", "version").labels(version).set(1)
        for name in stage_names:
            self._failures.labels(name)

    def set_stage_histograms(self, on: bool) -> None:
        self._stage_histograms = on
        if not on:
            self._stage_seconds.clear()

    def observe(self, record: Record) -> None:
        """The passes of all outputs are counted. The gauges of monitors and sizes describe the main output."""
        report = record.report
        self._paused.set(report.state == PAUSED)
        self._passes.labels(PAUSED if report.state == PAUSED else report.stage_status).inc()
        self._pass_seconds.observe(sum(step.seconds for step in report.steps))
        for step in report.steps if self._stage_histograms else ():
            self._stage_seconds.labels(step.stage).observe(step.seconds)
        self._set_failed_stage(record.output.name, report.stage if report.state == WAITING else None)
        if report.state == WAITING:
            self._failures.labels(report.stage).inc()
            self._requeues.inc()
        if record.published:
            self._objects.labels(record.output.name, "accepted").set(record.published.counts.accepted)
            self._objects.labels(record.output.name, "rejected").set(record.published.counts.rejected)
        if record.published and record.output.is_main:
            self._observe_published(record.published)

    def reset_output(self, output: str) -> None:
        self._set_failed_stage(output, None)
        for state in ("accepted", "rejected"):
            self._objects.labels(output, state).set(0)

    def _observe_published(self, published: Published) -> None:
        self._monitors.labels("accepted").set(published.counts.accepted)
        self._monitors.labels("rejected").set(published.counts.rejected)
        self._jobs.set(published.counts.jobs)
        self._bytes.labels("stored").set(published.sizes.stored)
        self._bytes.labels("unpacked").set(published.sizes.unpacked)
        self._limit.labels("stored").set(published.sizes.limit)

    def _set_failed_stage(self, output: str, stage: str | None) -> None:
        self._failed_stages[output] = stage
        for name in self._stage_names:
            self._failing.labels(name).set(name in self._failed_stages.values())

    def stand_down(self) -> None:
        """A standby knows nothing of the config, and must not keep an alert firing."""
        for gauge in (self.leader, self._paused, self._jobs):
            gauge.set(0)
        for gauge in (self._failing, self._monitors, self._objects, self._bytes):
            gauge.clear()
        self._failed_stages.clear()


class _WatchRestarts(MetricsCollector):
    def collect(self) -> Iterator[CounterMetricFamily]:
        family = CounterMetricFamily(
            "promstage_watch_restarts", "Times that a watch had to list again.", labels=["kind"]
        )
        for kind, count in watch.restarts.items():
            family.add_metric([kind], count)
        yield family
