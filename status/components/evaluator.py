"""The rule evaluator. Its results go on the rule objects, so it has no condition of its own."""

from collections.abc import Coroutine
from typing import Any

from cluster.workloads.objects import Workload
from monitoring.credentials.references import ALERTMANAGER
from monitoring.outputs.rules.context import RULES
from monitoring.outputs.rules.output import EVALUATOR
from monitoring.settings.options import CollectorName
from status.components.base import Component, ComponentContext
from status.evaluation import EvaluationWriter
from status.record import Record


class Evaluator(Component):
    workload = Workload("Deployment", EVALUATOR)
    outputs = (RULES,)
    noun = "evaluator"
    when_missing = "no rule is evaluated; with a stock collector, set the chart's evaluator.enabled"

    def __init__(self, context: ComponentContext) -> None:
        if context.options.collector == CollectorName.GOOGLE:
            self.scaled = (Workload("StatefulSet", ALERTMANAGER), self.workload)
        else:
            self.sidecar, self.reports_loaded = "vmalert", True
        super().__init__(context)
        monitors = context.inputs.of_output[RULES].monitors
        self._results = EvaluationWriter(context.client, monitors, self.watcher, context.reporter.events)

    def loops(self) -> list[Coroutine[Any, Any, None]]:
        """Only the sidecar can tell which rules fail."""
        return [*super().loops(), *([self._results.run(self.context.poll_seconds)] if self.sidecar else [])]

    def follow(self, record: Record) -> None:
        super().follow(record)
        self._results.is_on = record.published is not None
