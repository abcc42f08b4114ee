"""A rate limiter that serves namespaces round-robin, so that a namespace with many requests delays only itself."""

import asyncio
from collections import deque


class FairQueue:
    def __init__(self, per_second: float) -> None:
        self._gap = 1 / per_second
        self._waiting: dict[str, deque[asyncio.Future[None]]] = {}
        self._timer: asyncio.TimerHandle | None = None

    async def turn(self, namespace: str) -> None:
        future = asyncio.get_running_loop().create_future()
        self._waiting.setdefault(namespace, deque()).append(future)
        if not self._timer:
            self.next_turn()
        await future

    def next_turn(self) -> None:
        """Gives the next turn now, if anybody waits."""
        if self._timer:
            self._timer.cancel()
            self._timer = None
        while self._waiting and not self._timer:
            namespace = next(iter(self._waiting))
            queue = self._waiting.pop(namespace)
            future = queue.popleft()
            if queue:
                self._waiting[namespace] = queue
            if not future.cancelled():
                future.set_result(None)
                self._timer = asyncio.get_running_loop().call_later(self._gap, self.next_turn)
