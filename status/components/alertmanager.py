"""The chart's Alertmanager: its pods' verdict on the config, their cluster, and the receivers that fail."""

from collections.abc import Coroutine, Iterator
from dataclasses import dataclass
from typing import Any

import aiohttp
import orjson

from cluster.outputs.objects import OutputObjects
from cluster.workloads.objects import ObservedPod, ObservedWorkload, Workload
from cluster.workloads.probe import Probe, get_page
from cluster.workloads.watcher import PodCounts
from kube.mutual_tls import Identity
from monitoring.credentials.references import ALERTMANAGER, SecretRef
from monitoring.outputs.alertmanager.output import ALERTMANAGER_WORKLOAD, AlertmanagerOutput
from monitoring.outputs.base import Output
from monitoring.outputs.candidates import CheckedContent
from status.components.alertmanager_report import Refusal, Report, failing_receivers
from status.components.base import Component, ComponentContext
from status.components.deliveries import DeliveryEvents, named
from status.components.health import Health, pod_example, workload_health
from status.record import Record
from status.wording import counted, safe

_MAX_BYTES = 16 * 2**20


@dataclass(frozen=True, slots=True)
class AlertmanagerProbe(Probe):
    """`written` joins the version of the candidate that the pod has judged, and the hash of its ConfigMap."""

    report: Report | None = None


