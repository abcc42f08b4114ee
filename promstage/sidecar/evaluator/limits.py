"""Runs one rule's query within the limits for a rule."""

import asyncio
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache, partial
from time import monotonic

from monitoring.common.models import Json
from monitoring.promql.cost import lookback_of
from monitoring.promql.parser import parse
from monitoring.promql.selectors import selector_text
from monitoring.promql.syntax import SourceError
from monitoring.promql.tree import Selector, walk
from promstage.sidecar.evaluator.errors import LimitError, RuleError
from promstage.sidecar.evaluator.store import Store
from promstage.store.memory import MemoryGuard, TooMuchMemoryError

_LOOKBACK_DELTA_SECONDS = 300
# A query that reads no further back than this is answered from the stores' own volumes.
_LOCAL_SECONDS = 86400
_RECHECK_SECONDS = 600
_GROWTH = 1.1
_MOST_REMEMBERED = 100_000


@dataclass(frozen=True)
class Limits:
    timeout: float
    results: int
    series: int
    samples: int
    namespace_share: float
    namespace_series: int


class LimitedQueries:
    """Thanos 0.42 has flags that limit series and samples, but they miss the batches in which its stores answer."""

    def __init__(self, store: Store, memory: MemoryGuard, limits: Limits) -> None:
        self._store, self._memory, self._limits = store, memory, limits
        self._counted: dict[str, int] = {}
        """For each query, the samples that it read when its series were last counted."""
        self._suspended: dict[str, tuple[float, str]] = {}

    async def run(self, expr: str, time: str, shards: set[int]) -> Json:
        """Returns the reply's `data`. A query that has read too much is not run again for ten minutes."""
        until, cause = self._suspended.pop(expr, (0, ""))
        if monotonic() < until:
            self._suspended[expr] = until, cause
            raise LimitError(cause)
        try:
            async with asyncio.timeout(self._limits.timeout):
                return await self._suspending(expr, time, shards)
        except TimeoutError:
            limit = f"{self._limits.timeout:g} s (evaluator.limits.timeout)"
            raise LimitError(f"it takes more than {limit}; make it read less") from None

    async def _suspending(self, expr: str, time: str, shards: set[int]) -> Json:
        try:
            return await self._memory.guarded(partial(self._ask, expr, time, shards))
        except (LimitError, TooMuchMemoryError) as error:
            self._suspended = {key: each for key, each in self._suspended.items() if monotonic() < each[0]}
            self._suspended[expr] = monotonic() + _RECHECK_SECONDS, str(error)
            self._counted.pop(expr, None)
            raise LimitError(str(error)) from None

    async def _ask(self, expr: str, time: str, shards: set[int]) -> Json:
        if not self._store.endpoints:  # Another store has its own limits.
            return await self._store.ask("query", {"query": expr, "time": time})
        selectors, lookback = _what_it_reads(expr)
        counted = self._counted.get(expr)
        if selectors and not counted:
            await self._check_series(selectors, lookback, time)
        form = {"query": expr, "time": time}
        data = await self._store.ask("query", form, needs_gateway=lookback > _LOCAL_SECONDS, shards=shards)
        samples = data.get("stats", {}).get("samples", {}).get("totalQueryableSamples", 0)
        if samples > self._limits.samples:
            limit = f"{self._limits.samples} (evaluator.limits.samples)"
            raise LimitError(f"it reads {samples} samples, more than {limit}; shorten its ranges, or record a part")
        # Listing the series costs as much as the query, and a query cannot have read more series than samples.
        if counted and selectors and samples > max(self._limits.series, counted * _GROWTH):
            await self._check_series(selectors, lookback, time)
            counted = None
        if not counted:
            if len(self._counted) > _MOST_REMEMBERED:
                self._counted.clear()
            self._counted[expr] = max(samples, 1)
        return data

    async def _check_series(self, selectors: tuple[str, ...], lookback: float, time: str) -> None:
        end = datetime.fromisoformat(time).timestamp()
        start = max(0, end - lookback - _LOOKBACK_DELTA_SECONDS)
        if await self._store.has_more_series(selectors, start, end, self._limits.series):
            limit = f"{self._limits.series} series (evaluator.limits.series)"
            raise LimitError(f"it selects more than {limit}; add matchers, or shorten its ranges")


@lru_cache(maxsize=_MOST_REMEMBERED)
def _what_it_reads(expr: str) -> tuple[tuple[str, ...], float]:
    """Its selectors, and how many seconds back they reach."""
    try:
        root = parse(expr).root
        selectors = {selector_text(node) for node in walk(root) if isinstance(node, Selector)}
        return tuple(selectors), lookback_of(root) / 1000
    except SourceError as error:  # Only a query that a template builds at run time has not been checked before.
        raise RuleError(error.located_in(expr)) from None
