"""Makes the collector reload the file that the writer wrote, and finds out which config it has loaded.

Prometheus does not say which config it holds, only when a load last succeeded. So a config counts as loaded when that
time has moved since a SIGHUP, and the file has not changed in between. A collector that is new to the sidecar is
reloaded once for the same reason: the sidecar does not know which config it started with.
"""

import os
import signal
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from kube.backoff import Backoff
from promstage.sidecar.local_http import NotReadyError
from promstage.sidecar.log import LoopProblem, log
from promstage.sidecar.probes import ReloadState
from promstage.sidecar.process import Process, find_collector
from promstage.sidecar.writer import Revision, Writer

LONGEST_RETRY_DELAY = 30
ANSWER_SECONDS = 120
REFUSED = "Prometheus refused its last reload; its log has the cause"


@dataclass(frozen=True)
class PendingReload:
    revision: Revision
    before: ReloadState
    # False if a reload of another revision may still be running, whose success would look like this one's.
    is_unambiguous: bool


class Reloader:
    def __init__(self, writer: Writer, output: Path, probe: Callable[[], ReloadState], min_interval: float) -> None:
        self._writer = writer
        self._output = output
        self._probe = probe
        self._min_interval = min_interval
        self._sent_at = -float("inf")
        self._seen: Revision | None = None
        self.problem = LoopProblem()
        self.is_stopped = False
        self._reset()

    def _reset(self) -> None:
        self._loaded: Revision | None = None
        self.version: str | None = None
        self._process: Process | None = None
        self._request: PendingReload | None = None
        self._applied: Revision | None = None
        self._signalled: Revision | None = None
        self._retry = Backoff(1, LONGEST_RETRY_DELAY)
        self._next_probe_at = 0.0

    @property
    def loaded(self) -> str | None:
        """The hash of the loaded config. A newer config that gives this node the same file counts as loaded."""
        loaded, written = self._loaded, self._writer.written
        if loaded and written and loaded.content == written.revision.content:
            return written.hash
        return loaded.config_hash if loaded else None

    @property
    def is_up_to_date(self) -> bool:
        return bool(self._process) and self._writer.revision == self._applied and not self._request

    def step(self) -> None:
        if self.is_stopped:
            return
        if self._process and not self._process.is_running():
            self._reset()
        revision = self._writer.revision
        if self.is_up_to_date or (revision == self._seen and time.monotonic() < self._next_probe_at):
            return
        self._seen = revision
        try:
            self._probe_and_reload()
        except NotReadyError as error:
            self.problem.set(str(error))
            self._next_probe_at = time.monotonic() + 0.25

    def _probe_and_reload(self) -> None:
        process = self._process or find_collector(self._output)
        report = self._probe()
        if find_collector(self._output) != process:  # The collector restarted during the probe.
            self._reset()
            return
        self._process, self.version = process, report.version
        if self._request:
            self._record_outcome(self._request, report)
        self.problem.set(REFUSED if report.refused else None)
        revision = self._writer.revision
        if revision and revision != self._applied:
            self._signal_when_due(process, revision, report)

    def _record_outcome(self, request: PendingReload, report: ReloadState) -> None:
        if report.loaded_at != request.before.loaded_at:
            certain = request.is_unambiguous and self._writer.revision is request.revision
            self._applied = request.revision if certain else None
            self._loaded = self._applied
            self._request = self._signalled = None
            log("info", "the collector reloaded", hash=self.loaded)
        elif report.refused and not request.before.refused:
            self._request = None

    def _signal_when_due(self, process: Process, revision: Revision, report: ReloadState) -> None:
        wait = self._seconds_until_due(revision, report)
        if wait <= 0:
            self._signal(process, revision, report)
        # Each probe makes Prometheus gather all its metrics, so probe less often the longer a reload takes.
        pause = (time.monotonic() - self._sent_at) / 4 if self._request else wait
        self._next_probe_at = time.monotonic() + min(wait, pause)

    def _seconds_until_due(self, revision: Revision, report: ReloadState) -> float:
        if self._request and not report.refused:
            gap = float(ANSWER_SECONDS)
        else:
            gap = self._retry.delay if revision == self._signalled else 0
        return self._sent_at + max(gap, self._min_interval) - time.monotonic()

    def _signal(self, process: Process, revision: Revision, report: ReloadState) -> None:
        try:
            os.kill(process.pid, signal.SIGHUP)
        except OSError as error:
            raise NotReadyError(f"cannot signal the collector: {error}; both must run as one user") from error
        log("info", "sent SIGHUP", pid=process.pid, hash=revision.config_hash)
        self._sent_at = time.monotonic()
        self._retry.attempts = self._retry.attempts + 1 if revision == self._signalled else 0
        self._signalled = revision
        if report.loaded_at is None:
            self._applied = revision
            return
        earlier = self._request
        is_unambiguous = not earlier or (earlier.is_unambiguous and earlier.revision == revision)
        self._request = PendingReload(revision, report, is_unambiguous)
        # Even a refused reload may apply in part, so a return to the previous config needs a reload too.
        self._applied = None
