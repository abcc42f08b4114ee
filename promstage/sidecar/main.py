"""The entry point of promstage-sidecar."""

import os
import select
import signal
import sys
import time
from argparse import Namespace
from contextlib import suppress
from importlib import import_module

from promstage.sidecar.cluster_view import ClusterView
from promstage.sidecar.loop import TICK
from promstage.sidecar.options import parse_options
from promstage.sidecar.parts import PartsReader
from promstage.sidecar.scrape_token import ScrapeToken
from promstage.sidecar.source import Source
from promstage.sidecar.writer import Writer

# The sidecars of these pods use libraries, which a node's sidecar must not load.
_OTHER_PODS = ("evaluator", "alertmanager")


def main() -> int:
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: os._exit(0))  # The output is replaced atomically: nothing is left to finish.
    for pod in _OTHER_PODS:
        if f"--collector={pod}" in sys.argv:
            return int(import_module(f"promstage.sidecar.{pod}.main").main())
    options = parse_options()
    key, pods_file = options.collector.config_key, options.spool / "pods.json"
    cluster = options.watch and ClusterView(
        options.service_account, options.watch, key, options.node_name, options.keep_jobs, pods_file
    )
    token = options.scrape_account and ScrapeToken(
        options.service_account, options.scrape_account, options.output.with_name("scrape-account")
    )
    if token:
        token.create_file()
    parts = options.parts and PartsReader(options.service_account, options.parts, options.output.with_name(".parts"))
    source = Source(key, cluster, parts)
    writer = Writer(options, source, token)
    if options.once:
        return _write_once(options, writer, token)
    from promstage.sidecar.running import Sidecar  # The init container needs none of the spool's libraries.

    sidecar = Sidecar(options, writer, source, token)
    signal.signal(signal.SIGTERM, sidecar.terminate)
    if not sidecar.start():
        return 1
    # Python runs a signal's handler only when this thread wakes, and the signal may reach another.
    signals, wake_up = os.pipe2(os.O_NONBLOCK)
    signal.set_wakeup_fd(wake_up)
    while True:
        select.select([signals], [], [], 5)
        with suppress(BlockingIOError):
            os.read(signals, 64)


def _write_once(options: Namespace, writer: Writer, token: ScrapeToken | None) -> int:
    """Succeeds even if the config is corrupt: the collector then starts on the idle config, and reloads later."""
    if token:
        token.step()
    while not writer.step():
        time.sleep(TICK)
    if options.web_config:  # This comes last, so that its library does not add to the peak of unpacking a config.
        import_module("promstage.sidecar.web_config").write_web_config(options.web_config)
    return 0 if options.output.is_file() else 1
