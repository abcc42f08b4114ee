"""Keeps one caller from using up what all of them share."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Callable, Hashable
from contextlib import asynccontextmanager
from time import monotonic, thread_time
from typing import TypeVar

from promstage.gateway.errors import Refusal

T = TypeVar("T")
_CPU_SHARE = 0.2
_CPU_BURST_SECONDS = 2


class Slots:
    """For each key, `running` callers proceed, and `waiting` more wait their turn for up to `seconds`.

    Any other caller is refused with the message `refusal`.
    """

    def __init__(self, running: int, waiting: int, seconds: float, refusal: str) -> None:
        self._running, self._most, self._seconds, self._refusal = running, running + waiting, seconds, refusal
        self._semaphores: dict[Hashable, asyncio.Semaphore] = {}
        self._callers: Counter[Hashable] = Counter()

    @asynccontextmanager
    async def hold(self, key: Hashable) -> AsyncIterator[None]:
        if self._callers[key] >= self._most:
            raise Refusal(429, self._refusal)
        semaphore = self._semaphores.setdefault(key, asyncio.Semaphore(self._running))
        self._callers[key] += 1
        try:
            await self._acquire(semaphore)
            try:
                yield
            finally:
                semaphore.release()
        finally:
            self._callers[key] -= 1
            if not self._callers[key]:
                del self._callers[key], self._semaphores[key]

    async def _acquire(self, semaphore: asyncio.Semaphore) -> None:
        try:
            async with asyncio.timeout(self._seconds if semaphore.locked() else None):
                await semaphore.acquire()
        except TimeoutError:
            raise Refusal(429, self._refusal) from None


class CpuShares:
    """The gateway has one thread. A namespace whose requests take more than a fifth of it waits before the next."""

    def __init__(self) -> None:
        self._paid_until: dict[str, float] = {}

    async def run(self, namespace: str, work: Callable[[], T]) -> T:
        while (wait := self._paid_until.get(namespace, 0) - monotonic()) > 0:  # noqa: ASYNC110
            await asyncio.sleep(wait)
        start = thread_time()
        try:
            return work()
        finally:
            paid_until = max(self._paid_until.get(namespace, 0), monotonic() - _CPU_BURST_SECONDS)
            self._paid_until[namespace] = paid_until + (thread_time() - start) / _CPU_SHARE
