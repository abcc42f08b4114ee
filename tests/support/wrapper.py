"""The real operator, on a clock that the test controls: python -m tests.support.wrapper SOCKET MODULES run FLAGS...

MODULES is a comma-separated list of modules to import first. The wrapper looks only at the event loop, at HTTP
requests and at `Client.stream`, so it need not know the operator's loops and outputs.
"""

from tests.support import clock  # isort: skip

import asyncio
import os
import sys
import threading
from contextlib import AsyncExitStack, asynccontextmanager
from importlib import import_module
from multiprocessing.connection import Listener
from urllib.parse import parse_qs, urlsplit

import aiohttp

from kube import http2, lease
from kube.client import Client
from kube.watch_pool import WatchPool


class Traffic:
    """`activity` counts writes, watch events and new watches. `streams` has the path and last version of each watch."""

    def __init__(self):
        self.activity, self.streams = 0, {}
        self._unanswered, self._replies = 0, []

    def is_busy(self):
        self._replies = [reply for reply in self._replies if not reply.closed]
        return bool(self._unanswered or self._replies)

    def observe_requests(self, send):
        async def request(session, method, url, **options):
            self._unanswered += 1
            self.activity += method != "GET" and "/leases" not in str(url)
            try:
                reply = await send(session, method, url, **options)
            finally:
                self._unanswered -= 1
            if "watch=" not in str(url) or not reply.ok:
                # A closed reply holds its body, which the soak would take for a leak.
                self._replies = [*(each for each in self._replies if not each.closed), reply]
            return reply

        return request

    def observe_streams(self, open_stream):
        """`open_stream` is a method that takes a watch's path first, and is a context manager of its events."""

        async def recorded(key, path, events):
            async for event in events:
                if event["type"] != "ERROR":
                    self.streams[key] = (path, event["object"]["metadata"]["resourceVersion"])
                self.activity += event["type"] != "BOOKMARK"
                yield event

        @asynccontextmanager
        async def stream(owner, path, *arguments, **options):
            async with AsyncExitStack() as stack:
                self._unanswered += 1
                try:
                    events = await stack.enter_async_context(open_stream(owner, path, *arguments, **options))
                finally:
                    self._unanswered -= 1
                key = object()
                self.streams[key] = (path, parse_qs(urlsplit(path).query)["resourceVersion"][0])
                self.activity += 1
                try:
                    yield recorded(key, path, events)
                finally:
                    del self.streams[key]

        return stream


class Control(asyncio.DefaultEventLoopPolicy):
    """Obeys `Operator.skip` and `Operator.run_for` of tests/support/operators.py."""

    def __init__(self, socket, traffic):
        super().__init__()
        self._socket, self._traffic = socket, traffic
        self._waiting = None

    def new_event_loop(self):
        loop = clock.Loop(self._on_idle)
        threading.Thread(target=self._serve, args=(loop,), daemon=True).start()
        return loop

    def _serve(self, loop):
        with Listener(self._socket) as listener:
            while True:
                connection = listener.accept()
                loop.call_soon_threadsafe(self._obey, connection, *connection.recv())

    def _obey(self, connection, order, seconds):
        if order == "skip":
            clock.skip(seconds)
            with connection:
                connection.send(None)
        else:
            self._waiting = (connection, clock.monotonic() + seconds, self._traffic.activity)

    def _on_idle(self, next_timer):
        if not self._waiting or self._traffic.is_busy():
            return False
        connection, end, activity = self._waiting
        left = end - clock.monotonic()
        if left > 0 and activity == self._traffic.activity:
            clock.skip(min(next_timer, left))
            return True
        self._waiting = None
        with connection:
            connection.send((self._traffic.activity, list(self._traffic.streams.values())))
        return False


def without_silence_timeout(open_stream):
    """A healthy watch would look dead after skipped time, since the API server's clock does not skip."""
    return lambda client, path, silence, *arguments: open_stream(client, path, 86400, *arguments)


def main(socket, modules, *arguments):
    traffic = Traffic()
    aiohttp.ClientSession._request = traffic.observe_requests(aiohttp.ClientSession._request)
    if not os.environ.get("TEST_SILENCE_TIMEOUT"):
        Client.stream = without_silence_timeout(Client.stream)
        http2.PING_SECONDS = 86400
    Client.stream = traffic.observe_streams(Client.stream)
    WatchPool.stream = traffic.observe_streams(WatchPool.stream)
    lease.monotonic = clock.real_monotonic  # Otherwise a standby that skips time would take a live leader's lease.
    asyncio.set_event_loop_policy(Control(socket, traffic))
    for module in filter(None, modules.split(",")):
        import_module(module)
    sys.argv = ["promstage", *arguments]
    import_module("promstage.cli.main").main()


if __name__ == "__main__":
    main(*sys.argv[1:])
