"""Says when a program must restart to trust a new CA.

Thanos and Alertmanager's gossip read their own certificate for each connection, but the CAs only when they start.
"""

import random
import time
from contextlib import suppress
from pathlib import Path

GAP_SECONDS = 240
# The last replica must have restarted before the next step of a rotation, which comes an hour later.
_TURNS = 12
# Linux reports the start of a process up to a second too early.
_START_TIME_ERROR = 2


class CaRestart:
    """The replicas take turns, `gap` seconds apart. A Deployment's pods have no `replica`, and get a random turn."""

    def __init__(self, certificates: Path, replica: int | None, gap: float = GAP_SECONDS) -> None:
        self._file = certificates / "ca.crt"
        self._turn_delay = gap * (random.uniform(0, _TURNS - 1) if replica is None else replica % _TURNS)
        self._cas, self._delay = self._read(), self._turn_delay
        # The CAs may have changed while this process was down, and then the file is newer than the program.
        self._changed_at = self._file.stat().st_mtime - _START_TIME_ERROR

    def earliest_start(self) -> float:
        """A program that started before this Unix time must restart now."""
        with suppress(OSError):  # The kubelet is replacing the files.
            if (cas := self._read()) != self._cas:
                # With no CA in common the program reaches no peer any more, so it need not wait for its turn.
                self._delay = self._turn_delay if cas & self._cas else 0
                self._changed_at, self._cas = self._file.stat().st_mtime, cas
        return self._changed_at if time.time() >= self._changed_at + self._delay else 0

    def _read(self) -> set[bytes]:
        return {each.strip() for each in self._file.read_bytes().split(b"-----END CERTIFICATE-----")} - {b""}
