"""Polls the collector's metrics, and keeps the `exports` of /status up to date."""

import time
from dataclasses import dataclass
from math import inf
from pathlib import Path
from threading import Thread

from promstage.sidecar.exports.config import Export, Json, read_exports
from promstage.sidecar.exports.counters import Counters, read_counters
from promstage.sidecar.exports.empty_write import ACCEPTED, ask_store
from promstage.sidecar.exports.health import ExportTracker
from promstage.sidecar.local_http import LocalServer, NotReadyError
from promstage.sidecar.log import LoopProblem, log

POLL_SECONDS = 10
ASK_EVERY_SECONDS = 25
_ASKING_SECONDS_PER_POLL = 5
# A collector that reloads or restarts does not answer for a moment. The last report stays for this long.
_STALE_SECONDS = 45
# The operator reads at most 64 KiB of /status.
MAX_EXPORTS = 100
CONFLICT = "409 Conflict"


@dataclass
class _WatchedExport:
    export: Export
    health: ExportTracker
    answer: str | None = None
    last_answer: str | None = None
    asked_at: float = -inf

    def ask(self) -> None:
        """A store that limits its rate accepts some writes, so one accepted write does not replace a refusal."""
        answer = ask_store(self.export)
        if answer != ACCEPTED or self.answer is None or self.last_answer == ACCEPTED:
            self.answer = answer
        self.last_answer, self.asked_at = answer, time.monotonic()

    def report(self) -> Json:
        health = self.health
        numbers = {"lag": round(health.lag), "retried": int(health.retried), "dropped": int(health.dropped)}
        identity = {"index": self.export.index, "name": self.export.name[:63]}
        answer = CONFLICT if health.has_conflicts and not health.is_failing else self.answer
        return {**identity, "state": health.state, "answer": answer, **numbers}


class ExportWatcher(Thread):
    """`status` is None while the collector's metrics cannot be read."""

    def __init__(self, config: Path, collector: LocalServer) -> None:
        super().__init__(daemon=True)
        self.status: list[Json] | None = None
        self._config, self._collector = config, collector
        self._watched: dict[tuple[str | int, str], _WatchedExport] = {}
        self._read_at = -inf
        self._problem = LoopProblem()

    def run(self) -> None:
        while True:
            started = time.monotonic()
            try:
                self.poll()
                self._problem.set(None)
            except Exception as error:  # The message of an error could quote the config, so only its type is logged.
                if started - self._read_at > _STALE_SECONDS:
                    self.status = None
                if not isinstance(error, OSError | NotReadyError):  # The reloader reports a collector that is down.
                    self._problem.set(f"cannot check the exports: {type(error).__name__}")
            time.sleep(max(1, started + POLL_SECONDS - time.monotonic()))

    def poll(self) -> None:
        config = read_exports(self._config)
        counters = read_counters(config, self._collector) if config.exports else []
        known, now = self._watched, time.monotonic()
        self._watched = {}
        for export, current in zip(config.exports, counters, strict=True):
            key = (export.name or export.index, export.url)
            if current:
                # At the first poll, the counters may hold faults from long before this sidecar started.
                before = current if self._read_at == -inf else Counters()
                tracker = ExportTracker(before, export.batch_seconds, keeps_the_rest=export.is_built_in_store)
                watched = known.get(key) or _WatchedExport(export, tracker)
                self._watched[key] = watched
                self._observe(watched, export, current, now)
        self._read_at = now
        self._ask_stores(now)
        failing_first = sorted(self._watched.values(), key=lambda each: not each.health.is_failing)
        self.status = [each.report() for each in failing_first[:MAX_EXPORTS]]

    def _observe(self, watched: _WatchedExport, export: Export, counters: Counters, now: float) -> None:
        health, before = watched.health, watched.health.state
        watched.export, health.batch_seconds = export, export.batch_seconds
        health.observe(counters, now)
        if not health.is_failing:
            watched.answer, watched.asked_at = None, -inf
        if health.state != before:
            log("warning" if health.is_failing else "info", f"exports[{export.index}] is {health.state}")

    def _ask_stores(self, now: float) -> None:
        faulty = (each for each in self._watched.values() if each.health.has_fault)
        for watched in sorted(faulty, key=lambda each: each.asked_at):
            if now - watched.asked_at > ASK_EVERY_SECONDS and time.monotonic() - now < _ASKING_SECONDS_PER_POLL:
                watched.ask()
