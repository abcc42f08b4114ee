"""Passes on the answer of another server, and says why there is none."""

from collections.abc import Mapping

import aiohttp
from aiohttp import web

NO_ANSWER = (aiohttp.ClientError, OSError)
_CONNECTION_HEADERS = {"connection", "keep-alive", "transfer-encoding"}


def cause_of(error: Exception) -> str:
    """It leaves out the URL, which may hold a password."""
    if isinstance(error, aiohttp.ClientResponseError):
        return f"it answers {error.status}"
    if isinstance(error, TimeoutError):
        return "no answer in time"
    return getattr(error, "strerror", None) or type(error).__name__


def pick(headers: Mapping[str, str], names: tuple[str, ...]) -> dict[str, str]:
    return {name: headers[name] for name in names if name in headers}


def forwarded(headers: Mapping[str, str], *left_out: str) -> list[tuple[str, str]]:
    """All but those about the connection, and those that `left_out` names in lower case."""
    dropped = _CONNECTION_HEADERS.union(left_out)
    return [(name, value) for name, value in headers.items() if name.lower() not in dropped]


async def relay(request: web.Request, reply: aiohttp.ClientResponse) -> web.StreamResponse:
    """Streams the reply as it is, so its session must not decompress."""
    headers = forwarded(reply.headers)
    if reply.content.is_eof():  # A short reply has arrived whole, and leaves in one packet.
        return web.Response(status=reply.status, headers=headers, body=reply.content.read_nowait())
    response = web.StreamResponse(status=reply.status, headers=headers)
    await response.prepare(request)
    try:
        async for chunk in reply.content.iter_any():
            await response.write(chunk)
    except NO_ANSWER:
        if request.transport:
            request.transport.abort()  # The caller must not take a part of the answer for the whole.
    return response