class Alertmanager(Component):
    workload = Workload("StatefulSet", ALERTMANAGER_WORKLOAD, extra=f"{ALERTMANAGER_WORKLOAD}-extra")
    outputs = (ALERTMANAGER,)
    condition = AlertmanagerOutput.condition
    identity = Identity.ALERTMANAGER
    noun = "Alertmanager"
    when_missing = "no alert is routed; with a stock collector, set the chart's alertmanager.enabled"
    needs_certificate = True

    def __init__(self, context: ComponentContext) -> None:
        self.sidecar = ALERTMANAGER
        super().__init__(context)
        self._secrets = context.objects[ALERTMANAGER].generated_secrets
        self._source: SecretRef | None = None
        self._objects = context.inputs.of_output[ALERTMANAGER].monitors
        self._deliveries = DeliveryEvents(self._objects, self._reports, context.reporter.events)

    async def probe(self, session: aiohttp.ClientSession, pod: ObservedPod) -> Probe:
        status = orjson.loads(await get_page(session, f"{pod.sidecar_url}/status", _MAX_BYTES))
        plain, report = Probe.of(status), Report.model_validate(status)
        if plain.written == self._unpublished != "" and not report.refusal and not self._refusals():
            self.context.inputs.start_passes(self.outputs)
        self._note_refused_objects(self._reports() | {pod.name: report})
        written = f"{report.written}/{report.routes}"
        return AlertmanagerProbe(True, plain.version, written, plain.loaded, plain.error, report=report)

    def loops(self) -> list[Coroutine[Any, Any, None]]:
        return [*super().loops(), self._deliveries.run()]

    def accepted_candidates(self) -> set[str]:
        """One pod's word is enough, so that a pod that is down holds no edit back."""
        return {self._content.candidate.version} if self._verdicts() and not self._refusals() else set()

    def expected_config(self, objects: OutputObjects) -> str:
        return f"{self._content.candidate.version}/{objects.config_maps.hash}"

    def follow(self, record: Record) -> None:
        super().follow(record)
        if isinstance(record.output, AlertmanagerOutput):
            self._source = record.output.source
        if record.published:
            self._deliveries.published.set()

    def mismatches(self, workload: ObservedWorkload, output: Output) -> Iterator[str]:
        if workload.sidecar_for != self.sidecar or ("Secret", ALERTMANAGER) not in workload.mounted:
            yield f"lacks the promstage-sidecar, or does not mount Secret {ALERTMANAGER}; use the chart's"

    def loaded_configs(self, output: str) -> set[str]:
        """A sidecar keeps the values that its config has, so no old key has to wait for it."""
        return set()

    @property
    def is_in_use(self) -> bool:
        return bool(self.watcher.workload_watch.one)

    def health(self, counts: PodCounts) -> Health:
        """The message has every fault, so that a refused config hides no dead receiver."""
        faults = [*self._config_faults(), *self._receiver_faults(), *self._pod_faults(counts)]
        if faults:
            worst = min(faults, key=lambda each: each.status != "False")
            return worst._replace(message="; ".join(dict.fromkeys(each.message for each in (worst, *faults))))
        ready = f"{counts.ready} of {counted(counts.desired, self.noun)} ready"
        if self._source and any(each.discards for each in self._reports().values()):
            fix = f"set the chart's alertmanager.config, or create {self._source.source}"
            effect = "every alert is discarded unless an AlertmanagerConfig routes it"
            return Health("True", "NoConfig", f"{ready}; {effect}, since no config is given: {fix}")
        return Health("True", "NoReceiverFails", f"{ready} with the latest config, and no receiver fails")

    def _config_faults(self) -> Iterator[Health]:
        yield from (Health("False", "ConfigRefused", str(each)) for each in self._secrets.problems)
        if self._source and (refusals := self._refusals()):
            discards = any(each.discards for each in self._reports().values())
            effect = "every alert is discarded, for lack of an earlier config" if discards else "the last good one runs"
            yield Health("False", "ConfigRefused", f"{_described(refusals[0], self._source)}; meanwhile {effect}")

    def _receiver_faults(self) -> Iterator[Health]:
        """The receivers of AlertmanagerConfigs are their owners' concern, and have Events."""
        if failing := failing_receivers(self._reports()).get(""):
            message = f"notifications to {named(failing)} fail; Alertmanager's log has the cause"
            yield Health("False", "ReceiverFailing", message)

    def _pod_faults(self, counts: PodCounts) -> Iterator[Health]:
        health, reports = workload_health(self.watcher, self.workload, self.noun, counts), self._reports()
        if counts.ready < counts.desired or not counts.desired or self.watcher.pod_watch.error:
            yield health
        elif silent := max(counts.desired - len(reports), 0):
            errors = {name: each.error for name, each in self.watcher.probes.items() if not each.answers}
            message = f"{silent} of {counted(counts.desired, self.noun)} sent no report{pod_example(errors)}"
            yield Health("Unknown", "NoReport", message)
        elif (errors_health := self.pod_health(health, counts)) != health:
            yield errors_health
        elif apart := {name: each.members for name, each in reports.items() if each.members < counts.desired}:
            pod = min(apart, key=lambda name: (apart[name], name))
            seen = f"{pod} sees {apart[pod]} of {counts.desired} replicas"
            fix = "let the pods reach each other on TCP port 9094"
            yield Health("False", "ClusterSplit", f"{seen}, so silences are not shared and notifications repeat; {fix}")
        elif not self._refusals() and (len(self._verdicts()) < len(reports) or self._unpublished):
            yield Health("Unknown", "CheckingConfig", "the pods have yet to check and load the latest config")

    @property
    def _content(self) -> CheckedContent:
        return self._secrets.checked.get(ALERTMANAGER, CheckedContent())

    @property
    def _unpublished(self) -> str:
        """The version of the candidate, or empty once it is published."""
        candidate, published = self._content
        return "" if candidate.version == published.version else candidate.version

    def _reports(self) -> dict[str, Report]:
        probes = sorted(self.watcher.probes.items())
        return {name: each.report for name, each in probes if isinstance(each, AlertmanagerProbe) and each.report}

    def _verdicts(self) -> list[Report]:
        """The reports of the pods that have judged the latest candidate."""
        return [each for each in self._reports().values() if each.written == self._content.candidate.version != ""]

    def _note_refused_objects(self, reports: dict[str, Report]) -> None:
        """A pod that has yet to load a config has no verdict, so the last one stands while all pods start."""
        refusals = self.context.objects[ALERTMANAGER].refusals
        latest = {
            (each.key, each.digest): each.problem(self._objects[each.key].monitor.spec)
            for _, report in sorted(reports.items())
            for each in report.refused_objects
            if each.key in self._objects
        }
        if latest != refusals.latest and any(each.written for each in reports.values()):
            refusals.latest = latest
            self.context.inputs.start_passes(self.outputs)

    def _refusals(self) -> list[Refusal]:
        return [each.refusal for each in self._verdicts() if each.refusal]


def _described(refusal: Refusal, source: SecretRef) -> str:
    place = [
        f"{source.source}, key {refusal.file or source.key}",
        refusal.line and f"line {refusal.line}",
        refusal.field,
    ]
    return f"{', '.join(str(each) for each in place if each)}: {safe(refusal.cause, 400)}"
