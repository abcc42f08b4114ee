"""Starts one pass after another, and notices one that is stuck."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable, Iterator
from time import monotonic
from typing import Any, TypeVar

from loguru import logger

from pipeline.trigger import Trigger

# Every request has a far shorter timeout, so an API server that is down or silent never holds a pass this long.
STUCK_SECONDS = 300
_SLICE_SECONDS = 0.02


T = TypeVar("T")


class PassLoop:
    def __init__(self, trigger: Trigger) -> None:
        self.trigger = trigger
        self._last_progress: float | None = None
        self._in_thread: asyncio.Future[Any] | None = None

    def stuck(self) -> str:
        """Why the process should be restarted, or empty."""
        is_stuck = self._last_progress is not None and monotonic() - self._last_progress > STUCK_SECONDS
        return f"a pass has made no progress for {STUCK_SECONDS} s" if is_stuck else ""

    async def run(self, one_pass: Callable[[str], Awaitable[float]]) -> None:
        """`one_pass` gets an id for the pass, and returns the longest wait before the next."""
        while True:
            self._last_progress, pass_id = monotonic(), secrets.token_hex(4)
            try:
                with logger.contextualize(**{"pass": pass_id}):
                    delay = await one_pass(pass_id)
            finally:
                self._last_progress = None
            await self.trigger.due(delay)

    async def in_slices(self, work: Iterator[None]) -> None:
        """Runs long work, and lets the lease and the probes run between its steps. Each slice counts as progress."""
        began = monotonic()
        for _ in work:
            if monotonic() - began > _SLICE_SECONDS:
                await asyncio.sleep(0)
                began = monotonic()
                self._last_progress = self._last_progress and began

    async def in_thread(self, work: Callable[[], T]) -> T:
        """Runs work that cannot be cut into steps, such as gzip. A thread goes on when its pass is cancelled."""
        future = asyncio.get_running_loop().run_in_executor(None, work)
        self._in_thread = future
        return await asyncio.shield(future)

    async def thread_ended(self) -> None:
        """Call this before changing what a cancelled pass's thread may still be reading."""
        if self._in_thread and not self._in_thread.done():
            await asyncio.wait([self._in_thread])
        self._in_thread = None
