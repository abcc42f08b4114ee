"""Sends one export's backlog, oldest first.

When a request keeps failing, the namespaces in it that fail get a backlog of their own, in a folder inside the
export's. Their later samples follow them there, so each series stays in order, and the other namespaces do not wait.
"""

import shutil
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from math import inf
from pathlib import Path
from threading import Event
from time import monotonic, time

from kube.backoff import Backoff
from promstage.sidecar.spool.backlog import Backlog
from promstage.sidecar.spool.batches import Batch, in_lanes, joined
from promstage.sidecar.spool.delivery import Delivery
from promstage.sidecar.spool.exports import Export
from promstage.sidecar.spool.health import MANY_NAMESPACES, ExportHealth
from promstage.sidecar.spool.protocols import Protocol
from promstage.sidecar.spool.queue import Record
from promstage.sidecar.spool.store import RATE_LIMITED, Answer, Store

_MOST_LANES = 8
# A backlog is sent in several lanes once it is this old. Dividing it costs CPU, which is saved while a store keeps up.
_BEHIND_SECONDS = 2
_WINDOW_BYTES, _WINDOW_RECORDS = 8 * 2**20, 256
_LONGEST_RETRY_AFTER = 60
# A namespace is not blamed for failures while the store has taken nothing for this long.
_BLAME_SECONDS = 60
_SPLIT_FROM_ATTEMPT = 3
# Until other samples pass, a failure may be the whole store's. Only a few namespaces are set aside meanwhile.
_MOST_HELD, _MOST_HELD_IN_DOUBT = 64, 4
_HELD = "held-"


