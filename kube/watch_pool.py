"""What all watches by name share: connections, and limits on their rate of requests."""

import asyncio
import random
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from contextvars import Context
from urllib.parse import urlsplit

from kube.client import Client
from kube.decoding import decode_lines
from kube.errors import ApiError
from kube.fair_queue import FairQueue
from kube.http2 import Http2Connection, NotProcessed
from kube.resources import Json
from kube.streams import SILENCE_SECONDS, STREAM_SECONDS

POLLS_PER_SECOND = 8
RENEWALS_PER_SECOND = 6
RELISTS_PER_SECOND = 200
MAX_SOCKETS = 150
"""Where HTTP/2 cannot be used, each watch needs a connection. At most this many get one."""
_RELISTS_AT_ONCE = 8
_GOAWAY_ATTEMPTS = 10


class NoStream(Exception):
    """Every socket is taken, so the object must be polled."""


class WatchPool:
    def __init__(self, client: Client, tasks: asyncio.TaskGroup) -> None:
        self.client, self.tasks = client, tasks
        self.watch_count = 0
        self.polls = FairQueue(POLLS_PER_SECOND)
        self._relists = asyncio.Semaphore(_RELISTS_AT_ONCE)
        self._connections: list[Http2Connection] = []
        self._dialing = asyncio.Lock()
        self._has_http2 = True
        self._sockets = 0

    def stream_seconds(self) -> int:
        """The more watches there are, the longer each lasts, so that the rate of renewals stays the same."""
        shortest, longest = STREAM_SECONDS
        spread = 2 * self.watch_count // RENEWALS_PER_SECOND if self._has_http2 else 0
        return random.randint(shortest, max(longest, spread))

    @asynccontextmanager
    async def turn_to_relist(self) -> AsyncIterator[None]:
        """Every watch breaks when an API server stops. Only a few at a time may list again, or try to."""
        async with self._relists:
            await asyncio.sleep(_RELISTS_AT_ONCE / RELISTS_PER_SECOND)
            yield

    @asynccontextmanager
    async def stream(self, path: str) -> AsyncIterator[AsyncIterator[Json]]:
        """The events of a watch. Raises `NoStream` or `ApiError`."""
        headers = await self._headers(path)
        for attempts_left in reversed(range(_GOAWAY_ATTEMPTS)):
            connection = await self._connection()
            if not connection:
                break
            try:
                async with connection.get(headers) as chunks:
                    yield decode_lines(chunks)
                return
            except NotProcessed:
                if not attempts_left:
                    raise ApiError(0, "the API server closes every new connection") from None
        if self._sockets >= MAX_SOCKETS:
            raise NoStream
        self._sockets += 1
        try:
            async with self.client.stream(path, SILENCE_SECONDS) as events:
                yield events
        finally:
            self._sockets -= 1

    async def _headers(self, path: str) -> list[tuple[str, str]]:
        server = urlsplit(self.client.host)
        request = {":method": "GET", ":scheme": "https", ":authority": server.netloc, ":path": server.path + path}
        return [*request.items(), ("accept", "application/json"), *await self.client.headers()]

    async def _connection(self) -> Http2Connection | None:
        async with self._dialing:
            self._connections = [each for each in self._connections if each.is_open]
            free = next((each for each in self._connections if each.has_room), None)
            return free if free or not self._has_http2 else await self._dial()

    async def _dial(self) -> Http2Connection | None:
        opened = await self.client.open_tls(["h2", "http/1.1"])
        tls = opened[1].get_extra_info("ssl_object") if opened else None
        if opened and not tls:
            raise ApiError(0, "the API server closed the connection")
        if not opened or not tls or tls.selected_alpn_protocol() != "h2":
            self._has_http2 = False
            if opened:
                opened[1].transport.abort()
            return None
        connection = Http2Connection(*opened)
        self._connections.append(connection)
        self.tasks.create_task(connection.run(), context=Context())
        return connection
