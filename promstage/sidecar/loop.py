"""A step that repeats for ever in its own thread."""

import time
import traceback
from collections.abc import Callable
from threading import Event, Thread

from promstage.sidecar.log import log

TICK = 0.1
STUCK_SECONDS = 120


class Loop(Thread):
    """It waits for `pause` between two steps, but only for `TICK` while `is_busy`, and not at all after `wake`."""

    def __init__(
        self, step: Callable[[], object], pause: float = TICK, is_busy: Callable[[], bool] = lambda: False
    ) -> None:
        super().__init__(daemon=True)
        self._step, self._pause, self._is_busy = step, pause, is_busy
        self._last_step_at, self._woken = time.monotonic(), Event()

    def run(self) -> None:
        try:
            while True:
                self._woken.clear()
                self._step()
                self._last_step_at = time.monotonic()
                self._woken.wait(TICK if self._is_busy() else self._pause)
        except Exception:
            log("error", "a loop has died; /healthz now fails", traceback=traceback.format_exc())

    def wake(self) -> None:
        self._woken.set()

    def is_healthy(self) -> bool:
        return self.is_alive() and time.monotonic() - self._last_step_at < STUCK_SECONDS
