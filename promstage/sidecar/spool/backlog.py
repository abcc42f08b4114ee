"""A queue, and the requests that a sender has taken from it and not yet finished."""

from collections import deque
from math import inf
from pathlib import Path
from time import time

from promstage.sidecar.spool.batches import Batch
from promstage.sidecar.spool.protocols import Protocol
from promstage.sidecar.spool.queue import Position, Queue, Record
from promstage.sidecar.spool.store import Answer

# The samples of a damaged file cannot be counted. This is their usual size in a request.
_SAMPLE_BYTES = 20
_LARGEST_COUNTED = 16 * 2**20


class Backlog:
    """`lanes` has the requests up to `taken`. Those of one lane go out in order.

    `failure` is the answer to the last attempt, unless that succeeded. `is_blamed` says that other samples have
    passed between two of its failures.
    """

    def __init__(self, folder: Path, protocol: Protocol, segment_bytes: int) -> None:
        self.queue, self._protocol = Queue(folder, segment_bytes), protocol
        self.lanes: list[deque[Batch]] = []
        self.taken, self.taken_at = Position(0, 0), inf
        self.failure: Answer | None = None
        self.attempts, self.failed_at, self.due_at, self.is_blamed = 0, 0.0, 0.0, False
        self.has_sent = False

    @property
    def is_empty(self) -> bool:
        return not self.queue.waiting_bytes

    @property
    def is_taken_current(self) -> bool:
        """False when nothing is taken, and when the spool has dropped what was."""
        return any(self.lanes) and self.taken > self.queue.cursor

    @property
    def lag(self) -> float:
        return 0 if self.is_empty else max(time() - self.taken_at, 0)

    def samples_in(self, record: Record) -> int:
        return Batch(self._protocol, record.body).samples if record.body else record.size // _SAMPLE_BYTES + 1

    def estimate(self) -> int:
        """About how many samples wait. Counting them would mean reading all."""
        oldest = next(self.queue.records(), None)
        return self.samples_in(oldest) * self.queue.waiting_bytes // oldest.size if oldest else 0

    def drop_oldest(self) -> int:
        """Returns the number of samples that are lost."""
        return sum(map(self.samples_in, self.queue.drop_oldest_segment()))

    def drop_all(self) -> int:
        """A large backlog is estimated, since counting a GiB takes most of a minute."""
        with self.queue.lock:
            is_large = self.queue.waiting_bytes > _LARGEST_COUNTED
            lost = self.estimate() if is_large else sum(map(self.samples_in, self.queue.records()))
            self.queue.clear()
        return lost
