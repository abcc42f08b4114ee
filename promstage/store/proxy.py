"""The store's one address for writes, which it passes to Thanos Receive. A sender needs a certificate."""

import asyncio
import signal
from argparse import ArgumentParser, Namespace
from contextlib import AsyncExitStack
from pathlib import Path

import aiohttp
from aiohttp import web
from prometheus_client import Counter
from prometheus_client.aiohttp import make_aiohttp_handler

from kube.mutual_tls import Identity
from promstage.sidecar.options import address
from promstage.sidecar.tls import PodCertificate
from promstage.store.restart import GAP_SECONDS, CaRestart
from promstage.store.sidecar import healthy
from promstage.store.thanos import LoopbackThanos
from promstage.web.listening import application, listening, only_for
from promstage.web.relay import NO_ANSWER, pick

_SENDERS = (Identity.COLLECTOR, Identity.EVALUATOR, Identity.GATEWAY)
# No other header passes, because some would make Receive use another tenant, or keep only one copy.
_WRITE_HEADERS = ("Content-Encoding", "Content-Length", "Content-Type")
_DRAIN_SECONDS = 2

_REQUESTS = Counter("promstage_store_requests", "Requests to the store, by their answer.", ["kind", "code"])


class Proxy:
    def __init__(self, session: aiohttp.ClientSession, write_url: str) -> None:
        self._session, self._write_url = session, write_url

    async def write(self, request: web.Request) -> web.Response:
        response = await self._pass(request)
        _REQUESTS.labels("write", response.status).inc()
        return response

    async def _pass(self, request: web.Request) -> web.Response:
        # Receive would take such a request for an empty one of version 1, and answer 200.
        if "io.prometheus.write.v2" in request.headers.get("Content-Type", ""):
            return web.Response(status=415, text="the store takes only version 1 of remote write\n")
        headers = pick(request.headers, _WRITE_HEADERS)
        try:
            async with self._session.post(self._write_url, data=request.content, headers=headers) as reply:
                return web.Response(status=reply.status, body=await reply.read(), content_type="text/plain")
        except NO_ANSWER as error:
            return web.Response(status=503, text=f"Thanos Receive does not answer: {error}\n")


async def _serve(options: Namespace) -> None:
    stopping, certificate = asyncio.Event(), PodCertificate(options.tls)
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stopping.set)
    session = aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0, ssl=certificate.client(Identity.STORE)),
        timeout=aiohttp.ClientTimeout(sock_connect=2),
        auto_decompress=False,
        skip_auto_headers=["Accept-Encoding", "Content-Type"],
    )
    writes = application([web.post("/api/v1/write", Proxy(session, options.write_url).write)], only_for(*_SENDERS))
    status = application([web.get("/healthz", healthy), web.get("/metrics", make_aiohttp_handler())])
    async with session, AsyncExitStack() as servers:
        # A sender of plain HTTP gets no answer and retries. Go's servers answer it with 400, and it drops its samples.
        await servers.enter_async_context(listening(writes, options.listen, certificate.server()))
        if options.router_url:
            router = LoopbackThanos(session, options.router_url, CaRestart(options.tls, None, options.restart_gap))
            await servers.enter_async_context(listening(application(router.routes()), options.router_listen))
        await servers.enter_async_context(listening(status, options.status_listen))
        await stopping.wait()
        await asyncio.sleep(_DRAIN_SECONDS)  # Requests arrive until every node has taken the pod out of the Service.


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--listen", type=address, required=True, help="The address for writes, as HOST:PORT.")
    add("--status-listen", type=address, required=True, help="The address for /healthz and /metrics.")
    add("--write-url", required=True, help="The whole URL to which writes go.")
    add("--tls", type=Path, required=True, help="The folder of this pod's certificate.")
    add("--router-url", help="The URL of the HTTP port of this pod's Thanos router, if it has one.")
    add("--router-listen", type=address, help="The address for the router's probes and metrics.")
    add("--restart-gap", type=float, default=GAP_SECONDS, help="Seconds between the turns to restart for a new CA.")
    asyncio.run(_serve(parser.parse_args()))


if __name__ == "__main__":
    main()
