"""Holds back the changes of a monitor that is edited without pause, since each one makes collectors reload."""

from collections.abc import Mapping

from loguru import logger

from monitoring.common.monitor import Monitor

BURST = 10
"""How many changes of one monitor are published at once."""
SECONDS_PER_CHANGE = 30
"""After the burst, one change is published this often. Each such period without a change allows one more."""


class Damper:
    def __init__(self) -> None:
        self._held: dict[str, Monitor] = {}
        self._recovered_at: dict[str, float] = {}
        self._pruned_at = 0.0

    def admit(self, changes: Mapping[str, Monitor | None], now: float) -> dict[str, Monitor | None]:
        """The changes to publish now, including held ones that are due. A deletion is never held.

        An object that is deleted and created again counts as a new one, as test suites and reinstalls expect.
        """
        admitted: dict[str, Monitor | None] = {}
        held, self._held = self._held, {}
        for key, monitor in {**held, **changes}.items():
            if monitor and self._due_at(monitor) > now:
                self._held[key] = monitor
                continue
            admitted[key] = monitor
            if monitor:
                self._recovered_at[monitor.uid] = (
                    max(self._recovered_at.get(monitor.uid, now), now) + SECONDS_PER_CHANGE
                )
        for key in self._held.keys() - held.keys():
            logger.info("{} changes very often, so one change is published every {} s", key, SECONDS_PER_CHANGE)
        if now - self._pruned_at > SECONDS_PER_CHANGE:
            self._recovered_at = {uid: time for uid, time in self._recovered_at.items() if time > now}
            self._pruned_at = now
        return admitted

    def seconds_until_due(self, now: float) -> float:
        """Infinite when nothing is held."""
        return max(min(map(self._due_at, self._held.values()), default=float("inf")) - now, 0)

    def _due_at(self, monitor: Monitor) -> float:
        return self._recovered_at.get(monitor.uid, float("-inf")) - (BURST - 1) * SECONDS_PER_CHANGE
