"""Gives the store one address, as Prometheus has: it passes writes to Thanos Receive, and the rest to Thanos Query."""

import asyncio
import signal
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping
from contextlib import AsyncExitStack, suppress

import aiohttp
from aiohttp import web
from prometheus_client import Counter
from prometheus_client.aiohttp import make_aiohttp_handler

# No other header passes, because some would make Receive use another tenant, or keep only one copy.
_WRITE_HEADERS = ("Content-Encoding", "Content-Length", "Content-Type")
_QUERY_HEADERS = ("Accept", "Accept-Encoding", "Content-Type", "Origin", "X-Forwarded-Prefix")
_CONNECTION_HEADERS = {"connection", "keep-alive", "transfer-encoding"}
_NO_ANSWER = (aiohttp.ClientError, TimeoutError)
_MAX_QUERY_BYTES = 10 * 2**20
_QUERY_ATTEMPTS = 3
_DRAIN_SECONDS = 2

_REQUESTS = Counter("promstage_store_requests", "Requests to the store, by their answer.", ["kind", "code"])


class Proxy:
    def __init__(self, session: aiohttp.ClientSession, options: Namespace) -> None:
        self._session = session
        self._write_url, self._query_url, self._receives = options.write_url, options.query_url, options.receive

    async def write(self, request: web.Request) -> web.StreamResponse:
        # Receive would take such a request for an empty one of version 1, and answer 200.
        if "io.prometheus.write.v2" in request.headers.get("Content-Type", ""):
            return web.Response(status=415, text="the store takes only version 1 of remote write\n")
        headers = _pick(request.headers, _WRITE_HEADERS)
        try:
            async with self._session.post(self._write_url, data=request.content, headers=headers) as reply:
                return web.Response(status=reply.status, body=await reply.read(), content_type="text/plain")
        except _NO_ANSWER as error:
            return web.Response(status=503, text=f"Thanos Receive does not answer: {error}\n")

    async def query(self, request: web.Request) -> web.StreamResponse:
        try:
            async with await self._ask_query(request) as reply:
                # Query sets this header when one of its endpoints has failed.
                is_partial = reply.status == 200 and reply.headers.get("Cache-Control") == "no-store"
                if is_partial and (missing := await self._too_many_missing()):
                    return _unavailable(f"samples would be missing: Thanos Query cannot reach {', '.join(missing)}")
                return await _relay(request, reply)
        except _NO_ANSWER as error:
            return _unavailable(f"Thanos Query does not answer: {error}")

    async def _ask_query(self, request: web.Request) -> aiohttp.ClientResponse:
        """A Service still leads to a pod for a moment after it has stopped, so a failed connection is tried again."""
        url, body = self._query_url + request.rel_url.raw_path_qs, await request.read()
        headers = _pick(request.headers, _QUERY_HEADERS)

        async def ask() -> aiohttp.ClientResponse:
            return await self._session.request(request.method, url, data=body, headers=headers, allow_redirects=False)

        for _ in range(_QUERY_ATTEMPTS - 1):
            with suppress(aiohttp.ClientConnectionError):
                return await ask()
            await asyncio.sleep(0.5)
        return await ask()

    async def _too_many_missing(self) -> list[str]:
        """The replicas of Receive that Query cannot reach, unless the others have every sample.

        With several replicas, at least two have each sample, so one may be missing.
        """
        url = f"{self._query_url}/api/v1/query?query=promstage_store_probe"
        async with self._session.get(url, raise_for_status=True) as reply:
            warnings = " ".join((await reply.json()).get("warnings", []))
        missing = [address for address in self._receives if address in warnings]
        may_be_missing = 1 if len(self._receives) > 1 else 0
        return missing if len(missing) > may_be_missing else []


def _pick(headers: Mapping[str, str], names: tuple[str, ...]) -> dict[str, str]:
    return {name: headers[name] for name in names if name in headers}


def _unavailable(message: str) -> web.Response:
    return web.json_response({"status": "error", "errorType": "unavailable", "error": message}, status=503)


async def _relay(request: web.Request, reply: aiohttp.ClientResponse) -> web.StreamResponse:
    headers = [(name, value) for name, value in reply.headers.items() if name.lower() not in _CONNECTION_HEADERS]
    response = web.StreamResponse(status=reply.status, headers=headers)
    await response.prepare(request)
    try:
        async for chunk in reply.content.iter_any():
            await response.write(chunk)
    except _NO_ANSWER:
        if request.transport:
            request.transport.abort()  # The caller must not take a part of the answer for the whole.
    return response


async def _count(request: web.Request, response: web.StreamResponse) -> None:
    _REQUESTS.labels("write" if request.path == "/api/v1/write" else "query", response.status).inc()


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
    api, status = web.Application(client_max_size=_MAX_QUERY_BYTES), web.Application()
    api.add_routes([web.post("/api/v1/write", proxy.write), web.route("*", "/{path:.*}", proxy.query)])
    api.on_response_prepare.append(_count)
    status.add_routes([web.get("/healthz", _healthy), web.get("/metrics", make_aiohttp_handler())])
    async with session, AsyncExitStack() as stack:
        await _listen(stack, api, options.listen)
        await _listen(stack, status, options.status_listen)
        await stopping.wait()
        await asyncio.sleep(_DRAIN_SECONDS)  # Requests arrive until every node has taken the pod out of the Service.


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--listen", required=True, help="The address for writes and queries, as HOST:PORT.")
    parser.add_argument("--status-listen", required=True, help="The address for /healthz and /metrics.")
    parser.add_argument("--write-url", required=True, help="The whole URL to which writes go.")
    parser.add_argument("--query-url", required=True, help="The URL of Thanos Query.")
    parser.add_argument("--receive", action="append", required=True, help="Query's address for a replica of Receive.")
    asyncio.run(serve(parser.parse_args()))


if __name__ == "__main__":
    main()
