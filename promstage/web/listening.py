"""Starts an HTTP server, and holds it to the pods that may call it."""

import ssl
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from kube.mutual_tls import Identity, peer_identity
from promstage.web.connections import LimitedListener


def application(
    routes: Iterable[web.AbstractRouteDef], *middlewares: Middleware, max_bytes: int = 2**20
) -> web.Application:
    """`max_bytes` limits a request body that a handler reads whole."""
    app = web.Application(middlewares=middlewares, client_max_size=max_bytes)
    app.add_routes(routes)
    return app


@asynccontextmanager
async def listening(
    app: web.Application,
    address: tuple[str | None, int],
    tls: ssl.SSLContext | None = None,
    *,
    stop_seconds: float = 10,
) -> AsyncIterator[None]:
    """Raises `OSError` if it cannot listen. A handler is cancelled when its caller leaves.

    At the end, running requests get `stop_seconds` to finish. A request's body stays compressed.
    """
    runner = web.AppRunner(
        app, access_log=None, handler_cancellation=True, shutdown_timeout=stop_seconds, auto_decompress=False
    )
    await runner.setup()
    try:
        await web.SockSite(runner, LimitedListener.on(*address), ssl_context=tls, backlog=1024).start()
        yield
    finally:
        await runner.cleanup()


def caller_of(request: web.BaseRequest) -> str:
    """The name in the caller's certificate, or an empty text."""
    return peer_identity(request.get_extra_info("peercert"))


def only_for(*callers: Identity) -> Middleware:
    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        if caller_of(request) not in callers:
            raise web.HTTPForbidden(text=f"this port needs the certificate of {' or '.join(callers)}\n")
        return await handler(request)

    return check
