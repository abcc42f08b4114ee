"""Runs a tenant's query within the limits on its size.

Thanos cannot be cancelled while it writes a result as JSON, or copies one under `@` to every step. The size of a query
must therefore be known before Thanos gets that far.
"""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import NamedTuple
from weakref import WeakValueDictionary

import aiohttp
from aiohttp import web

from promstage.gateway.cache import Cache
from promstage.gateway.call import Call
from promstage.gateway.errors import Refusal
from promstage.gateway.store import Deliver, Store

# Listing series costs as much as a query, so queries whose times differ by less than this share one list.
_COUNT_SECONDS = 300
# A query with more than this part of the limit on points is large.
_LARGE = 20
Send = Callable[[], Awaitable[aiohttp.ClientResponse]]


class Reading(NamedTuple):
    """A query reads its `selectors` from `start` to `end`, and makes up to `points` points of each series."""

    selectors: frozenset[str]
    start: float
    end: float
    points: int
    may_start_unchecked: bool


class LimitedQueries:
    """A query may select `series` series, and make `points` points. A namespace runs one large query at a time."""

    def __init__(self, store: Store, series: int, points: int) -> None:
        self._store, self._series, self._points = store, series, points
        self._has_more = Cache[bool](lambda has_more: 60 if has_more else _COUNT_SECONDS)
        self._turns = WeakValueDictionary[str, asyncio.Lock]()

    async def run(self, call: Call, reading: Reading, send: Send, deliver: Deliver) -> web.StreamResponse:
        """Most queries are small, so one starts while its series are counted, and is cancelled if it is not."""
        sending = asyncio.ensure_future(send()) if reading.may_start_unchecked else None
        try:
            if not await self._exceeds(reading, self._most_series(reading, self._points // _LARGE)):
                return await self._store.answer(call.request, await (sending or send()), deliver)
        finally:
            if sending:
                sending.cancel()
                sending.add_done_callback(_close)
        await self._refuse_too_large(reading)
        return await self._in_turn(call, send, deliver)

    async def _in_turn(self, call: Call, send: Send, deliver: Deliver) -> web.StreamResponse:
        """The turn lasts until Thanos has finished, even if the caller has left."""
        turn = self._turns.setdefault(call.namespace, asyncio.Lock())
        await turn.acquire()
        sending = asyncio.ensure_future(send())
        try:
            return await self._store.answer(call.request, await asyncio.shield(sending), deliver)
        finally:
            sending.add_done_callback(_close)
            sending.add_done_callback(lambda _: turn.release())

    async def _refuse_too_large(self, reading: Reading) -> None:
        limit = self._most_series(reading, self._points)
        if not await self._exceeds(reading, limit):
            return
        cause = f"query: it selects more than {limit:,} series"
        if limit == self._series:
            raise Refusal(422, f"{cause} (gateway.limits.series); add matchers")
        cause += f", which at {reading.points:,} points each is over {self._points:,} points (gateway.limits.points)"
        raise Refusal(422, f"{cause}; add matchers, or use a longer step or a shorter range")

    def _most_series(self, reading: Reading, points: int) -> int:
        return max(1, min(self._series, points // reading.points))

    async def _exceeds(self, reading: Reading, limit: int) -> bool:
        selectors, start, end, *_ = reading
        ask = partial(self._store.has_more_series, selectors, max(start, 0), max(end, 0), limit)
        key = hash(selectors), limit, start // _COUNT_SECONDS, end // _COUNT_SECONDS
        return bool(selectors) and await self._has_more.get(key, ask)


def _close(sending: asyncio.Future[aiohttp.ClientResponse]) -> None:
    if not (sending.cancelled() or sending.exception()):
        sending.result().release()
