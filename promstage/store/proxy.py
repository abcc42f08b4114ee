"""The store's one address for writes, which it passes to Thanos Receive."""

import asyncio
import signal
from argparse import ArgumentParser, Namespace
from contextlib import AsyncExitStack

import aiohttp
from aiohttp import web
from prometheus_client import Counter
from prometheus_client.aiohttp import make_aiohttp_handler

from promstage.web.relay import NO_ANSWER, pick

# No other header passes, because some would make Receive use another tenant, or keep only one copy.
_WRITE_HEADERS = ("Content-Encoding", "Content-Length", "Content-Type")
_DRAIN_SECONDS = 2

_REQUESTS = Counter("promstage_store_requests", "Requests to the store, by their answer.", ["kind", "code"])


class Proxy:
    def __init__(self, session: aiohttp.ClientSession, options: Namespace) -> None:
        self._session = session
        self._write_url = options.write_url

    async def write(self, request: web.Request) -> web.StreamResponse:
        # Receive would take such a request for an empty one of version 1, and answer 200.
        if "io.prometheus.write.v2" in request.headers.get("Content-Type", ""):
            return web.Response(status=415, text="the store takes only version 1 of remote write\n")
        headers = pick(request.headers, _WRITE_HEADERS)
        try:
            async with self._session.post(self._write_url, data=request.content, headers=headers) as reply:
                return web.Response(status=reply.status, body=await reply.read(), content_type="text/plain")
        except NO_ANSWER as error:
            return web.Response(status=503, text=f"Thanos Receive does not answer: {error}\n")


async def _count(request: web.Request, response: web.StreamResponse) -> None:
    _REQUESTS.labels("write", response.status).inc()


async def _healthy(_: web.Request) -> web.Response:
    return web.Response(text="ok\n")


async def _listen(stack: AsyncExitStack, app: web.Application, address: str) -> None:
    runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=10, auto_decompress=False)
    await runner.setup()
    stack.push_async_callback(runner.cleanup)
    host, _, port = address.rpartition(":")
    await web.TCPSite(runner, host or None, int(port)).start()


async def serve(options: Namespace) -> None:
    stopping = asyncio.Event()
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stopping.set)
    session = aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0),
        timeout=aiohttp.ClientTimeout(sock_connect=2),
        auto_decompress=False,
        skip_auto_headers=["Accept-Encoding", "Content-Type"],
    )
    proxy = Proxy(session, options)
    api, status = web.Application(), web.Application()
    api.add_routes([web.post("/api/v1/write", proxy.write)])
    api.on_response_prepare.append(_count)
    status.add_routes([web.get("/healthz", _healthy), web.get("/metrics", make_aiohttp_handler())])
    async with session, AsyncExitStack() as stack:
        await _listen(stack, api, options.listen)
        await _listen(stack, status, options.status_listen)
        await stopping.wait()
        await asyncio.sleep(_DRAIN_SECONDS)  # Requests arrive until every node has taken the pod out of the Service.


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--listen", required=True, help="The address for writes, as HOST:PORT.")
    parser.add_argument("--status-listen", required=True, help="The address for /healthz and /metrics.")
    parser.add_argument("--write-url", required=True, help="The whole URL to which writes go.")
    asyncio.run(serve(parser.parse_args()))


if __name__ == "__main__":
    main()
