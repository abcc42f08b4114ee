"""Turns the counters of one export into a state that changes rarely."""

from math import inf

from kube.backoff import Backoff
from promstage.sidecar.exports.counters import Counters

IDLE, SENDING, DELAYED, DROPPING = "idle", "sending", "delayed", "dropping"
# An export is delayed when a sample has waited this much longer than a batch may take to fill.
MAX_LAG_SECONDS = 10
# An export recovers after this long without a fault. The time doubles whenever a fault comes back soon.
FIRST_RECOVERY_SECONDS, LONGEST_RECOVERY_SECONDS = 25, 600
_RELAPSE_SECONDS = 900
_MAX_MARKS = 512
# The built-in store takes samples that are two hours late. What it refuses after a wait this long may be too old.
_TOO_OLD_SECONDS = 3600


class ExportTracker:
    """`dropped` and `retried` keep counting when the collector's own counters start again from zero.

    `keeps_the_rest` says that the store refuses only samples that conflict, which any tenant can cause, and keeps the
    rest of the request. The collector counts the whole request as lost, but that is no fault of the export.
    """

    def __init__(self, before: Counters, batch_seconds: float, *, keeps_the_rest: bool = False) -> None:
        self.state = SENDING if before.finished and not before.dropped and not before.pending else IDLE
        self.has_fault = self.has_conflicts = False
        self._keeps_the_rest, self._conflicted_at = keeps_the_rest, -inf
        self.lag = self.dropped = self.retried = 0.0
        self._last, self.batch_seconds = before, batch_seconds
        self._marks: list[tuple[float, float]] = []
        self._has_sent = False
        self._recovery = Backoff(FIRST_RECOVERY_SECONDS, LONGEST_RECOVERY_SECONDS)
        self._faulted_at = self._dropped_at = self._recovered_at = -inf

    @property
    def is_failing(self) -> bool:
        return self.state in (DELAYED, DROPPING)

    @property
    def _is_late(self) -> bool:
        return self.lag > self.batch_seconds + MAX_LAG_SECONDS

    def observe(self, counters: Counters, now: float) -> None:
        last, self._last = self._last, counters
        lost_backlog = 0.0
        if _has_restarted(last, counters):
            lost_backlog = last.pending if self._is_late else 0
            last, self._marks = Counters(), []
        has_progressed, dropped = counters.finished > last.finished, counters.dropped - last.dropped + lost_backlog
        if self._keeps_the_rest and counters.refused > last.refused and self.lag < _TOO_OLD_SECONDS:
            dropped -= counters.refused - last.refused
            self._conflicted_at = now
        self.has_conflicts = now - self._conflicted_at < LONGEST_RECOVERY_SECONDS
        self.dropped += dropped
        self.retried += counters.retried - last.retried
        self.lag = self._lag(counters, has_progressed, now)
        if dropped:
            self._dropped_at = now
        self.has_fault = bool(dropped) or self._is_late
        if self.has_fault:
            self._fail(now)
        else:
            self._has_sent |= has_progressed
            self._recover_when_due(now)

    def _lag(self, counters: Counters, has_progressed: bool, now: float) -> float:
        """Each mark has a time and the queue's tail at that time. The lag is the age of the oldest unfinished mark."""
        if not counters.pending:
            self._marks = []
            return 0
        if has_progressed:
            self._marks = [(time, tail) for time, tail in self._marks if tail > counters.head]
        if len(self._marks) >= _MAX_MARKS:
            self._marks = self._marks[::2]
        self._marks.append((now, counters.tail))
        return now - self._marks[0][0]

    def _fail(self, now: float) -> None:
        if not self.is_failing:
            is_relapse = now - self._recovered_at < _RELAPSE_SECONDS
            self._recovery.attempts = self._recovery.attempts + 1 if is_relapse else 0
        self.state = DROPPING if now - self._dropped_at < LONGEST_RECOVERY_SECONDS else DELAYED
        self._faulted_at, self._has_sent = now, False

    def _recover_when_due(self, now: float) -> None:
        """Recovery needs a successful write, since a long scrape interval can leave a long time between two faults."""
        if not self._has_sent or now - self._faulted_at < self._recovery.delay:
            return
        if self.is_failing:
            self._recovered_at, self._dropped_at = now, -inf
        self.state = SENDING


def _has_restarted(before: Counters, after: Counters) -> bool:
    """A queue restarts with the collector, with a change of its export, and with any reload of the OTel Collector."""
    if not after.finished and not after.dropped and after.pending < before.pending:
        return True
    return any(getattr(after, name) < getattr(before, name) for name in ("finished", "dropped", "retried", "head"))
