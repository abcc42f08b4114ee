"""The rule evaluator. A rule that fails shows on its own object, and not in the evaluator's condition."""

from collections.abc import Coroutine, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import aiohttp
import orjson

from cluster.workloads.objects import ObservedPod, Workload
from cluster.workloads.probe import Probe, get_page
from cluster.workloads.watcher import WorkloadWatcher
from kube.mutual_tls import Identity
from kube.resources import Json
from monitoring.credentials.references import ALERTMANAGER
from monitoring.outputs.rules.context import RULES
from monitoring.outputs.rules.output import EVALUATOR, RulesOutput
from monitoring.settings.options import CollectorName, Options
from status.components.base import Component, ComponentContext
from status.components.evaluations import EvaluationWriter
from status.components.health import pod_example
from status.record import Record
from status.sections import Condition, Section, SectionValues
from status.wording import counted

_ALERTS_DELIVERED = "AlertsDelivered"


class Evaluator(Component):
    workload = Workload("StatefulSet", EVALUATOR)
    outputs = (RULES,)
    condition = RulesOutput.condition
    identity = Identity.EVALUATOR
    noun = "evaluator"
    when_missing = "no rule is evaluated; with a stock collector, set the chart's evaluator.enabled"

    def __init__(self, context: ComponentContext) -> None:
        if context.options.collector == CollectorName.GOOGLE:
            self.scaled = (Workload("StatefulSet", ALERTMANAGER), self.workload_with(context.options))
        else:
            self.sidecar, self.reports_loaded = "evaluator", True
        super().__init__(context)
        monitors = context.inputs.of_output[RULES].monitors
        self._results = EvaluationWriter(context.client, monitors, self.watcher, context.reporter.events)

    @classmethod
    def workload_with(cls, options: Options) -> Workload:
        return Workload("Deployment", EVALUATOR) if options.collector == CollectorName.GOOGLE else cls.workload

    async def probe(self, session: aiohttp.ClientSession, pod: ObservedPod) -> Probe:
        if not pod.sidecar_url:
            return await super().probe(session, pod)
        return _Report.of(orjson.loads(await get_page(session, f"{pod.sidecar_url}/status")))

    def sections(self, components: Sequence[Component]) -> list[Section]:
        return [SendingSection(self.watcher)] if self.sidecar else []

    def loops(self) -> list[Coroutine[Any, Any, None]]:
        """Only the sidecar can tell which rules fail."""
        return [*super().loops(), *([self._results.run(self.context.poll_seconds)] if self.sidecar else [])]

    def follow(self, record: Record) -> None:
        super().follow(record)
        self._results.is_on = record.published is not None


@dataclass(frozen=True)
class _Report(Probe):
    """`unsent` says why one of the pod's `alertmanagers` gets none of its alerts."""

    alertmanagers: int = 0
    unsent: str = ""

    @classmethod
    def of(cls, status: Json) -> Self:
        causes = (_why_unsent(each) for each in status["alertmanagers"])
        unsent = next(filter(None, causes), "")
        return replace(super().of(status), alertmanagers=len(status["alertmanagers"]), unsent=unsent)


def _why_unsent(alertmanager: Json) -> str:
    if not alertmanager["replicas"]:
        return f"Service {alertmanager['name']} has no pod"
    return str(next(iter(alertmanager["errors"]), ""))


class SendingSection(Section):
    """Whether the evaluators reach their Alertmanagers. It says nothing while they have none."""

    conditions = (_ALERTS_DELIVERED,)

    def __init__(self, evaluators: WorkloadWatcher) -> None:
        self._evaluators, self._had_alertmanagers = evaluators, False

    def current(self) -> SectionValues | None:
        if not self._evaluators.probed.is_set():
            return None
        reports = {name: each for name, each in self._evaluators.probes.items() if isinstance(each, _Report)}
        if reports or not self._evaluators.workload_watch.one:
            self._had_alertmanagers = any(each.alertmanagers for each in reports.values())
        return SectionValues({}, [_sending(reports)] if self._had_alertmanagers else [])


def _sending(reports: dict[str, _Report]) -> Condition:
    if not reports:
        return Condition(_ALERTS_DELIVERED, "Unknown", "EvaluatorUnavailable", "no evaluator says whether it sends")
    if unsent := {name: each.unsent for name, each in reports.items() if each.unsent}:
        message = f"{counted(len(unsent), 'evaluator')} cannot reach every Alertmanager{pod_example(unsent)}"
        return Condition(_ALERTS_DELIVERED, "False", "AlertmanagerUnreachable", message)
    return Condition(_ALERTS_DELIVERED, "True", "AlertmanagersReached", "every evaluator reaches every Alertmanager")
