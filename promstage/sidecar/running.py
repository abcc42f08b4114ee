"""The parts of a sidecar that keeps running, what it reports, and how it stops."""

import json
import logging
import os
import time
from argparse import Namespace
from contextlib import suppress
from functools import partial
from threading import Thread

from kube.resources import Json
from promstage.sidecar.budgets.scrapes import ScrapedSeries
from promstage.sidecar.budgets.wal import WalSeries
from promstage.sidecar.budgets.watcher import BudgetWatcher
from promstage.sidecar.collector_watch import CollectorWatch
from promstage.sidecar.local_http import NotReadyError
from promstage.sidecar.log import LoopProblem, log
from promstage.sidecar.loop import TICK, Loop
from promstage.sidecar.ports import open_ports
from promstage.sidecar.process import find_collector
from promstage.sidecar.reloader import Reloader
from promstage.sidecar.scrape_token import ScrapeToken
from promstage.sidecar.source import Source
from promstage.sidecar.spool.findings import findings_of
from promstage.sidecar.spool.inlet import listen
from promstage.sidecar.spool.protocols import Protocol
from promstage.sidecar.spool.spool import Spool
from promstage.sidecar.writer import Writer

_MOST_FINDINGS = 30
# The kubelet kills the pod at the end of its grace period, and reads no more than this of its last words.
_LAST_SECONDS, _LAST_WORDS_BYTES = 3, 4096
# The next pod of the node waits for this one, and nothing is scraped meanwhile.
_DRAIN_KEPT_SECONDS = 10


class Sidecar:
    def __init__(self, options: Namespace, writer: Writer, source: Source, token: ScrapeToken | None):
        self._options, self._writer, self._token = options, writer, token
        self._cluster, self._parts = source.cluster, source.parts
        program, server = options.collector, options.collector_server
        self._reloader = Reloader(writer, options.output, partial(program.probe, server), options.min_reload_interval)
        self._spool, self._scraped = Spool(options.spool, options.spool_size), ScrapedSeries()
        self._collector = CollectorWatch(program, server, options.output, writer, self._spool)
        count = WalSeries(options.wal).count if options.wal else self._scraped.count
        self._budgets = BudgetWatcher(count, program, options.collector_memory, writer, self._collector)
        self._has_inlet, self._inlet_problem = False, LoopProblem()
        # Each has its own thread, so that a hung collector never delays a write. Waking a thread costs more than a
        # step with nothing to do, so they wake each other, and otherwise rest.
        self._writing = Loop(self._write, 0.5)
        self._reloading = Loop(self._reloader.step, 2, lambda: not self._reloader.is_up_to_date)
        self._counting = Loop(self._count, 1)
        self._loops = [self._writing, self._reloading, self._counting, Loop(self._collector.step, 2)]
        self._loops += [Loop(self._spool.sync_backlogs, 1)]
        self._loops += [Loop(token.step, 2)] if token else []
        if self._cluster:
            self._cluster.on_change(self._writing.wake)
        if self._parts:
            self._parts.on_change = self._writing.wake

    def start(self) -> bool:
        """Returns False, and logs the cause, if it cannot listen on a port."""
        logging.disable()  # The libraries would log lines that are not JSON, and that may quote a credential.
        for loop in self._loops:
            loop.start()
        return open_ports(self._options, self._status, self._budgets.usage, self._is_alive)

    def terminate(self, *_: object) -> None:
        # The kubelet restarts an unhealthy sidecar alone, so the collector will not exit.
        if not self._is_alive():
            os._exit(0)
        self._reloader.is_stopped = True
        Thread(target=self._stop, daemon=True).start()

    def _is_alive(self) -> bool:
        return all(map(Loop.is_healthy, self._loops)) and self._spool.is_healthy

    def _write(self) -> None:
        before = self._writer.written
        # A removed job may be the reason why Prometheus refuses its config, or does not start.
        self._writer.removed_jobs.is_on = self._options.collector.has_api and not self._reloader.problem.text
        self._writer.step()
        if self._reloader.is_up_to_date:
            self._writer.prune_keys()
        self._follow_exports()
        self._collector.measure_memory()
        if self._writer.written is not before:
            self._reloading.wake()

    def _count(self) -> None:
        if (paused := self._budgets.step()) != self._writer.paused:
            self._writer.paused = paused
            self._writing.wake()

    def _follow_exports(self) -> None:
        exports, options = self._writer.head.exports, self._options
        self._spool.step(exports)
        if exports and not self._has_inlet:
            try:
                listen(options.inlet, self._spool, options.spool, self._on_write)
                self._has_inlet = True
                self._inlet_problem.set(None)
            except OSError as error:
                fix = "choose another with --spool-listen"
                self._inlet_problem.set(f"cannot use the spool's port {options.inlet.address[1]}: {error}; {fix}")

    def _on_write(self, protocol: Protocol, body: memoryview) -> None:
        self._collector.heard()
        if not self._options.collector.has_api:
            self._scraped.observe(protocol, body)

    def _status(self) -> Json:
        written, reloader, token = self._writer.written, self._reloader, self._token
        spool_error = self._spool.problem.text or self._inlet_problem.text
        parts_outage = self._parts.outage if self._parts else None
        errors = self._writer.problem.text, parts_outage, reloader.problem.text
        status = {
            "written": written and written.hash,
            "loaded": reloader.loaded,
            "version": reloader.version,
            "error": next(filter(None, errors), token and token.problem.text),
            "fault": spool_error or ("the collector does not answer" if self._collector.is_silent else None),
            "exports": self._spool.reports(),
            "findings": [*self._budgets.findings(), *findings_of(self._spool.senders)][:_MOST_FINDINGS],
        }
        if not self._cluster:
            return status
        return status | {
            "jobs": written and written.jobs,
            "allJobs": written and written.all_jobs,
            "unfiltered": written and written.unfiltered,
            "watching": self._cluster.is_watching_config and not (self._parts and self._parts.is_failing),
            "podsError": self._cluster.pods_outage() or parts_outage,
        }

    def _stop(self) -> None:
        """A collector that is told to stop first writes the samples that it still has."""
        options = self._options
        deadline = time.monotonic() + options.wait_for_collector
        with suppress(NotReadyError):
            collector = find_collector(options.output)
            while collector.is_running() and time.monotonic() < deadline:
                time.sleep(TICK)
        longest = time.monotonic() + _DRAIN_KEPT_SECONDS if options.spool_is_kept else deadline
        try:
            self._spool.drain(min(longest, deadline - _LAST_SECONDS), is_kept=options.spool_is_kept)
            self._leave_last_words(self._spool.reports(is_last=True))
        finally:
            os._exit(0)

    def _leave_last_words(self, reports: list[Json]) -> None:
        """The kubelet copies them into the pod's status, where the operator reads them."""
        while len(words := json.dumps({"exports": reports}, separators=(",", ":"))) > _LAST_WORDS_BYTES:
            reports = reports[:-1]
        for report in (each for each in reports if each["lost"]):
            log("warning", f"exports[{report['index']}] has lost {report['lost']} samples: {report['cause']}")
        if self._options.last_words:
            self._options.last_words.write_text(words)
