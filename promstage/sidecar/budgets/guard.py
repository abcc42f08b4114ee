"""Decides which tenants are paused. It does no I/O."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

from kube.backoff import Backoff
from monitoring.node.budgets import Budgets, is_tenant
from promstage.sidecar.budgets.suspects import Suspects

FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 300, 3600
# Pausing a namespace with less than this share of the collector would not save it.
_LEAST_SHARE = 0.05
_MOST_REPORTED = 300


Memory = Literal["enough", "low", "exhausted"]
Reason = Literal["OverBudget", "CollectorFull", "OutOfMemory"]


@dataclass(frozen=True)
class Pause:
    """`series` is what the namespace had."""

    reason: Reason
    series: int
    budget: int
    until: float


class Guard:
    """`capacity` is the number of series that the collector can hold, or 0 if it has no memory limit."""

    def __init__(self, capacity: int) -> None:
        self.paused: dict[str, Pause] = {}
        self._capacity = capacity
        self._series, self._at_last_pause = Counter[str](), Counter[str]()
        self._budgets, self._jobs, self._suspects = Budgets(), Counter[str](), Suspects()
        self._delays: dict[str, tuple[Backoff, float]] = {}

    def usage(self) -> dict[str, tuple[int, int]]:
        """The series and the budget of each namespace. A budget of 0 means that there is none."""
        return {name: (count, self._budget(name)) for name, count in self._series.most_common(_MOST_REPORTED)}

    def observe(self, series: Counter[str], budgets: Budgets, now: float, memory: Memory) -> None:
        self._series, self._budgets = series, budgets
        for name in [name for name, each in self.paused.items() if self._may_resume(name, each, now)]:
            self._resume(name)
            self._suspects.count_as_changed(name, now)
        active = Counter({name: count for name, count in series.items() if name not in self.paused})
        tenants = Counter({name: count for name, count in active.items() if is_tenant(name, budgets.trusted)})
        if over := next((name for name, count in tenants.items() if 0 < budgets.of_namespace(name) < count), None):
            self._pause(over, "OverBudget", now)
        elif series.total() < self._capacity / 2:
            if memory == "exhausted":
                self._pause_a_suspect(tenants, now)
        elif memory != "enough" or 0 < self._capacity < series.total():
            # A paused namespace's series stay in memory for a while. Meanwhile only growth pauses another.
            is_waiting = self.paused and active.total() <= self._capacity
            for name, count in (tenants - self._at_last_pause if is_waiting else tenants).most_common(1):
                if count >= self._capacity * _LEAST_SHARE:
                    self._pause(name, "CollectorFull", now)

    def follow(self, jobs: Counter[str], versions: Mapping[str, int], now: float) -> None:
        """`jobs` counts each tenant's jobs. `versions` has a number that changes with a namespace's jobs and pods."""
        self._jobs = jobs
        self._suspects.follow(versions, now)

    def _pause_a_suspect(self, with_series: Iterable[str], now: float) -> None:
        candidates = dict.fromkeys([*(name for name, _ in self._jobs.most_common()), *with_series])
        cleared = [name for name, each in self.paused.items() if each.reason == "OutOfMemory"]
        if suspect := self._suspects.choose((each for each in candidates if each not in self.paused), cleared, now):
            self._pause(suspect, "OutOfMemory", now)
            for name in cleared:
                self._resume(name)

    def _resume(self, name: str) -> None:
        self.paused = {other: each for other, each in self.paused.items() if other != name}

    def _budget(self, name: str) -> int:
        """A tenant can grow until the collector is full, and then until it has more than any other."""
        if not is_tenant(name, self._budgets.trusted):
            return 0
        free = self._capacity - self._series.total() + self._series[name]
        rivals = (count for other, count in self._series.items() if self._is_rival(other, name))
        room = self._capacity and max(free, int(self._capacity * _LEAST_SHARE), *rivals)
        return min(filter(None, (room, self._budgets.of_namespace(name))), default=0)

    def _is_rival(self, other: str, name: str) -> bool:
        return other != name and other not in self.paused and is_tenant(other, self._budgets.trusted)

    def _may_resume(self, name: str, pause: Pause, now: float) -> bool:
        configured = self._budgets.of_namespace(name)
        is_raised = pause.reason == "OverBudget" and configured != pause.budget
        has_room = not 0 < configured < self._series[name] and not 0 < self._capacity < self._series.total()
        return not is_tenant(name, self._budgets.trusted) or (has_room and (is_raised or now >= pause.until))

    def _pause(self, name: str, reason: Reason, now: float) -> None:
        """The pause doubles for a namespace that is paused again soon."""
        self._delays = {key: each for key, each in self._delays.items() if now - each[1] < LONGEST_PAUSE_SECONDS}
        delay, _ = self._delays.get(name, (Backoff(FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS), 0))
        until = now + delay.next()
        budget = self._budgets.of_namespace(name) if reason == "OverBudget" else self._budget(name)
        self._delays[name], self._at_last_pause = (delay, until), self._series
        self.paused = self.paused | {name: Pause(reason, self._series[name], budget, until)}
