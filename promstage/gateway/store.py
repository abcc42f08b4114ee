"""Thanos Query on this pod's loopback. An answer that would lack samples becomes an error."""

from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping
from functools import partial
from time import monotonic
from typing import TypeVar
from urllib.parse import urlencode

import aiohttp
from aiohttp import web
from yarl import URL

from promstage.gateway.errors import Refusal
from promstage.store.memory import MemoryGuard, TooMuchMemoryError
from promstage.store.series import is_truncated, series_form
from promstage.web.relay import NO_ANSWER, cause_of, pick, relay

T = TypeVar("T")
Deliver = Callable[[web.Request, aiohttp.ClientResponse], Awaitable[web.StreamResponse]]
# No other header passes, because some choose a tenant of Thanos, and one holds the caller's token.
_HEADERS = ("Accept", "Accept-Encoding", "Content-Type", "Origin", "X-Forwarded-Prefix")
_FORM = {"Content-Type": "application/x-www-form-urlencoded"}
_ONLY_BY_GET = ("label/", "status/")
# Query takes longer than this to restart.
_READY_SECONDS = 0.5


class Store:
    """`receives` has Query's address for each replica of Receive."""

    def __init__(self, session: aiohttp.ClientSession, url: str, receives: Collection[str], memory: int) -> None:
        self._session, self.url, self._receives = session, url, receives
        self.memory = MemoryGuard(session, url, memory)
        self._ready_until = 0.0

    async def pass_on(self, request: web.Request, body: bytes = b"") -> web.StreamResponse:
        """Sends the request as it came."""
        url = URL(self.url + request.rel_url.raw_path_qs, encoded=True)
        return await self.answer(request, await self._send(request.method, url, body, pick(request.headers, _HEADERS)))

    async def ask(self, request: web.Request, api: str, form: Mapping[str, str]) -> web.StreamResponse:
        """Sends only `form`."""
        return await self.answer(request, await self.send(request, api, form))

    async def send(self, request: web.Request, api: str, form: Mapping[str, str]) -> aiohttp.ClientResponse:
        """It returns when Query has done its work, and starts to send the result."""
        url, encoded = f"{self.url}/api/v1/{api}", urlencode(list(form.items()))
        headers = pick(request.headers, ("Accept-Encoding",))
        if api.startswith(_ONLY_BY_GET):
            return await self._send("GET", URL(f"{url}?{encoded}", encoded=True), b"", headers)
        return await self._send("POST", URL(url, encoded=True), encoded.encode(), headers | _FORM)

    async def answer(
        self, request: web.Request, reply: aiohttp.ClientResponse, deliver: Deliver = relay
    ) -> web.StreamResponse:
        async with reply:
            # Query sets this header when one of its endpoints has failed.
            if reply.status == 200 and reply.headers.get("Cache-Control") == "no-store":
                await self._guarded(self._require_enough_replicas)
            try:  # Query holds the whole answer in its memory until the caller has read it.
                return await self.memory.until_full(partial(deliver, request, reply))
            except TimeoutError:
                raise Refusal(503, "Thanos Query is short of memory; try again") from None

    async def has_more_series(self, selectors: Iterable[str], start: float, end: float, limit: int) -> bool:
        async def ask() -> bool:
            form = series_form(selectors, start, end, limit)
            async with self._session.post(f"{self.url}/api/v1/series", data=form, headers=_FORM) as reply:
                return await is_truncated(reply)

        return await self._guarded(ask)

    async def _send(self, method: str, url: URL, body: bytes, headers: dict[str, str]) -> aiohttp.ClientResponse:
        send = partial(self._session.request, method, url, data=body or None, headers=headers, allow_redirects=False)
        return await self._guarded(send)

    async def _guarded(self, ask: Callable[[], Awaitable[T]]) -> T:
        try:
            await self._require_ready()
            return await self.memory.guarded(ask)
        except TooMuchMemoryError as error:
            raise Refusal(422, f"query: {error}") from None
        except NO_ANSWER as error:
            self._ready_until = 0
            raise Refusal(503, f"Thanos Query does not answer: {cause_of(error)}") from None

    async def _require_ready(self) -> None:
        """A Query that has just started knows no store yet, and answers with no results and no warning."""
        if (now := monotonic()) > self._ready_until:
            async with self._session.get(f"{self.url}/-/ready") as reply:
                await reply.read()
            if not reply.ok:
                raise Refusal(503, "Thanos Query is starting; try again")
            self._ready_until = now + _READY_SECONDS

    async def _require_enough_replicas(self) -> None:
        """With several replicas, at least two have each sample, so one may be missing."""
        url = f"{self.url}/api/v1/query?query=promstage_store_probe"
        async with self._session.get(url, raise_for_status=True) as reply:
            warnings = " ".join((await reply.json()).get("warnings", []))
        missing = [address for address in self._receives if address in warnings]
        if len(missing) > (1 if len(self._receives) > 1 else 0):
            raise Refusal(503, f"samples would be missing: Thanos Query cannot reach {', '.join(missing)}")
