"""Keeps results for a short time."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable
from typing import Generic, TypeVar

T = TypeVar("T")
_MOST_ENTRIES = 10_000


class Cache(Generic[T]):
    """`seconds` says how long to keep a result. Callers that want the same one at once share one computation.

    A failure is not kept.
    """

    def __init__(self, seconds: Callable[[T], float]) -> None:
        self._seconds = seconds
        self._entries: dict[Hashable, asyncio.Future[T]] = {}

    async def get(self, key: Hashable, compute: Callable[[], Awaitable[T]]) -> T:
        if key not in self._entries:
            if len(self._entries) >= _MOST_ENTRIES:
                del self._entries[next(iter(self._entries))]
            self._entries[key] = asyncio.ensure_future(compute())
            self._entries[key].add_done_callback(lambda done: self._expire(key, done))
        return await asyncio.shield(self._entries[key])

    def _expire(self, key: Hashable, done: asyncio.Future[T]) -> None:
        if done.cancelled() or done.exception():
            self._entries.pop(key, None)
        else:
            asyncio.get_running_loop().call_later(self._seconds(done.result()), self._entries.pop, key, None)
