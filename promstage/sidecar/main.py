"""The entry point of promstage-sidecar."""

import os
import signal
import sys
import time
from argparse import Namespace
from contextlib import suppress
from functools import partial
from importlib import import_module
from threading import Thread

from promstage.sidecar.cluster_view import ClusterView
from promstage.sidecar.exports.watcher import ExportWatcher
from promstage.sidecar.local_http import NotReadyError
from promstage.sidecar.loop import TICK, Loop
from promstage.sidecar.options import parse_options
from promstage.sidecar.ports import open_ports
from promstage.sidecar.process import find_collector
from promstage.sidecar.reloader import Reloader
from promstage.sidecar.scrape_token import ScrapeToken
from promstage.sidecar.writer import Writer, Written

# The sidecars of these pods use libraries, which a node's sidecar must not load.
_OTHER_PODS = ("evaluator", "alertmanager")


def main() -> int:
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: os._exit(0))  # The output is replaced atomically: nothing is left to finish.
    for pod in _OTHER_PODS:
        if f"--collector={pod}" in sys.argv:
            return int(import_module(f"promstage.sidecar.{pod}.main").main())
    options = parse_options()
    key = options.collector.config_key
    cluster = options.watch and ClusterView(
        options.service_account, options.watch, key, options.node_name, options.keep_jobs
    )
    token = options.scrape_account and ScrapeToken(
        options.service_account, options.scrape_account, options.output.with_name("scrape-account")
    )
    if token:
        token.create_file()
    writer = Writer(options.collector, options.source, options.output, options.node_name, cluster, token)
    return _write_once(options, writer, token) if options.once else _serve(options, writer, cluster, token)


def _write_once(options: Namespace, writer: Writer, token: ScrapeToken | None) -> int:
    """Succeeds even if the config is corrupt: the collector then starts on the idle config, and reloads later."""
    if token:
        token.step()
    while not writer.step():
        time.sleep(TICK)
    if options.web_config:  # This comes last, so that its library does not add to the peak of unpacking a config.
        import_module("promstage.sidecar.web_config").write_web_config(options.web_config)
    return 0 if options.output.is_file() else 1


def _serve(options: Namespace, writer: Writer, cluster: ClusterView | None, token: ScrapeToken | None) -> int:
    probe = partial(options.collector.probe, options.collector_server)
    reloader = Reloader(writer, options.output, probe, options.min_reload_interval)
    # Each has its own thread, so that a hung collector never delays a write.
    loops = [Loop(writer.step), Loop(reloader.step), *([Loop(token.step, 1)] if token else [])]
    exports = ExportWatcher(options.output, options.collector_server)

    def is_alive() -> bool:
        return all(map(Loop.is_healthy, loops))

    def terminate(*_: object) -> None:
        # The kubelet restarts an unhealthy sidecar alone, so the collector will not exit.
        if not is_alive():
            os._exit(0)
        reloader.is_stopped = True
        Thread(target=_exit_after_collector, args=(options,), daemon=True).start()

    for thread in (*loops, exports):
        thread.start()
    signal.signal(signal.SIGTERM, terminate)
    if not open_ports(options, lambda: _status(writer, reloader, exports, cluster, token), is_alive):
        return 1
    while True:  # Python runs a signal's handler only when this thread wakes, and the signal may reach another.
        time.sleep(0.5)


def _exit_after_collector(options: Namespace) -> None:
    """A collector that is told to stop first sends the samples that it still has."""
    deadline = time.monotonic() + options.wait_for_collector
    with suppress(NotReadyError):
        collector = find_collector(options.output)
        while collector.is_running() and time.monotonic() < deadline:
            time.sleep(TICK)
    os._exit(0)


def _status(
    writer: Writer, reloader: Reloader, exports: ExportWatcher, cluster: ClusterView | None, token: ScrapeToken | None
) -> dict[str, object]:
    written = writer.written
    status: dict[str, object] = {
        "written": written and written.hash,
        "loaded": reloader.loaded,
        "version": reloader.version,
        "error": writer.problem.text or reloader.problem.text or (token and token.problem.text),
        "exports": exports.status,
    }
    return status | _watch_status(written, cluster) if cluster else status


def _watch_status(written: Written | None, cluster: ClusterView) -> dict[str, object]:
    return {
        "jobs": written and written.jobs,
        "allJobs": written and written.all_jobs,
        "unfiltered": written and written.unfiltered,
        "watching": cluster.is_watching_config,
        "podsError": cluster.pods_outage() if written and not written.unfiltered else None,
    }
