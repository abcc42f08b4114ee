"""Cancels a query before it takes a pod's own Thanos Query past its memory limit. Thanos has no such limit."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from time import monotonic
from typing import TypeVar

import aiohttp

from monitoring.common.problems import format_bytes
from promstage.web.relay import NO_ANSWER

T = TypeVar("T")
_HEAP = re.compile(rb"^go_memstats_heap_alloc_bytes (\S+)$", re.MULTILINE)
_CHECK_SECONDS = 0.1
# The chart has Go collect garbage at half of the limit, so a heap above this part of it is in use.
_FULL_AT = 0.6


class TooMuchMemoryError(Exception):
    pass


class MemoryGuard:
    """`limit` is the container's, in bytes. With 0, nothing is cancelled."""

    def __init__(self, session: aiohttp.ClientSession, query_url: str, limit: int) -> None:
        self._session, self._url, self._most = session, f"{query_url}/metrics", int(limit * _FULL_AT)
        self._running: dict[asyncio.Timeout, float] = {}
        self._one_suspect = asyncio.Lock()

    async def guarded(self, query: Callable[[], Awaitable[T]]) -> T:
        """All slow queries are cancelled together. Each then runs again in turn, which shows the one at fault."""
        with suppress(TimeoutError):
            return await self.until_full(query)
        async with self._one_suspect:
            while await self._is_full():  # noqa: ASYNC110
                await asyncio.sleep(_CHECK_SECONDS)
            with suppress(TimeoutError):
                return await self.until_full(query)
        raise TooMuchMemoryError(f"it needs more than {format_bytes(self._most)} of memory; make it read fewer series")

    async def run(self) -> None:
        while True:
            await asyncio.sleep(_CHECK_SECONDS)
            slow = [each for each, start in self._running.items() if monotonic() - start > _CHECK_SECONDS]
            if slow and self._most and await self._is_full():
                for timeout in (each for each in slow if each in self._running and not each.expired()):
                    timeout.reschedule(0)

    async def until_full(self, query: Callable[[], Awaitable[T]]) -> T:
        """Raises `TimeoutError` if it is cancelled for the memory."""
        async with asyncio.timeout(None) as timeout:
            self._running[timeout] = monotonic()
            try:
                return await query()
            finally:
                del self._running[timeout]

    async def _is_full(self) -> bool:
        try:
            async with self._session.get(self._url, headers={"Accept-Encoding": "identity"}) as reply:
                heap = _HEAP.search(await reply.read())
        except NO_ANSWER:
            return False
        return heap is not None and float(heap[1]) > self._most
