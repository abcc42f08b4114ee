"""Finds the tenant that exhausts a collector's memory without many series: with many large pages, or long labels.

Prometheus does not show whose scrapes hold its memory. So the tenant whose jobs or pods changed last is tried first. If
the memory runs out again while it is paused, it was not the cause, and the next one is tried.
"""

from collections.abc import Iterable, Mapping
from math import inf

_CLEARED_SECONDS = 3600


class Suspects:
    def __init__(self) -> None:
        self._versions: dict[str, tuple[int, float]] = {}
        self._cleared_at: dict[str, float] = {}

    def follow(self, versions: Mapping[str, int], now: float) -> None:
        """`versions` has a number for each namespace, which changes with its jobs and its pods."""
        known = self._versions
        self._versions = {
            name: known[name] if name in known and known[name][0] == version else (version, now)
            for name, version in versions.items()
        }

    def count_as_changed(self, name: str, now: float) -> None:
        if name in self._versions:
            self._versions[name] = self._versions[name][0], now

    def choose(self, candidates: Iterable[str], cleared: Iterable[str], now: float) -> str | None:
        """Among those that changed at the same time, the earlier candidate comes first."""
        self._cleared_at = {name: at for name, at in self._cleared_at.items() if now - at < _CLEARED_SECONDS}
        self._cleared_at |= dict.fromkeys(cleared, now)

        def suspicion(name: str) -> tuple[float, float]:
            return -self._cleared_at.get(name, -inf), self._versions.get(name, (0, -inf))[1]

        return max(candidates, key=suspicion, default=None)
