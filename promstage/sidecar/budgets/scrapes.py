"""Counts the series in the OpenTelemetry Collector, from what it sends about each scrape.

It keeps a target's series only until the next scrape, so the series that have gone away cost it nothing.
"""

from collections import Counter
from math import isfinite
from time import monotonic

from promstage.sidecar.budgets.wal import TARGET_WEIGHT
from promstage.sidecar.spool.protocols import Protocol

_FORGOTTEN_SECONDS = 330


class ScrapedSeries:
    def __init__(self) -> None:
        self._targets: dict[int, tuple[str, int, float]] = {}
        self._protocol: Protocol | None = None

    def observe(self, protocol: Protocol, body: memoryview) -> None:
        if protocol is not self._protocol:
            if self._targets:  # With exports of both protocols, each scrape arrives twice.
                return
            self._protocol = protocol
        for item in protocol.items(protocol.unpack(body)):
            if (size := protocol.scrape_size(item)) is not None:
                weight = max(int(size), 0) + TARGET_WEIGHT if isfinite(size) else 0
                target = hash(bytes(protocol.identity(item)))
                self._targets[target] = protocol.source(item).namespace, weight, monotonic()

    def count(self) -> Counter[str]:
        counts, now = Counter[str](), monotonic()
        for target, (namespace, weight, seen_at) in self._targets.copy().items():
            if now - seen_at > _FORGOTTEN_SECONDS:
                del self._targets[target]
            else:
                counts[namespace] += weight
        return counts
