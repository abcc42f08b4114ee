"""What the rules of one namespace may use of the evaluator."""

import asyncio
from collections.abc import Container, Iterable
from math import inf
from time import monotonic

from monitoring.common.problems import format_bytes
from promstage.sidecar.evaluator.errors import LimitError

_QUERIES_AT_ONCE = 2
_TRUSTED_QUERIES_AT_ONCE = 8
# Unused time is saved for this long, since a namespace's groups may all run in the same second.
_SAVED_SECONDS = 120
# Thanos Rule keeps a series in memory for about this long after its last sample.
_HEAD_SECONDS = 3 * 3600
# The sidecar holds several copies of this much while it passes the alerts on.
_MOST_BYTES = 64 * 2**20


class Budget:
    """`share` is in seconds of query time for each second. An empty `tenant` stands for all trusted rules."""

    def __init__(self, tenant: str, share: float, max_series: int) -> None:
        self._tenant, self._share, self._max_series = tenant, share, max_series
        self.slots = asyncio.Semaphore(_QUERIES_AT_ONCE if tenant else _TRUSTED_QUERIES_AT_ONCE)
        self._seconds, self._counted_at = share * _SAVED_SECONDS, monotonic()
        self._last_seen: dict[int, float] = {}
        self._pruned_at = -inf
        self._held: dict[str, float] = {}
        self._held_in_all = 0.0

    def reserve(self, seconds: float = 0) -> None:
        """Spends them, unless fewer are left."""
        now = monotonic()
        self._seconds = min(self._seconds + (now - self._counted_at) * self._share, self._share * _SAVED_SECONDS)
        self._counted_at = now
        if self._tenant and self._seconds <= seconds:
            raise LimitError(
                f"the rules of {self._tenant} use more than their {self._share:g} s for each second "
                "(evaluator.limits.namespaceShare); lengthen their intervals, or make them read less"
            )
        self.spend(seconds)

    def spend(self, seconds: float) -> None:
        self._seconds -= seconds

    def hold(self, rule_id: str, size: float) -> None:
        """Takes the bytes that the rule's new results may need in Rule, which replace those of its last results."""
        others = self._held_in_all - self._held.get(rule_id, 0)
        if self._tenant and others + size > _MOST_BYTES:
            raise LimitError(
                f"the labels and annotations of the results in {self._tenant} may take more than "
                f"{format_bytes(_MOST_BYTES)}; aggregate the results, or shorten their templates"
            )
        self._held[rule_id], self._held_in_all = size, others + size

    def hold_more(self, rule_id: str, size: float) -> None:
        self.hold(rule_id, self._held.get(rule_id, 0) + size)

    def keep_only(self, rule_ids: Container[str]) -> None:
        self._held = {key: size for key, size in self._held.items() if key in rule_ids}
        self._held_in_all = sum(self._held.values())

    def has_series(self) -> bool:
        return monotonic() - max(self._last_seen.values(), default=-inf) < _HEAD_SECONDS

    def add_series(self, series: Iterable[int]) -> None:
        """Takes a hash of each result. A rule whose results are all known already never fails here."""
        if not self._tenant:
            return
        now = monotonic()
        if now - self._pruned_at > 60:
            self._last_seen = {key: seen for key, seen in self._last_seen.items() if now - seen < _HEAD_SECONDS}
            self._pruned_at = now
        results = dict.fromkeys(series, now)
        if len(self._last_seen) + sum(each not in self._last_seen for each in results) > self._max_series:
            raise LimitError(
                f"the rules of {self._tenant} would have made more than {self._max_series} series in three hours "
                "(evaluator.limits.namespaceSeries); aggregate their results, and keep changing values out of labels"
            )
        self._last_seen |= results
