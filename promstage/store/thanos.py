"""Serves the probes and the metrics of a Thanos whose HTTP port is on loopback.

That port also has profiles, lists of blocks and rules, and statistics that name tenants. Those cannot be turned off.
"""

import asyncio
import re

import aiohttp
from aiohttp import web

from promstage.store.restart import CaRestart
from promstage.web.relay import NO_ANSWER, cause_of

_TIMEOUT_SECONDS = 10
_START_TIME = re.compile(rb"^process_start_time_seconds (\S+)$", re.MULTILINE)


class LoopbackThanos:
    """`restart` is None for a Thanos that reads no CA. `hidden` matches the lines of its metrics that are left out."""

    def __init__(
        self,
        session: aiohttp.ClientSession,
        url: str,
        restart: CaRestart | None,
        hidden: re.Pattern[bytes] | None = None,
    ) -> None:
        self._session, self._url, self._restart, self._hidden = session, url, restart, hidden
        self._started_at = 0.0

    def routes(self) -> list[web.RouteDef]:
        """The handlers at Thanos's own paths."""
        pages = {"/-/healthy": self.liveness, "/-/ready": self.readiness, "/metrics": self.metrics}
        return [web.get(path, handler) for path, handler in pages.items()]

    async def liveness(self, _: web.Request) -> web.Response:
        """It fails while Thanos has old CAs, so that the kubelet restarts the container."""
        page = await self._get("/-/healthy")
        if self._restart and await self._started_before(self._restart.earliest_start()):
            raise web.HTTPServiceUnavailable(text="Thanos must restart to trust a new CA\n")
        return _text(page)

    async def readiness(self, _: web.Request) -> web.Response:
        return _text(await self._get("/-/ready"))

    async def metrics(self, _: web.Request) -> web.Response:
        page = await self._get("/metrics")
        return _text(without_lines(page, self._hidden) if self._hidden else page)

    async def is_running(self) -> bool:
        try:
            async with asyncio.timeout(_TIMEOUT_SECONDS), self._session.get(f"{self._url}/-/healthy"):
                return True
        except NO_ANSWER:
            return False

    async def _started_before(self, time: float) -> bool:
        """The page of metrics is long, so it is read only while the last known start is too early."""
        if self._started_at < time and (found := _START_TIME.search(await self._get("/metrics"))):
            self._started_at = float(found[1])
        return self._started_at < time

    async def _get(self, path: str) -> bytes:
        url, headers = self._url + path, {"Accept-Encoding": "identity"}
        try:
            async with asyncio.timeout(_TIMEOUT_SECONDS), self._session.get(url, headers=headers) as reply:
                reply.raise_for_status()
                return await reply.read()
        except NO_ANSWER as error:
            raise web.HTTPServiceUnavailable(text=f"cannot read {path} of Thanos: {cause_of(error)}\n") from None


def without_lines(page: bytes, hidden: re.Pattern[bytes]) -> bytes:
    """Only a line feed ends a line of metrics: a label's value may hold a carriage return."""
    return b"\n".join(line for line in page.split(b"\n") if not hidden.search(line))


def _text(body: bytes) -> web.Response:
    return web.Response(body=body, content_type="text/plain")
