"""`Http2Connection`, against a server that sends the frames which each test chooses."""

import asyncio
import socket
from contextlib import AsyncExitStack

import pytest
from hpack import Encoder
from hyperframe.frame import DataFrame, GoAwayFrame, HeadersFrame, SettingsFrame

from kube.errors import ApiError
from kube.http2 import Http2Connection, NotProcessed

REQUEST = [(":method", "GET"), (":scheme", "https"), (":authority", "localhost"), (":path", "/")]
OK = [SettingsFrame(), HeadersFrame(1, Encoder().encode({":status": "200"}), flags=["END_HEADERS"])]


async def start(stack):
    """Returns the connection, the body of its first stream, and the server's socket."""
    ours, server = map(stack.enter_context, socket.socketpair())
    connection = Http2Connection(*await asyncio.open_connection(sock=ours))
    stack.callback(asyncio.create_task(connection.run()).cancel)
    server.sendall(b"".join(frame.serialize() for frame in OK))
    return connection, await stack.enter_async_context(connection.get(REQUEST)), server


async def test_after_goaway_an_open_stream_goes_on_and_a_later_one_may_be_sent_again():
    async with AsyncExitStack() as stack:
        connection, body, server = await start(stack)
        server.sendall(GoAwayFrame(last_stream_id=1).serialize())
        with pytest.raises(NotProcessed):
            await stack.enter_async_context(connection.get(REQUEST))
        server.sendall(DataFrame(1, b"event", flags=["END_STREAM"]).serialize())
        assert ([chunk async for chunk in body], connection.has_room) == ([b"event"], False)


async def test_a_connection_that_ends_inside_a_frame_breaks_its_streams():
    async with AsyncExitStack() as stack:
        _, body, server = await start(stack)
        server.sendall(DataFrame(1, b"event").serialize()[:-1])
        server.shutdown(socket.SHUT_WR)
        with pytest.raises(ApiError, match="broke off"):
            await anext(body)
