"""Tells each AlertmanagerConfig, in Events, when its notifications fail and when they work again."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from time import monotonic
from typing import NamedTuple

from cluster.observed import ObservedMonitor, reference_to
from monitoring.common.problems import quote
from status.components.alertmanager_report import Report, failing_receivers
from status.events import Events
from status.wording import safe

DELIVERY_FAILED, DELIVERY_RECOVERED = "DeliveryFailed", "DeliveryRecovered"
_LOOK_SECONDS = 2
# An Event expires after an hour, so that of a lasting failure is raised again.
_REPEAT_SECONDS = 1800
# Each reload clears Alertmanager's counters, so a failure that has only vanished from them is kept for this long.
_FORGOTTEN_SECONDS = 900
_MOST_NAMED = 5
Failures = Sequence[tuple[str, str]]


class _Announced(NamedTuple):
    failures: frozenset[tuple[str, str]]
    generation: int
    raised_at: float
    seen_at: float


def named(failures: Failures) -> str:
    names = [f"{quote(receiver)} ({safe(integration, 40)})" for receiver, integration in failures[:_MOST_NAMED]]
    more = f" and {len(failures) - len(names)} more" if len(failures) > len(names) else ""
    return f"the receiver {', '.join(names)}{more}"


class DeliveryEvents:
    def __init__(
        self, objects: Mapping[str, ObservedMonitor], reports: Callable[[], Mapping[str, Report]], events: Events
    ) -> None:
        self.published = asyncio.Event()
        self._objects, self._reports, self._events = objects, reports, events
        self._announced: dict[str, _Announced] = {}

    async def run(self) -> None:
        """An earlier leader's Event of a failure needs an Event that ends it too."""
        await self.published.wait()
        lasting = await self._events.lasting(DELIVERY_FAILED, DELIVERY_RECOVERED) if self._objects else set()
        self._announced = {
            key: _Announced(frozenset(), self._objects[key].monitor.generation, 0, monotonic())
            for key in lasting & self._objects.keys()
        }
        while True:
            if self._objects and (reports := self._reports()):
                self._announce(reports, monotonic())
            await asyncio.sleep(_LOOK_SECONDS)

    def _announce(self, reports: Mapping[str, Report], now: float) -> None:
        failing = {key: each for key, each in failing_receivers(reports).items() if key in self._objects}
        for key, failures in failing.items():
            self._fail(key, failures, now)
        deliveries = (each for report in reports.values() for each in report.deliveries)
        working = {(each.receiver, each.integration) for each in deliveries if each.delivered_at}
        for key in self._announced.keys() - failing.keys():
            last, observed = self._announced[key], self._objects.get(key)
            if not observed:
                del self._announced[key]
                continue
            has_delivered = last.failures and last.failures <= working
            is_stale = last.generation != observed.monitor.generation or now - last.seen_at > _FORGOTTEN_SECONDS
            if has_delivered or is_stale:
                del self._announced[key]
                message = "its notifications arrive again" if has_delivered else "no notification is known to fail"
                self._events.normal(reference_to(observed.monitor), DELIVERY_RECOVERED, message)

    def _fail(self, key: str, failures: Failures, now: float) -> None:
        obj, last = self._objects[key].monitor, self._announced.get(key)
        if last and last.failures >= set(failures) and now - last.raised_at < _REPEAT_SECONDS:
            self._announced[key] = last._replace(seen_at=now, generation=obj.generation)
            return
        self._announced[key] = _Announced(frozenset(failures), obj.generation, now, now)
        subject = named([(receiver.split("/", 2)[2], integration) for receiver, integration in failures])
        fix = "check that its server is up, and accepts its address, its credentials and its messages"
        self._events.warning(reference_to(obj), DELIVERY_FAILED, f"notifications to {subject} fail; {fix}")
