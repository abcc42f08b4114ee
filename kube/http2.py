"""Long GET requests on shared HTTP/2 connections. A stream costs far less memory than a TLS connection."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from h2 import events
from h2.config import H2Configuration
from h2.connection import H2Connection
from h2.errors import ErrorCodes
from h2.exceptions import H2Error

from kube.errors import ApiError, parse_retry_after

STREAMS_PER_CONNECTION = 100
"""RFC 9113 advises a server to allow at least this many."""
PING_SECONDS = 15
REPLY_SECONDS = 10
# A frame begins with its length in three bytes, and then its type (RFC 9113, section 4.1).
_FRAME_HEADER_BYTES, _GOAWAY = 9, 7


class NotProcessed(Exception):
    """The request crossed the server's GOAWAY, and can be sent again on another connection."""


class Http2Connection:
    """`run` must be running. It returns when the connection has broken or its last stream has ended."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.is_open = True
        self._reader, self._writer = reader, writer
        self._protocol = H2Connection(H2Configuration(header_encoding="utf-8"))
        self._streams: dict[int, asyncio.Queue[events.Event | None]] = {}
        self._protocol.initiate_connection()

    @property
    def has_room(self) -> bool:
        limit = min(STREAMS_PER_CONNECTION, self._protocol.remote_settings.max_concurrent_streams)
        return self.is_open and len(self._streams) < limit

    async def run(self) -> None:
        try:
            with suppress(OSError, EOFError, H2Error):
                while True:
                    header = await self._read(_FRAME_HEADER_BYTES)
                    self._receive_frame(header, await self._read(int.from_bytes(header[:3])))
        finally:
            self._close()

    @asynccontextmanager
    async def get(self, headers: list[tuple[str, str]]) -> AsyncIterator[AsyncIterator[bytes]]:
        """The chunks of the reply's body. Call it only while `has_room`."""
        stream_id = self._protocol.get_next_available_stream_id()
        queue = self._streams[stream_id] = asyncio.Queue()
        try:
            self._protocol.send_headers(stream_id, headers, end_stream=True)
            self._flush()
            async with asyncio.timeout(REPLY_SECONDS):
                reply = await queue.get()
            if isinstance(reply, events.ConnectionTerminated):
                raise NotProcessed
            if not isinstance(reply, events.ResponseReceived):
                raise _broken()
            _check_status({str(name): str(value) for name, value in reply.headers})
            yield _body(queue)
        except (TimeoutError, H2Error):
            raise _broken() from None
        finally:
            del self._streams[stream_id]
            with suppress(H2Error):  # The stream may have ended already.
                self._protocol.reset_stream(stream_id, ErrorCodes.CANCEL)
            self._flush()
            if not self._streams:
                self._close()

    async def _read(self, size: int) -> bytes:
        """Raises `TimeoutError`, which is an `OSError`, when a silent server does not answer a ping either."""
        with suppress(TimeoutError):
            async with asyncio.timeout(PING_SECONDS):
                return await self._reader.readexactly(size)
        self._protocol.ping(bytes(8))
        self._flush()
        async with asyncio.timeout(PING_SECONDS):
            return await self._reader.readexactly(size)

    def _receive_frame(self, header: bytes, payload: bytes) -> None:
        """API servers send GOAWAY to spread load, and the open streams go on. h2 would end them, so it is not told."""
        if header[3] == _GOAWAY:
            self.is_open, last_processed = False, int.from_bytes(payload[:4]) & 0x7FFFFFFF
            for stream_id, queue in self._streams.items():
                if stream_id > last_processed:
                    queue.put_nowait(events.ConnectionTerminated())
            return
        for event in self._protocol.receive_data(header + payload):
            self._dispatch(event)
        self._flush()

    def _dispatch(self, event: events.Event) -> None:
        if isinstance(event, events.DataReceived):
            self._protocol.acknowledge_received_data(event.flow_controlled_length, event.stream_id)
        is_reply = isinstance(
            event, events.ResponseReceived | events.DataReceived | events.StreamEnded | events.StreamReset
        )
        if is_reply and (queue := self._streams.get(getattr(event, "stream_id", 0))):
            queue.put_nowait(event)

    def _flush(self) -> None:
        if (data := self._protocol.data_to_send()) and not self._writer.is_closing():
            self._writer.write(data)

    def _close(self) -> None:
        self.is_open = False
        self._writer.transport.abort()
        for queue in self._streams.values():
            queue.put_nowait(None)


def _check_status(headers: dict[str, str]) -> None:
    if (status := headers.get(":status", "")) != "200":
        retry_after = parse_retry_after(headers.get("retry-after")) or 0
        raise ApiError(int(status) if status.isdecimal() else 0, f"the API server answered {status}", retry_after)


async def _body(queue: asyncio.Queue[events.Event | None]) -> AsyncIterator[bytes]:
    while not isinstance(event := await queue.get(), events.StreamEnded):
        if not isinstance(event, events.DataReceived):
            raise _broken()
        yield event.data


def _broken() -> ApiError:
    return ApiError(0, "the connection to the API server broke off")
