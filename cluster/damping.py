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
        self._held: dict[str, tuple[Monitor, float]] = {}
        self._with_services: dict[str, Monitor] = {}
        self._recovered_at: dict[str, float] = {}
        self._pruned_at = 0.0

    def admit(self, changes: Mapping[str, Monitor | None], now: float) -> dict[str, Monitor | None]:
        """The changes to publish now, including held ones that are due. A deletion is never held.

        An object that is deleted and created again counts as a new one, as test suites and reinstalls expect.
        A change of a selected Service counts against that Service, so that it delays no other Service of its monitor.
        """
        admitted: dict[str, Monitor | None] = {}
        held, self._held = self._held, {}
        for key, monitor in ({key: each for key, (each, _) in held.items()} | dict(changes)).items():
            changed = [f"{key} {uid}" for uid in self._changed_uids(monitor)] if monitor else []
            if monitor and (due_at := self._due_at(changed)) > now:
                self._held[key] = monitor, due_at
                continue
            admitted[key] = monitor
            self._with_services.pop(key, None)
            if monitor and monitor.services:
                self._with_services[key] = monitor
            for each in changed:
                self._recovered_at[each] = max(self._recovered_at.get(each, now), now) + SECONDS_PER_CHANGE
        for key in self._held.keys() - held.keys():
            logger.info("{} changes very often, so one change is published every {} s", key, SECONDS_PER_CHANGE)
        if now - self._pruned_at > SECONDS_PER_CHANGE:
            self._recovered_at = {uid: time for uid, time in self._recovered_at.items() if time > now}
            self._pruned_at = now
        return admitted

    def seconds_until_due(self, now: float) -> float:
        """Infinite when nothing is held."""
        return max(min((due_at for _, due_at in self._held.values()), default=float("inf")) - now, 0)

    def _changed_uids(self, monitor: Monitor) -> list[str]:
        """The uids of the Services that are new, changed or gone, or the monitor's own if it has changed itself."""
        old = self._with_services.get(monitor.key)
        if not old or not monitor.differs_only_in_services(old):
            return [monitor.uid]
        same = set(map(id, old.services)).intersection(map(id, monitor.services))
        return list({each.uid for each in (*old.services, *monitor.services) if id(each) not in same}) or [monitor.uid]

    def _due_at(self, changed: list[str]) -> float:
        soonest = min(self._recovered_at.get(each, float("-inf")) for each in changed)
        return soonest - (BURST - 1) * SECONDS_PER_CHANGE
