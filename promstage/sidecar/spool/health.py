"""What has become of one export's samples, as a state that changes rarely, and as findings for single tenants."""

from collections import deque
from dataclasses import dataclass
from math import inf
from threading import RLock

from kube.backoff import Backoff
from kube.resources import Json

IDLE, SENDING, DELAYED, DROPPING = "idle", "sending", "delayed", "dropping"
MAX_LAG_SECONDS = 15
# An export recovers after this long without a fault. The time doubles whenever a fault comes back soon.
FIRST_RECOVERY_SECONDS, LONGEST_RECOVERY_SECONDS = 25, 600
_RELAPSE_SECONDS = 900
LOSS_SHOWN_SECONDS = 60
# A refusal is the store's fault, and not a tenant's, if the store takes no other samples within this time.
_PROOF_SECONDS = 20
# It is also the store's fault if it concerns this many namespaces. One tenant cannot cause that.
MANY_NAMESPACES = 3
# Nor is it a tenant's fault after this long a wait, since the samples may have become too old for the store.
_TOO_OLD_SECONDS = 1800
_FINDING_SECONDS = 600
_MOST_FINDINGS = 200


@dataclass
class Refusal:
    """Samples of one job that a store has refused. `summary` is the answer's status, and `words` its text."""

    namespace: str
    job: str
    samples: int
    summary: str
    words: str
    at: float


class ExportHealth:
    """`dropped` counts all lost samples, and `lost` those since the export was last well. Times are monotonic."""

    def __init__(self, dropped: int = 0) -> None:
        self.state, self.dropped, self.lost, self.retried = IDLE, dropped, 0, 0
        self.cause, self.answer, self.lag = "", "", 0.0
        self.refusals: dict[tuple[str, str], Refusal] = {}
        self.unproven: deque[Refusal] = deque()
        self.accepted_at = self._faulted_at = self._dropped_at = self._recovered_at = -inf
        self._recovery = Backoff(FIRST_RECOVERY_SECONDS, LONGEST_RECOVERY_SECONDS)
        self._lock = RLock()

    @property
    def is_failing(self) -> bool:
        return self.state in (DELAYED, DROPPING)

    def refused_namespaces(self) -> set[str]:
        with self._lock:
            return {each.namespace for each in (*self.refusals.values(), *self.unproven)}

    def count_loss(self, samples: int, cause: str, now: float) -> None:
        with self._lock:
            if samples:
                self.dropped, self.lost = self.dropped + samples, self.lost + samples
                self.cause, self._dropped_at = cause, now
                self._fail(now)

    def count_refusal(self, refusal: Refusal) -> None:
        with self._lock:
            if self.lag < _TOO_OLD_SECONDS:
                self.unproven.append(refusal)
                return
            self.answer = refusal.summary
            self.count_loss(refusal.samples, f"the store refuses them after a long wait with {self.answer}", refusal.at)

    def count_success(self, now: float) -> None:
        """Call it for a request that has samples. It shows that the refusals just before were their senders' fault."""
        with self._lock:
            self.accepted_at = now
            while self.unproven:
                self._blame(self.unproven.popleft(), now)

    def observe(self, lag: float, now: float) -> None:
        """`lag` is how long the oldest sample has waited."""
        with self._lock:
            self.lag = lag
            while self.unproven and now - self.unproven[0].at > _PROOF_SECONDS:
                refusal = self.unproven.popleft()
                self.answer = refusal.summary
                self.count_loss(refusal.samples, f"the store refuses them with {refusal.summary}", now)
            self.refusals = {key: each for key, each in self.refusals.items() if now - each.at < _FINDING_SECONDS}
            if lag > MAX_LAG_SECONDS:
                self._fail(now)
            else:
                self._recover_when_due(now)

    def report(self) -> Json:
        with self._lock:
            latest = max(self.refusals.values(), key=lambda each: each.at, default=None)
            answer = self.answer if self.is_failing else latest and latest.summary
            counts = {"lag": round(self.lag), "retried": self.retried, "dropped": self.dropped, "lost": self.lost}
            refused = sum(each.samples for each in self.refusals.values())
            return {"state": self.state, "answer": answer or None, **counts, "cause": self.cause, "refused": refused}

    def _blame(self, refusal: Refusal, now: float) -> None:
        key, samples = (refusal.namespace, refusal.job), refusal.samples
        if earlier := self.refusals.pop(key, None):
            refusal.samples += earlier.samples
        self.refusals[key] = refusal
        if len(self.refusals) > _MOST_FINDINGS:
            del self.refusals[next(iter(self.refusals))]
        lately = {each.namespace for each in self.refusals.values() if now - each.at < LOSS_SHOWN_SECONDS}
        if len(lately) >= MANY_NAMESPACES:
            self.answer = refusal.summary
            self.count_loss(samples, f"the store refuses those of several namespaces with {refusal.summary}", now)

    def _fail(self, now: float) -> None:
        if not self.is_failing:
            is_relapse = now - self._recovered_at < _RELAPSE_SECONDS
            self._recovery.attempts = self._recovery.attempts + 1 if is_relapse else 0
        self.state, self._faulted_at = DROPPING if self.lost else DELAYED, now

    def _recover_when_due(self, now: float) -> None:
        """Recovery needs a successful write, since a long scrape interval can leave a long time between two faults."""
        is_quiet = now - self._faulted_at >= self._recovery.delay and now - self._dropped_at >= LOSS_SHOWN_SECONDS
        if self.accepted_at <= self._faulted_at or not is_quiet:
            return
        if self.is_failing:
            self._recovered_at = now
        self.state, self.lost, self.cause, self.answer = SENDING, 0, "", ""
