"""The collectors: one on every node, and the cluster collector for the targets that are on no node."""

import re
from collections.abc import Coroutine, Iterator, Mapping, Sequence
from typing import Any

from cluster.observed import reference_to
from cluster.workloads.objects import ObservedWorkload, Workload
from cluster.workloads.watcher import PodCounts
from kube.mutual_tls import Identity
from kube.resources import Json, ObjectReference
from monitoring.common.text import non_empty
from monitoring.outputs.base import Output
from monitoring.outputs.cluster.output import CLUSTER, CLUSTER_COLLECTOR
from monitoring.outputs.formats.base import COLLECTOR
from monitoring.outputs.formats.registry import COLLECTORS
from monitoring.outputs.nodes.output import NodesOutput
from monitoring.outputs.nodes.settings import NODES
from monitoring.settings.options import CollectorName
from pipeline.machine import PAUSED
from status.collector_metrics import CollectorMetrics
from status.components.base import Component, ComponentContext
from status.components.health import Health, pod_example
from status.components.rollout import Rollout
from status.exports.section import ExportsSection
from status.findings import FindingSource, FindingsWriter
from status.record import Record
from status.sections import Section
from status.targets.failures import FailuresSection
from status.targets.kubelet import KubeletSection
from status.targets.writer import TargetWriter

COLLECTORS_READY = "CollectorsReady"
_API_PORT = "prom-metrics"
_DURING_A_ROLLOUT = ("CollectorsNotReady", "ConfigNotLoaded", "ConfigNotDelivered", "NoReport")
# This is how the sidecar's error begins.
_CANNOT_GET_TOKEN = "cannot get the token for scrapes"
# Google's collector images are tagged like v2.53.5-gmp.1-gke.2.
_GOOGLE_TAG = re.compile(r":v(\d+)\.(\d+)\.(\d+)-gmp\.(\d+)")
_FIRST_WITH_ENABLE_MATCH = (2, 53, 5, 1)


class _Collector(Component):
    condition = COLLECTORS_READY
    identity = Identity.COLLECTOR
    needs_certificate = True
    noun = "collector"

    def __init__(self, context: ComponentContext) -> None:
        self._format = COLLECTORS[context.options.collector]
        self.sidecar = context.options.collector if self._format.has_sidecar else ""
        self.reports_loaded = self._format.reports_loaded
        super().__init__(context)
        monitors, refresh = context.inputs.of_output[self.outputs[0]].monitors, context.reporter.writer.refresh
        self.targets = TargetWriter(context.client, monitors, self.watcher, context.poll_seconds, refresh)
        self.findings, self._rollout = FindingSource(self.watcher, monitors), Rollout(self.watcher)

    def health(self, counts: PodCounts) -> Health:
        health, is_in_time = super().health(counts), self._rollout.explains(counts)
        if health.reason not in _DURING_A_ROLLOUT or self.watcher.outside:
            return health
        return self._lasting_fault(counts) or health._replace(is_passing=is_in_time)

    def pod_health(self, ready: Health, counts: PodCounts) -> Health:
        watcher = self.watcher
        if fault := self._lasting_fault(counts):
            return fault
        if silent := {each.name: watcher.probe_of(each).error for each in watcher.pods if watcher.is_silent(each)}:
            message = f"{len(silent)} of {counts.desired} collectors sent no report"
            return Health("False", "NoReport", message + pod_example(silent))
        if fallbacks := {name: each.unfiltered for name, each in watcher.probes.items() if each.unfiltered}:
            note = f"; {len(fallbacks)} fell back to loading every job{pod_example(fallbacks)}"
            return ready._replace(message=ready.message + note)
        return ready

    def _lasting_fault(self, counts: PodCounts) -> Health | None:
        probes = self.watcher.probes.items()
        if faults := {name: each.fault for name, each in probes if each.fault}:
            message = f"{len(faults)} of {counts.desired} collectors deliver no samples"
            return Health("False", "NotCollecting", message + pod_example(faults))
        if outages := {name: each.pods_error for name, each in probes if each.pods_error}:
            message = f"{len(outages)} of {counts.desired} collectors cannot see their node's new pods"
            return Health("False", "PodsNotWatched", message + pod_example(outages))
        if tokenless := {name: each.error for name, each in probes if each.error.startswith(_CANNOT_GET_TOKEN)}:
            message = f"{len(tokenless)} of {counts.desired} collectors cannot renew the token that the kubelets need"
            return Health("False", "ScrapeTokenMissing", message + pod_example(tokenless))
        return None

    def mismatches(self, workload: ObservedWorkload, output: Output) -> Iterator[str]:
        yield from super().mismatches(workload, output)
        yield from image_warnings(workload.images, output)

    def loops(self) -> list[Coroutine[Any, Any, None]]:
        return [*super().loops(), self.targets.run()]

    def need(self, output: str, has_content: bool) -> None:
        super().need(output, has_content)
        if not has_content:
            self.targets.follow(None)

    def follow(self, record: Record) -> None:
        super().follow(record)
        if record.published or record.report.state == PAUSED:
            self.findings.config = record.published.config if record.published else None
        if record.report.state == PAUSED:
            self.targets.pause()
        elif record.published and isinstance(record.output, NodesOutput):
            is_on = self._format.serves_targets and record.output.settings.config.features.target_status.enabled
            self.targets.follow(record.published.config if is_on else None)


