"""Gives the guard its figures once a second, and reports what it has decided."""

from collections import Counter
from collections.abc import Callable
from time import monotonic

from kube.resources import Json
from monitoring.common.containers import grouped
from promstage.sidecar.budgets.guard import Guard, Memory, Pause
from promstage.sidecar.collector_watch import CollectorWatch
from promstage.sidecar.collectors import CollectorProgram
from promstage.sidecar.log import log
from promstage.sidecar.writer import Writer, Written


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
        self._limit, self._most_memory = memory_limit, memory_limit * program.safe_memory_share
        self._followed: Written | None = None

    def step(self) -> frozenset[str]:
        """Returns the paused namespaces."""
        if (written := self._writer.written) and written is not self._followed:
            self._followed = written
            jobs = Counter({name: each.count for name, each in written.tenants.items()})
            self._guard.follow(jobs, _versions(written), monotonic())
        before = self._guard.paused
        self._guard.observe(self._count(), self._writer.head.budgets, monotonic(), self._memory())
        for name in before.keys() ^ self._guard.paused.keys():
            log("warning", "resumed a namespace" if name in before else "paused a namespace", namespace=name)
        return frozenset(self._guard.paused)

    def _memory(self) -> Memory:
        # Memory can grow by half of the limit between two looks, so a collector that ends above half was killed for it.
        if 0 < self._limit / 2 < self._collector.take_memory_at_its_end():
            return "exhausted"
        return "low" if 0 < self._most_memory < self._collector.memory else "enough"

    def usage(self) -> list[Json]:
        return [
            {"namespace": name, "series": series, "budget": budget, "paused": name in self._guard.paused}
            for name, (series, budget) in self._guard.usage().items()
        ]

    def findings(self) -> list[Json]:
        return [_finding(*each) for each in self._guard.paused.items()]


def _versions(written: Written) -> dict[str, int]:
    pods = grouped(written.pods, lambda each: each.namespace)
    checksums = {name: each.checksum for name, each in written.tenants.items()}
    return {name: hash((checksums.get(name), frozenset(pods.get(name, ())))) for name in checksums | pods}


def _finding(namespace: str, pause: Pause) -> Json:
    return {"namespace": namespace, "reason": pause.reason, "count": pause.series, "budget": pause.budget}
