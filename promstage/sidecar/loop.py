"""A step that repeats for ever in its own thread."""

import time
import traceback
from collections.abc import Callable
from threading import Thread

from promstage.sidecar.log import log

TICK = 0.1
STUCK_SECONDS = 120


class Loop(Thread):
    def __init__(self, step: Callable[[], object], pause: float = TICK) -> None:
        super().__init__(daemon=True)
        self._step, self._pause = step, pause
        self._last_step_at = time.monotonic()

    def run(self) -> None:
        try:
            while True:
                self._step()
                self._last_step_at = time.monotonic()
                time.sleep(self._pause)
        except Exception:
            log("error", "a loop has died; /healthz now fails", traceback=traceback.format_exc())

    def is_healthy(self) -> bool:
        return self.is_alive() and time.monotonic() - self._last_step_at < STUCK_SECONDS