class Sender:
    """`step` runs in one thread. Others may append to `main`, and drop from any backlog."""

    def __init__(self, export: Export, protocol: Protocol, folder: Path, segment_bytes: int, dropped: int) -> None:
        self.protocol, self.folder, self._segment_bytes = protocol, folder, segment_bytes
        self.health, self.has_work = ExportHealth(dropped), Event()
        self.main = Backlog(folder, protocol, segment_bytes)
        self.held: dict[str, Backlog] = {}
        for each in folder.glob(f"{_HELD}*"):
            self._held(bytes.fromhex(each.name.removeprefix(_HELD)).decode())
        self._delivery = Delivery(Store(export), self.health)

    @property
    def export(self) -> Export:
        return self._delivery.store.export

    @property
    def backlogs(self) -> list[Backlog]:
        return [self.main, *self.held.values()]

    @property
    def blamed(self) -> dict[str, Answer]:
        """The namespaces whose samples fail while others pass."""
        return {name: failure for name, each in self.held.items() if each.is_blamed and (failure := each.failure)}

    def follow(self, export: Export) -> None:
        if export != self.export:
            self._delivery.store = Store(export)
            self.retry_now()

    def retry_now(self) -> None:
        for backlog in self.backlogs:
            backlog.due_at = 0
        self.has_work.set()

    def lag(self) -> float:
        """The longest wait, without those that are the fault of a few tenants."""
        blamed = {name for name, failure in self.blamed.items() if name and failure.status != RATE_LIMITED}
        excused = blamed if len(blamed) < MANY_NAMESPACES else set()
        return max([self.main.lag, *(each.lag for name, each in self.held.items() if name not in excused)])

    def step(self) -> float:
        """Makes one attempt for each backlog that is due. Returns the seconds until there is more to do."""
        for backlog in self.backlogs:
            if backlog.due_at <= monotonic() and not backlog.is_empty:
                self._attempt(backlog)
        for name in [name for name, each in self.held.items() if each.is_empty]:
            folder, self.held = self.held[name].queue.folder, {k: v for k, v in self.held.items() if k != name}
            shutil.rmtree(folder)
        return min((each.due_at - monotonic() for each in self.backlogs if not each.is_empty), default=inf)

    def _attempt(self, backlog: Backlog) -> None:
        if not backlog.is_taken_current:
            self._take(backlog)
        answer = self._send_lanes(backlog.lanes)
        is_stuck = answer and answer.may_depend_on_samples and backlog.attempts >= _SPLIT_FROM_ATTEMPT
        if answer and not (is_stuck and backlog is self.main and self._set_aside(backlog)):
            self._fail(backlog, answer)
            return
        backlog.lanes = []
        for held in self.held.values() if backlog is self.main else ():
            held.queue.sync()  # The next line may delete the only other copy of the samples that were moved there.
        backlog.queue.advance(backlog.taken)
        if backlog.is_empty:
            backlog.taken_at = inf
        backlog.failure, backlog.attempts, backlog.is_blamed, backlog.has_sent = None, 0, False, True

    def _take(self, backlog: Backlog) -> None:
        with backlog.queue.lock:
            if not (records := self._window(backlog)):  # At most a request that was written in part is left.
                backlog.queue.clear()
                backlog.lanes = []
                return
        # The last run may have ended after it had sent these, and before it had noted that.
        is_resend = not backlog.has_sent
        bodies = [body for each in records if (body := self._usable_body(backlog, each))]
        batches = [Batch(self.protocol, body, is_resend=is_resend) for body in bodies]
        if backlog is self.main and self.held:
            batches = self._without_held(batches, records[0].arrived_at)
        lanes = [batches]
        if len(batches) > 1:
            count = min(self.export.queue.get("max_shards", _MOST_LANES), _MOST_LANES)
            whole, size = joined(batches), self.export.samples_per_request
            lanes = in_lanes(whole, min(count, len(whole.items) // size + 1), size)
        if self._delivery.suspects():
            lanes = [[part for batch in lane for part in self._delivery.apart(batch)] for lane in lanes]
        backlog.lanes, backlog.taken = list(map(deque, lanes)), records[-1].end
        backlog.taken_at = records[0].arrived_at or time()

    def _window(self, backlog: Backlog) -> list[Record]:
        """One record, or several when the store works and the backlog is behind."""
        window, size = list[Record](), 0
        for record in islice(backlog.queue.records(), _WINDOW_RECORDS):
            size += self.protocol.unpacked_size(record.body) if record.body else 0
            if window and size > _WINDOW_BYTES:
                break
            window.append(record)
            if backlog.failure or not backlog.has_sent or time() - window[0].arrived_at < _BEHIND_SECONDS:
                break
        return window

    def _usable_body(self, backlog: Backlog, record: Record) -> memoryview | None:
        """None for a record that is lost, which it counts."""
        if not record.body:
            cause = "a file of the spool is damaged, as after a crash of the node"
        elif 0 < self.export.seconds("sample_age_limit", "0") < time() - record.arrived_at:
            cause = "they waited longer than queueConfig.sampleAgeLimit"
        else:
            return record.body
        self.health.count_loss(backlog.samples_in(record), cause, monotonic())
        return None

    def _without_held(self, batches: list[Batch], arrived_at: float) -> list[Batch]:
        rest = []
        for batch in batches:
            parts = batch.by_namespace()
            held = parts.keys() & self.held.keys()
            for name in held:
                self.held[name].queue.append(parts.pop(name).body, arrived_at)
            if parts:
                rest.append(joined(list(parts.values())) if held else batch)
        return rest

    def _send_lanes(self, lanes: list[deque[Batch]]) -> Answer | None:
        if len(lanes) <= 1:
            return self._delivery.send_lane(lanes[0]) if lanes else None
        with ThreadPoolExecutor(len(lanes)) as pool:
            return next(filter(None, list(pool.map(self._delivery.send_lane, lanes))), None)

    def _set_aside(self, backlog: Backlog) -> bool:
        """Returns whether every sample that was taken has now been sent or set aside."""
        failed = self._delivery.send_what_passes(joined([batch for lane in backlog.lanes for batch in lane]))
        if failed is None:
            return False
        others_pass = self.health.accepted_at > backlog.failed_at
        if len(self.held) + len(failed) > (_MOST_HELD if others_pass else _MOST_HELD_IN_DOUBT):
            backlog.lanes = [deque(failed.values())]
            return False
        for name, whole in failed.items():
            for batch in in_lanes(whole, 1, self.export.samples_per_request)[0]:
                self._held(name).queue.append(batch.body, backlog.taken_at)
        return True

    def _held(self, namespace: str) -> Backlog:
        if namespace not in self.held:
            folder = self.folder / f"{_HELD}{namespace.encode().hex()}"
            self.held = self.held | {namespace: Backlog(folder, self.protocol, self._segment_bytes)}
        return self.held[namespace]

    def _fail(self, backlog: Backlog, answer: Answer) -> None:
        now = monotonic()
        backlog.lanes = [deque(each.for_retry() for each in lane) for lane in backlog.lanes if lane]
        self.health.retried += sum(lane[0].samples for lane in backlog.lanes)
        self.health.answer = answer.summary
        if not answer.may_depend_on_samples or now - self.health.accepted_at > _BLAME_SECONDS:
            backlog.is_blamed = False
        elif backlog.failure and self.health.accepted_at > backlog.failed_at:
            backlog.is_blamed = True
        limits = self.export.seconds("min_backoff", "30ms"), self.export.seconds("max_backoff", "5s")
        wait = Backoff(*limits, backlog.attempts).next(min(answer.retry_after, _LONGEST_RETRY_AFTER))
        backlog.failure, backlog.attempts = answer, backlog.attempts + 1
        backlog.failed_at, backlog.due_at = now, now + wait
        if 0 < self.export.seconds("sample_age_limit", "0") < backlog.lag:
            backlog.lanes = []  # They are taken again, and then counted.
