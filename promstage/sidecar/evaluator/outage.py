"""Whether rules may be evaluated now. Only the sidecar's own query decides, so no tenant's rule can stop them all."""

import asyncio
from time import monotonic

from promstage.sidecar.evaluator.errors import RuleError
from promstage.sidecar.evaluator.files import HEARTBEAT
from promstage.sidecar.evaluator.store import Store
from promstage.sidecar.log import LoopProblem
from promstage.web.relay import cause_of

_EVERY_SECONDS = 1
_TIMEOUT_SECONDS = 20
_LONGEST_CATCH_UP_SECONDS = 300


def catch_up_seconds(outage: float) -> float:
    """Collectors retry with a growing pause, and then send their oldest samples first."""
    return min(outage, 30 + outage / 4, _LONGEST_CATCH_UP_SECONDS)


class Outages:
    """After an outage the newest samples are still missing, and a rule that ran at once would resolve its alerts."""

    def __init__(self, store: Store, pod: str) -> None:
        """`pod` is this pod's name if Rule keeps its results itself, and otherwise empty."""
        self._store, self._pod = store, pod
        self.problem = LoopProblem()
        self.problem.text = "the store has not been asked yet"
        self.has_been_usable = asyncio.Event()
        self.latency = 0.0
        """The seconds that the last probe took, which any query would have waited."""
        self._down_since: float | None = None
        self._usable_at = 0.0

    @property
    def is_down(self) -> bool:
        return self._down_since is not None

    @property
    def is_usable(self) -> bool:
        return not self.problem.text

    async def run(self) -> None:
        while True:
            await self._probe()
            if self.is_usable:
                self.has_been_usable.set()
            await asyncio.sleep(_EVERY_SECONDS)

    async def _probe(self) -> None:
        start = monotonic()
        try:
            async with asyncio.timeout(_TIMEOUT_SECONDS):
                data = await self._store.ask("query", {"query": f'count({HEARTBEAT}{{pod="{self._pod}"}})'})
        except (RuleError, TimeoutError) as error:
            cause = cause_of(error) if isinstance(error, TimeoutError) else str(error)
            if self._down_since is None:
                self._down_since = start
            self.problem.set(f"cannot query the store: {cause[-300:]}")
            return
        now = monotonic()
        self.latency = now - start
        if self._down_since is not None:
            self._usable_at = max(self._usable_at, now + catch_up_seconds(now - self._down_since))
            self._down_since = None
        catching_up = "the store answers again, and rules wait for the collectors to deliver their backlog"
        if self._pod and not data["result"]:  # Query passes over a Rule whose storage was empty when it last looked.
            self.problem.set("the evaluator's Query does not see the evaluator's results yet")
        else:
            self.problem.set(catching_up if now < self._usable_at else None)
