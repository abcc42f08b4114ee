"""Tells from Alertmanager's counters which receivers fail.

Alertmanager retries a notification until the group interval ends, and counts it as failed only then. So this also
follows the single requests, and the notifications whose request has no answer yet.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sized
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from typing import NamedTuple

import yaml
from prometheus_client.parser import text_string_to_metric_families

from monitoring.outputs.alertmanager.entries import object_of

RETRYING_SECONDS = 15
"""A request that fails is reported once its retries have failed for this long."""
UNANSWERED_SECONDS = 45
FORGOTTEN_SECONDS = 900
"""A failure is forgotten after this long without another, as when its alert has ended."""
# Alertmanager waits up to 90 seconds between two attempts.
_LONGEST_RETRY_PAUSE = 100
_COUNTERS = {
    "alertmanager_notifications_total": "started",
    "alertmanager_notifications_failed_total": "given_up",
    "alertmanager_notification_requests_total": "requests",
    "alertmanager_notification_requests_failed_total": "failed_requests",
}


class Counts(NamedTuple):
    started: int = 0
    given_up: int = 0
    requests: int = 0
    failed_requests: int = 0

    @property
    def delivered(self) -> int:
        return self.requests - self.failed_requests


class Goroutines:
    """Alertmanager's stacks at one moment. They show the kind of each integration that waits, but not its receiver."""

    def __init__(self, read: Callable[[], str]) -> None:
        self._read, self._taken = read, Counter[str]()

    @property
    def may_retry(self) -> bool:
        return any("RetryStage" in stack for stack in self._stacks)

    def take_sending(self, integration: str, pending: int) -> bool:
        """Whether a request is under way that no earlier caller has counted as its own."""
        stacks = (each for each in self._stacks if f"/notify/{integration}." in each)
        sending = sum(int(match[1]) if (match := re.search(r"(?m)^(\d+) @", each)) else 1 for each in stacks)
        is_left = sending > self._taken[integration]
        self._taken[integration] += pending
        return is_left

    @cached_property
    def _stacks(self) -> list[str]:
        return self._read().split("\n\n")


@dataclass
class Integration:
    """One kind of integration of one receiver, such as its webhooks. Times are Unix times, and 0 stands for never.

    `skipped` counts the notifications that needed no request: the end of an alert, with `send_resolved: false`.
    """

    name: str
    counts: Counts = Counts()  # noqa: RUF009
    skipped: int = 0
    delivered_at: float = 0
    failed_at: float = 0
    failing_since: float = 0
    waiting_since: float = 0
    has_given_up: bool = False
    has_recovered: bool = False

    @property
    def pending(self) -> int:
        return self.counts.started - self.counts.given_up - self.counts.delivered - self.skipped

    def is_failing(self, now: float) -> bool:
        return bool(self.failing_since) and (self.has_given_up or now - self.failing_since >= RETRYING_SECONDS)

    def update(self, counts: Counts, goroutines: Goroutines, has_several: Callable[[], bool], now: float) -> None:
        new = Counts(*(after - before for after, before in zip(counts, self.counts, strict=True)))
        self.counts = counts
        if new.failed_requests or new.given_up:
            self._fail(now, now)
            self.has_given_up |= bool(new.given_up)
        if self._is_unanswered(new, goroutines, now):
            self._fail(self.waiting_since, now)
        if new.delivered > 0:
            self.delivered_at, self.has_recovered = now, not (new.given_up and has_several())
        # A second URL of the receiver may work, so a success counts only once nothing is retried or given up.
        if (self.has_recovered and not self.pending) or now - self.failed_at > FORGOTTEN_SECONDS:
            self.failing_since, self.has_given_up = 0, False

    def _fail(self, since: float, now: float) -> None:
        self.failed_at, self.failing_since, self.has_recovered = now, self.failing_since or since, False

    def _is_unanswered(self, new: Counts, goroutines: Goroutines, now: float) -> bool:
        """The counters do not tell a request that hangs from a skipped one, but the stacks of the goroutines do."""
        is_sending = self.pending > 0 and goroutines.take_sending(self.name, self.pending)
        may_retry = self.pending > 0 and now - self.failed_at < _LONGEST_RETRY_PAUSE and goroutines.may_retry
        if not (is_sending or may_retry):
            self.skipped += self.pending
        self.waiting_since = (self.waiting_since or now) if is_sending and not new.delivered else 0
        return bool(self.waiting_since) and now - self.waiting_since >= UNANSWERED_SECONDS


class Deliveries:
    def __init__(self, goroutines: Callable[[], str]) -> None:
        self._goroutines = goroutines
        self._integrations: dict[tuple[str, str], Integration] = {}

    def report(self, metrics: str, config: str, now: float) -> list[dict[str, object]]:
        """Takes the latest metrics and the running config, and describes each integration that has sent or tried to."""
        known, goroutines = self._integrations, Goroutines(self._goroutines)
        integrations, latest = {}, _counts(metrics)
        # A request that hangs stays with the receiver that had it. A new one counts as an object's if it may be one,
        # so that a tenant's server cannot make the administrator's receiver look failing.
        for key in sorted(
            latest, key=lambda key: (not (key in known and known[key].waiting_since), not object_of(key[0]))
        ):
            counts = latest[key]
            # A reload sets the counters back to zero.
            is_continued = key in known and all(old <= new for old, new in zip(known[key].counts, counts, strict=True))
            integrations[key] = known[key] if is_continued else Integration(key[1])
            integrations[key].update(counts, goroutines, partial(_has_several, config, *key), now)
        self._integrations = integrations
        return [_described(receiver, each, now) for (receiver, _), each in integrations.items() if each.counts.started]


def _described(receiver: str, integration: Integration, now: float) -> dict[str, object]:
    return {
        "receiver": receiver,
        "integration": integration.name,
        "delivered_at": integration.delivered_at,
        "failed_at": integration.failed_at if integration.is_failing(now) else 0,
        "is_retrying": integration.pending > 0,
    }


def _has_several(config: str, receiver: str, integration: str) -> bool:
    return len(_receivers(config).get(receiver, {}).get(f"{integration}_configs", ())) > 1


@lru_cache(maxsize=1)
def _receivers(config: str) -> dict[str, dict[str, Sized]]:
    return {each["name"]: each for each in yaml.load(config, yaml.CBaseLoader).get("receivers", ())}


def _counts(metrics: str) -> dict[tuple[str, str], Counts]:
    """Most counters of many receivers are zero, and are left out before the slow parser."""
    lines = "\n".join(each for each in metrics.split("\n") if each.partition("{")[0] in _COUNTERS and each[-2:] != " 0")
    totals: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for sample in (sample for family in text_string_to_metric_families(lines) for sample in family.samples):
        key = sample.labels.get("receiver_name", ""), sample.labels["integration"]
        totals[key][_COUNTERS[sample.name]] += int(sample.value)
    return {key: Counts(**each) for key, each in totals.items()}
