"""When a failed watch is reported, and when it is tried again. The operator and the sidecar both follow this."""

import random
from dataclasses import dataclass
from time import monotonic

from kube.backoff import Backoff
from kube.errors import ApiError


@dataclass(frozen=True)
class WatchTiming:
    """All times are in seconds. A refusal is a 401, 403 or 404, and an outage is any other failure.

    An API server that is starting refuses everybody until it has read the RBAC rules, so a short refusal is ignored.
    The delay starts again from `first_delay` after a stream that lasted for `stable_after`.
    `spread` is the largest share of a delay that is taken off at random.
    """

    ignore_refusal_for: float
    ignore_outage_for: float
    first_delay: float
    longest_delay: float
    stable_after: float
    spread: float = 0


OPERATOR_TIMING = WatchTiming(
    ignore_refusal_for=5, ignore_outage_for=30, first_delay=0.2, longest_delay=8, stable_after=2
)
# Every node has a sidecar, so they retry slowly and at different times. A reported 403 makes one load every job.
SIDECAR_TIMING = WatchTiming(
    ignore_refusal_for=15, ignore_outage_for=60, first_delay=0.7, longest_delay=30, stable_after=60, spread=0.5
)


class WatchHealth:
    """`last_failure` is that of the latest attempt, and `error` says why the watch's cache cannot be trusted.

    Until `is_synced` is set there is no cache to use meanwhile, so a failure becomes the `error` at once.
    With `was_granted`, a short 403 is ignored even then.
    """

    def __init__(self, timing: WatchTiming) -> None:
        self.is_synced = self.was_granted = False
        self.last_failure: ApiError | None = None
        self.error: ApiError | None = None
        self.backoff = Backoff(timing.first_delay, timing.longest_delay)
        self._timing = timing
        self._failing_since = 0.0
        self._refused_since: dict[int, float] = {}

    @property
    def is_forbidden(self) -> bool:
        error = self.error  # In the sidecar, another thread sets it.
        return error is not None and error.status == 403

    def record_success(self) -> None:
        self.is_synced, self.last_failure, self.error = True, None, None
        self._refused_since.clear()

    def record_failure(self, failure: ApiError) -> bool:
        """Returns whether the failure has become the `error`."""
        if not self.last_failure:
            self._failing_since = monotonic()
        if failure.needs_a_person:
            self._refused_since.setdefault(failure.status, monotonic())
        else:
            self._refused_since.clear()
        self.last_failure = failure.without_traceback()
        is_reported = not self._is_ignored(failure) and self._replaces_error(failure)
        if is_reported:
            self.error = self.last_failure
        return is_reported

    def record_stream_end(self, seconds_open: float) -> None:
        if seconds_open > self._timing.stable_after:
            self.backoff.reset()

    def restart(self) -> None:
        """The owner wants a new list now, and no longer relies on the cache."""
        self.is_synced = False
        self.backoff.reset()

    def retry_delay(self, retry_after: float = 0) -> float:
        """The seconds until the next attempt. `retry_after` is the wait that the API server asked for."""
        return retry_after + self.backoff.next() * random.uniform(1 - self._timing.spread, 1)

    def _is_ignored(self, failure: ApiError) -> bool:
        if not self.is_synced and not (self.was_granted and failure.status == 403):
            return False
        if failure.needs_a_person:
            return monotonic() - self._refused_since[failure.status] <= self._timing.ignore_refusal_for
        return monotonic() - self._failing_since <= self._timing.ignore_outage_for

    def _replaces_error(self, failure: ApiError) -> bool:
        """A refusal is kept until a reply shows that it has ended, which a connection error does not show.

        The API server checks the credentials (401), then the permission (403), and then the path (404).
        """
        if not self.error:
            return True
        if self.is_forbidden:
            return failure.status == 404
        return failure.status != self.error.status and (failure.needs_a_person or not self.error.needs_a_person)