class NodeCollector(_Collector):
    workload = Workload("DaemonSet", COLLECTOR, _API_PORT)
    outputs = (NODES,)
    fields = ("collectors",)
    when_missing = "nothing scrapes; install the chart, or pass --collector-url"
    may_run_outside = True

    def __init__(self, context: ComponentContext) -> None:
        super().__init__(context)
        self._kubelet = KubeletSection(self.watcher, context.poll_seconds, context.reporter.writer.refresh)

    def status_fields(self, in_use: Mapping[Component, PodCounts]) -> Json:
        probes = self.watcher.probes.values()
        versions = sorted({each.version[:40] for each in probes} - {""})
        others = [{"name": each.workload.name, **counts.known()} for each, counts in in_use.items() if each is not self]
        details = non_empty(
            version=", ".join(versions[:5]),
            mostJobs=max((each.jobs for each in probes), default=0),
            unfiltered=sum(bool(each.unfiltered) for each in probes),
            deployments=others,
        )
        return {"collectors": in_use[self].known() | details}

    def sections(self, components: Sequence[Component]) -> list[Section]:
        """The exports and the failed scrapes are those of all collectors."""
        collectors, reporter = [each for each in components if isinstance(each, _Collector)], self.context.reporter
        exports = ExportsSection([each.watcher for each in collectors], reporter.writer, reporter.events)
        if not self.sidecar or self.watcher.outside:
            exports.health = "unchecked"
        sources = [each.findings for each in collectors]
        self._findings_writer = FindingsWriter(self.context.client, sources, reporter.events)
        reporter.metrics.registry.register(CollectorMetrics(self.watcher, exports))
        return [
            self._kubelet,
            exports,
            FailuresSection([each.targets.failures for each in collectors], reporter.events, self._find),
        ]

    def loops(self) -> list[Coroutine[Any, Any, None]]:
        return [*super().loops(), *([self._findings_writer.run()] if self.sidecar else [])]

    def _find(self, key: str) -> ObjectReference | None:
        found = (each.monitors[key] for each in self.context.inputs.of_output.values() if key in each.monitors)
        return next((reference_to(each.monitor) for each in found), None)

    def follow(self, record: Record) -> None:
        super().follow(record)
        if record.published:
            self._kubelet.follow(record.published.config)


class ClusterCollector(_Collector):
    workload = Workload("Deployment", CLUSTER_COLLECTOR, _API_PORT, has_shards=True)
    outputs = (CLUSTER,)
    when_missing = "targets that are on no node are not scraped; set the chart's value clusterCollector.enabled"


def image_warnings(images: Sequence[str], output: Output) -> list[str]:
    """One for each of Google's collector images that would refuse this config."""
    is_set = (
        isinstance(output, NodesOutput) and output.settings.config.collection.filter.enable_match_one_of is not None
    )
    if not is_set or output.context.options.collector != CollectorName.GOOGLE:
        return []
    return [
        f"runs {image}, which refuses a config with collection.filter.enableMatchOneOf; "
        "upgrade it to v2.53.5-gmp.1 or later, or remove that field"
        for image in images
        if "prometheus:" in image and _is_before_enable_match(image)
    ]


def _is_before_enable_match(image: str) -> bool:
    tag = _GOOGLE_TAG.search(image)
    return tag is not None and tuple(map(int, tag.groups())) < _FIRST_WITH_ENABLE_MATCH
