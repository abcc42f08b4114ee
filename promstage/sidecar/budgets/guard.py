"""Decides which tenants are paused. It does no I/O."""

from collections import Counter
from dataclasses import dataclass

from kube.backoff import Backoff
from monitoring.node.budgets import Budgets, is_tenant

FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 300, 3600
# Pausing a namespace with less than this share of the collector would not save it.
_LEAST_SHARE = 0.05
_MOST_REPORTED = 300


@dataclass(frozen=True)
class Pause:
    """`series` is what the namespace had. With `is_configured` its budget was `maxSeries`, and else the memory."""

    series: int
    budget: int
    is_configured: bool
    until: float


class Guard:
    """`capacity` is the number of series that the collector can hold, or 0 if it has no memory limit."""

    def __init__(self, capacity: int) -> None:
        self.paused: dict[str, Pause] = {}
        self._capacity = capacity
        self._series, self._at_last_pause = Counter[str](), Counter[str]()
        self._budgets = Budgets()
        self._delays: dict[str, tuple[Backoff, float]] = {}

    def usage(self) -> dict[str, tuple[int, int]]:
        """The series and the budget of each namespace. A budget of 0 means that there is none."""
        return {name: (count, self._budget(name)) for name, count in self._series.most_common(_MOST_REPORTED)}

    def observe(self, series: Counter[str], budgets: Budgets, now: float, *, is_memory_low: bool) -> None:
        self._series, self._budgets = series, budgets
        self.paused = {name: each for name, each in self.paused.items() if not self._may_resume(name, each, now)}
        active = Counter({name: count for name, count in series.items() if name not in self.paused})
        tenants = Counter({name: count for name, count in active.items() if is_tenant(name, budgets.trusted)})
        for name, count in tenants.items():
            if 0 < budgets.of_namespace(name) < count:
                self._pause(name, now)
                return
        if not self._capacity or (series.total() <= self._capacity and not is_memory_low):
            return
        # A paused namespace's series stay in memory for a while. Meanwhile only growth pauses another.
        if self.paused and active.total() <= self._capacity:
            tenants -= self._at_last_pause
        for name, count in tenants.most_common(1):
            if count >= self._capacity * _LEAST_SHARE:
                self._pause(name, now)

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
        is_raised = pause.is_configured and configured != pause.budget
        has_room = not 0 < configured < self._series[name] and not 0 < self._capacity < self._series.total()
        return not is_tenant(name, self._budgets.trusted) or (has_room and (is_raised or now >= pause.until))

    def _pause(self, name: str, now: float) -> None:
        """The pause doubles for a namespace that is paused again soon."""
        self._delays = {key: each for key, each in self._delays.items() if now - each[1] < LONGEST_PAUSE_SECONDS}
        delay, _ = self._delays.get(name, (Backoff(FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS), 0))
        until, budget = now + delay.next(), self._budget(name)
        self._delays[name], self._at_last_pause = (delay, until), self._series
        pause = Pause(self._series[name], budget, budget == self._budgets.of_namespace(name), until)
        self.paused = self.paused | {name: pause}
