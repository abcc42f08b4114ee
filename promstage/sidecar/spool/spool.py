"""The backlogs of all exports in one folder, within one size."""

import errno
import fcntl
import os
import secrets
import shutil
import time
from contextlib import suppress
from pathlib import Path
from threading import RLock, Thread

from kube.resources import Json
from monitoring.common.problems import format_bytes
from promstage.sidecar.log import LoopProblem, log
from promstage.sidecar.spool.batches import Batch
from promstage.sidecar.spool.exports import Export
from promstage.sidecar.spool.folders import Owner, assign, new_folder, read_owners
from promstage.sidecar.spool.health import MAX_LAG_SECONDS
from promstage.sidecar.spool.protocols import Otlp, Protocol, RemoteWrite
from promstage.sidecar.spool.sender import Sender

_LARGEST_SEGMENT = 4 * 2**20
# The operator reads at most 128 KiB of /status.
_MOST_REPORTED = 100


class NotOpenError(Exception):
    """The spool cannot take a request now. The collector keeps it, and tries again."""


class Spool:
    def __init__(self, folder: Path, size: int) -> None:
        self._folder, self._size = folder, size
        self._segment_bytes = min(size // 16, _LARGEST_SEGMENT)
        self.protocols: dict[bool, Protocol] = {False: RemoteWrite(folder), True: Otlp(folder)}
        self.senders: list[Sender] = []
        self.problem = LoopProblem()
        self._id, self._exports, self._lock = "", list[Export](), RLock()
        self._owners: dict[Path, Owner] = {}
        self._last_requests: dict[Protocol, memoryview] = {}
        self._threads: dict[Sender, Thread] = {}
        self._states: dict[Path, str] = {}

    @property
    def is_healthy(self) -> bool:
        return all(thread.is_alive() for sender, thread in self._threads.items() if sender in self.senders)

    def step(self, exports: list[Export]) -> None:
        """While a config has no export, the backlogs wait. The OperatorConfig may be missing only for a moment."""
        try:
            if exports != self._exports:
                self._follow(exports)
            for sender in self.senders:
                self._observe(sender)
        except OSError as error:
            is_taken = isinstance(error, BlockingIOError)
            self._note_failure("use", error, "an earlier pod still uses it" if is_taken else "")

    def append(self, protocol: Protocol, body: memoryview) -> None:
        """Raises `NotOpenError` or `OSError`."""
        with self._lock:
            senders = [each for each in self.senders if each.protocol is protocol]
            if not senders:
                raise NotOpenError
            for sender in senders:
                self._append(sender, body)
                sender.has_work.set()
            self._last_requests[protocol] = body
            while sum(backlog.queue.size for each in self.senders for backlog in each.backlogs) > self._size:
                self._drop_oldest(f"the spool is full at {format_bytes(self._size)}")
        self.problem.set(None)

    def sync_backlogs(self) -> None:
        try:
            for backlog in [each for sender in self.senders for each in sender.backlogs]:
                backlog.queue.sync_backlog()
        except OSError as error:
            self._note_failure("write to", error)

    def count_loss(self, cause: str, samples: int = 0) -> None:
        """For samples that never reached the spool. Without their number, that of the last request is taken."""
        for sender in self.senders:
            last = self._last_requests.get(sender.protocol)
            estimate = max(Batch(sender.protocol, last).samples, 1) if last and not samples else 0
            sender.health.count_loss(samples or estimate, cause, time.monotonic())

    def drain(self, deadline: float, *, is_kept: bool) -> None:
        """Sends what it can before the pod ends. Backlogs that are kept do not wait for a store that fails."""
        for sender in self.senders:
            sender.retry_now()
        started = time.monotonic()
        while time.monotonic() < deadline:
            waiting = [each for sender in self.senders for each in sender.backlogs if not each.is_empty]
            if all(is_kept and each.failure and each.failed_at > started for each in waiting):
                break
            time.sleep(0.05)
        for sender in () if is_kept else self.senders:
            lost = sum(each.drop_all() for each in sender.backlogs)
            sender.health.count_loss(lost, "a pod ended whose spool has no host path", time.monotonic())

    def reports(self, *, is_last: bool = False) -> list[Json]:
        failing_first = sorted(self.senders, key=lambda each: not each.health.is_failing)
        return [self._report(each, is_last) for each in failing_first[:_MOST_REPORTED]]

    def _note_failure(self, verb: str, error: OSError, cause: str = "") -> None:
        self.problem.set(f"cannot {verb} the spool {self._folder}: {cause or (error.strerror or '').lower()}")

    def _report(self, sender: Sender, is_last: bool) -> Json:
        waiting = 0
        if is_last or sender.health.lag > MAX_LAG_SECONDS:
            with suppress(OSError):
                waiting = sum(each.estimate() for each in sender.backlogs)
        identity = {"index": sender.export.index, "name": sender.export.name[:63], "spool": self._id}
        return identity | sender.health.report() | {"waiting": waiting}

    def _follow(self, exports: list[Export]) -> None:
        if exports and not self._id:
            self._open()
        folders = assign(exports, self._owners)
        running = {each.folder: each for each in self.senders}
        senders = [self._sender(each, folders.get(each.index), running) for each in exports]
        with self._lock:
            self.senders = senders
        self._exports = exports
        self._threads = {each: self._threads.get(each) or self._start(each) for each in senders}
        for folder in self._owners.keys() - {each.folder for each in senders} if exports else ():
            log("info", "deleted the backlog of an export that is gone")
            del self._owners[folder]
            shutil.rmtree(folder, ignore_errors=True)
        self.problem.set(None)

    def _open(self) -> None:
        self._folder.mkdir(mode=0o700, exist_ok=True)
        lock = os.open(self._folder / "lock", os.O_CREAT | os.O_RDWR, 0o600)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)  # It lasts until this process ends.
            if not os.pread(lock, 16, 0):
                os.write(lock, secrets.token_hex(8).encode())
        except OSError:
            os.close(lock)
            raise
        self._id, self._owners = os.pread(lock, 16, 0).decode(), read_owners(self._folder)

    def _sender(self, export: Export, folder: Path | None, running: dict[Path, Sender]) -> Sender:
        owner = self._owners[folder] if folder else Owner.of(export)
        if not folder or owner.is_otlp != export.is_otlp:
            sender = self._new_sender(export, new_folder(self._folder, export), export.is_otlp, owner.dropped)
            if folder:
                old = running.get(folder) or self._new_sender(export, folder, owner.is_otlp, 0)
                lost = sum(each.drop_all() for each in old.backlogs)
                sender.health.count_loss(lost, "the export's protocol has changed", time.monotonic())
        else:
            sender = running.get(folder) or self._new_sender(export, folder, export.is_otlp, owner.dropped)
            sender.follow(export)
        self._save(sender)
        return sender

    def _new_sender(self, export: Export, folder: Path, is_otlp: bool, dropped: int) -> Sender:
        return Sender(export, self.protocols[is_otlp], folder, self._segment_bytes, dropped)

    def _start(self, sender: Sender) -> Thread:
        thread = Thread(target=self._keep_sending, args=(sender,), daemon=True)
        thread.start()
        return thread

    def _keep_sending(self, sender: Sender) -> None:
        while sender in self.senders:
            sender.has_work.clear()
            try:
                wait = sender.step()
            except OSError as error:
                self._note_failure("use", error)
                wait = 1
            if wait > 0:
                sender.has_work.wait(min(wait, 60))

    def _observe(self, sender: Sender) -> None:
        before = self._states.get(sender.folder)
        sender.health.observe(sender.lag(), time.monotonic())
        state = self._states[sender.folder] = sender.health.state
        if state != before:
            level, answer = ("warning", sender.health.answer) if sender.health.is_failing else ("info", "")
            log(level, f"exports[{sender.export.index}] is {state}", answer=answer, cause=sender.health.cause)
        if sender.health.dropped != self._owners[sender.folder].dropped:
            self._save(sender)

    def _save(self, sender: Sender) -> None:
        owner = Owner.of(sender.export, sender.health.dropped)
        if self._owners.get(sender.folder) != owner:
            owner.write(sender.folder)
            self._owners[sender.folder] = owner

    def _append(self, sender: Sender, body: memoryview) -> None:
        while True:
            try:
                return sender.main.queue.append(body, time.time())
            except OSError as error:
                if error.errno != errno.ENOSPC or not self._drop_oldest("the spool's disk is full"):
                    self._note_failure("write to", error)
                    raise

    def _drop_oldest(self, cause: str) -> bool:
        """The largest backlog loses its oldest samples. Returns False if none has any."""
        backlogs = ((sender, each) for sender in self.senders for each in sender.backlogs)
        sender, largest = max(backlogs, key=lambda each: each[1].queue.size)
        if not largest.queue.size:
            return False
        sender.health.count_loss(largest.drop_oldest(), cause, time.monotonic())
        return True
