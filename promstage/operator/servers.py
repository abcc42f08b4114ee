"""/healthz, /readyz and /metrics. They are served by the operator's own event loop, so a blocked loop fails them."""

from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager

from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest

from promstage.operator.settings import Address
from promstage.web.listening import application, listening

Handler = Callable[[web.BaseRequest], Awaitable[web.Response]]


class CannotListen(Exception):
    pass


def check(fault: Callable[[], str]) -> Handler:
    async def handle(_: web.BaseRequest) -> web.Response:
        cause = fault()
        return web.Response(status=503 if cause else 200, text=f"{cause or 'ok'}\n")

    return handle


def exposition(registry: CollectorRegistry, refresh: Callable[[], None]) -> Handler:
    async def handle(_: web.BaseRequest) -> web.Response:
        refresh()
        return web.Response(body=generate_latest(registry), headers={"Content-Type": CONTENT_TYPE_LATEST})

    return handle


@asynccontextmanager
async def serving(flag: str, address: Address | None, routes: Mapping[str, Handler]) -> AsyncIterator[None]:
    app = application(web.get(path, handler) for path, handler in routes.items())
    async with AsyncExitStack() as stack:
        if address:
            try:
                await stack.enter_async_context(listening(app, address, stop_seconds=0.5))
            except OSError as error:
                cause = str(error.strerror).partition(" (")[0].lower()  # The rest repeats the address.
                raise CannotListen(f"cannot listen on port {address.port}: {cause}; change {flag}") from None
        yield
