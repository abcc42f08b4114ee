"""The monitors' conditions: a queue of monitors to check, which is written a slice at a time."""

import asyncio
from collections.abc import Awaitable, Iterable, Mapping

from loguru import logger

from cluster.observed import ObservedMonitor, Verdict, patch_status, reference_to
from kube.client import Client
from kube.errors import ApiError
from kube.resources import Json
from monitoring.common.text import non_empty
from monitoring.kinds.statuses import ACCEPTED
from monitoring.outputs.rendered_config import RenderedConfig
from status.events import Events
from status.sections import Condition
from status.wording import safe, timestamp

MONITOR_REJECTED = "MonitorRejected"
CONCURRENCY = 6
# This many failures in a row mean an outage. Writing the rest of the backlog would then only add load.
_OUTAGE = 12


class Conditions:
    """Writes outlive the slice that started them, so that a slow one never delays the next config."""

    def __init__(self, client: Client, monitors: Mapping[str, ObservedMonitor], events: Events) -> None:
        self._client, self._monitors, self._events = client, monitors, events
        self._queue: dict[str, None] = {}
        self._writing: dict[str, asyncio.Task[None]] = {}
        self._failed: dict[str, ApiError] = {}
        self._refused: set[str] = set()
        self._failures_in_a_row = 0

    @property
    def backlog(self) -> int:
        return len(self._queue) + len(self._writing)

    def is_writing(self, key: str) -> bool:
        return key in self._writing

    def enqueue(self, keys: Iterable[str]) -> None:
        """The latest changes are written first, so that a monitor that was just applied does not wait for a backlog."""
        for key in keys:
            self._queue.pop(key, None)
            self._refused.discard(key)
            if key in self._monitors:
                self._queue[key] = None

    async def write(self, config: RenderedConfig, until: Awaitable[None]) -> dict[str, ApiError]:
        """Works until the queue is empty or `until` ends. Returns the failures once there is nothing else to try."""
        end = asyncio.ensure_future(until)
        try:
            while not end.done() and self._failures_in_a_row < _OUTAGE and self._start_writes(config):
                await asyncio.wait([end, *self._writing.values()], return_when=asyncio.FIRST_COMPLETED)
        finally:
            end.cancel()
        if self.backlog and self._failures_in_a_row < _OUTAGE:
            return {}
        failed, self._failed, self._failures_in_a_row = self._failed, {}, 0
        self._queue = dict.fromkeys(failed) | self._queue
        self._refused = (self._refused | failed.keys()) & self._queue.keys()
        return failed

    def cancel(self) -> None:
        self.enqueue(self._writing)
        for task in self._writing.values():
            task.cancel()
        self._writing.clear()

    def _start_writes(self, config: RenderedConfig) -> bool:
        later = []
        while self._queue and len(self._writing) < CONCURRENCY:
            key, _ = self._queue.popitem()
            if key in self._writing:
                later.append(key)
                continue
            self._failed.pop(key, None)
            observed, rendered = self._monitors.get(key), config.cache.rendered.get(key)
            is_rendered = observed and rendered and rendered.monitor == observed.monitor
            if observed and is_rendered and (verdict := verdict_of(config, key)) != observed.verdict:
                self._writing[key] = asyncio.create_task(self._write(verdict, observed))
        self.enqueue(later)
        return bool(self._writing)

    async def _write(self, verdict: Verdict, observed: ObservedMonitor) -> None:
        monitor, status = observed.monitor, _status(verdict, observed)
        try:
            written = await patch_status(self._client, observed, status)
        except ApiError as error:
            self._failed[monitor.key] = error
            self._failures_in_a_row += self._outage_score(monitor.key, error)
            return
        except Exception as error:  # Nobody awaits this task, so the write would otherwise be dropped in silence.
            logger.exception("cannot write the status of {}", monitor.key)
            self._failed[monitor.key] = ApiError(
                0, f"promstage raised {type(error).__name__}; its log has the traceback"
            )
            return
        finally:
            self._writing.pop(monitor.key, None)
        self._failures_in_a_row = 0
        current = self._monitors.get(monitor.key)
        if current is not observed:  # The version that the watch has reported meanwhile may be newer than our write.
            self.enqueue([monitor.key] if current and current.verdict != verdict else [])
        elif written:
            observed.verdict, observed.since = verdict, status["conditions"][0]["lastTransitionTime"]
        if written and verdict.status == "False":
            self._events.warning(reference_to(monitor), MONITOR_REJECTED, verdict.message)

    def _outage_score(self, key: str, error: ApiError) -> int:
        """A policy or webhook may refuse one namespace alone, so a monitor's first refusal is no sign of an outage."""
        if error.retry_after:
            return _OUTAGE
        return key in self._refused or error.status in (0, 429, 502, 503, 504)


def verdict_of(config: RenderedConfig, key: str) -> Verdict:
    rendered = config.cache.rendered[key]
    if rejection := config.rejection(key):
        return Verdict("False", rejection.reason, safe(str(rejection)), rendered.monitor.generation)
    warnings = config.warnings_of(key)
    message = safe(f"warning: {'; '.join(map(str, warnings))}") if warnings else ""
    return Verdict("True", "", message, rendered.monitor.generation)


def _status(verdict: Verdict, observed: ObservedMonitor) -> Json:
    keeps_status = observed.verdict and observed.verdict.status == verdict.status
    return status_with(verdict, observed.since if keeps_status else "", observed.other_conditions)


def status_with(verdict: Verdict, since: str, other_conditions: Iterable[Json]) -> Json:
    accepted = entry_of(Condition(ACCEPTED, verdict.status, verdict.reason, verdict.message), since)
    return {"observedGeneration": verdict.generation, "conditions": [accepted, *other_conditions]}


def entry_of(condition: Condition, since: str) -> Json:
    """`since` is when the condition got its status, or empty for now."""
    now = timestamp()
    return non_empty(**condition._asdict(), lastTransitionTime=since or now, lastUpdateTime=now)


def other_condition(observed: ObservedMonitor, type: str) -> Json | None:
    return next((each for each in observed.other_conditions if each["type"] == type), None)


async def put_condition(client: Client, observed: ObservedMonitor, type: str, condition: Condition | None) -> None:
    """Writes or removes a condition that follows the object's verdict. It does nothing until that is up to date."""
    verdict, old = observed.verdict, other_condition(observed, type)
    if not verdict or verdict.generation != observed.monitor.generation or not (condition or old):
        return
    others = [each for each in observed.other_conditions if each is not old]
    if condition:
        since = old.get("lastTransitionTime", "") if old and old["status"] == condition.status else ""
        others.append(entry_of(condition, since))
    await patch_status(client, observed, status_with(verdict, observed.since, others))
