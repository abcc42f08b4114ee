"""Gives the guard its figures once a second, and reports what it has decided."""

from collections import Counter
from collections.abc import Callable
from time import monotonic

from kube.resources import Json
from promstage.sidecar.budgets.guard import Guard, Pause
from promstage.sidecar.collector_watch import CollectorWatch
from promstage.sidecar.collectors import CollectorProgram
from promstage.sidecar.log import log
from promstage.sidecar.writer import Writer


class BudgetWatcher:
    """`memory_limit` is the collector's, in bytes, or 0."""

    def __init__(
        self,
        count: Callable[[], Counter[str]],
        program: CollectorProgram,
        memory_limit: int,
        writer: Writer,
        collector: CollectorWatch,
    ) -> None:
        self._count, self._writer, self._collector = count, writer, collector
        self._guard = Guard(memory_limit // program.bytes_per_series)
        self._most_memory = memory_limit * program.safe_memory_share

    def step(self) -> frozenset[str]:
        """Returns the paused namespaces."""
        before, is_low = self._guard.paused, 0 < self._most_memory < self._collector.memory()
        self._guard.observe(self._count(), self._writer.head.budgets, monotonic(), is_memory_low=is_low)
        for name in before.keys() ^ self._guard.paused.keys():
            log("warning", "resumed a namespace" if name in before else "paused a namespace", namespace=name)
        return frozenset(self._guard.paused)

    def usage(self) -> list[Json]:
        return [
            {"namespace": name, "series": series, "budget": budget, "paused": name in self._guard.paused}
            for name, (series, budget) in self._guard.usage().items()
        ]

    def findings(self) -> list[Json]:
        return [_finding(*each) for each in self._guard.paused.items()]


def _finding(namespace: str, pause: Pause) -> Json:
    reason = "OverBudget" if pause.is_configured else "CollectorFull"
    return {"namespace": namespace, "reason": reason, "count": pause.series, "budget": pause.budget}
