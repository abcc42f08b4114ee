"""When the next pass is due. A pass never learns what woke it."""

import asyncio
from contextlib import suppress

PASSES_PER_SECOND = 4
BURST = 3


class Trigger:
    """The first few triggers run at once. After that, those that arrive between two passes become one."""

    def __init__(self) -> None:
        self._fired = asyncio.Event()
        self._timer: asyncio.TimerHandle | None = None
        self._busy_until = float("-inf")

    def fire(self, *_: object) -> None:
        self._fired.set()

    def fire_within(self, seconds: float) -> None:
        self._timer = self._timer or asyncio.get_running_loop().call_later(seconds, self.fire)

    async def due(self, within: float) -> None:
        """Returns when a pass may start, after a trigger or after `within` seconds."""
        await is_set_within(self._fired, within)
        wait = self._busy_until - (BURST - 1) / PASSES_PER_SECOND - asyncio.get_running_loop().time()
        if wait > 0:
            await asyncio.sleep(wait)

    def begin_pass(self) -> None:
        """Call this just before the snapshot, which covers every trigger so far."""
        self._fired.clear()
        if self._timer:
            self._timer.cancel()
            self._timer = None
        self._busy_until = max(self._busy_until, asyncio.get_running_loop().time()) + 1 / PASSES_PER_SECOND


async def is_set_within(event: asyncio.Event, seconds: float) -> bool:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
    return event.is_set()
