"""Tells each rule object whether its rules can be evaluated."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from operator import attrgetter

import aiohttp
import orjson
from loguru import logger

from cluster.observed import ObservedMonitor, reference_to
from cluster.workloads.objects import ObservedPod
from cluster.workloads.probe import NO_ANSWER, get_page, open_session
from cluster.workloads.watcher import WorkloadWatcher
from kube.client import Client
from kube.errors import ApiError
from kube.resources import Json
from monitoring.common.containers import grouped
from monitoring.common.problems import quote
from monitoring.common.shards import shard_of
from monitoring.kinds.registry import KINDS
from monitoring.kinds.statuses import EVALUATED
from status.conditions import other_condition, put_condition
from status.events import Events
from status.sections import Condition
from status.wording import counted, safe

_FAILED, _RECOVERED = "EvaluationFailed", "EvaluationRecovered"
_MAX_BYTES = 16 * 2**20
_NO_ANSWER = Condition(
    EVALUATED,
    "Unknown",
    "EvaluatorUnavailable",
    "the rule evaluator or its store does not answer; run promstage status",
)
_SUCCESS = Condition(EVALUATED, "True", "", "")
_Results = dict[str, Condition]
"""The condition of each object whose rules have run."""


class EvaluationWriter:
    """An error's text can change with every evaluation, so it is written again only when another rule fails."""

    def __init__(
        self, client: Client, monitors: Mapping[str, ObservedMonitor], evaluators: WorkloadWatcher, events: Events
    ) -> None:
        self.is_on = False
        self._client, self._monitors, self._evaluators, self._events = client, monitors, evaluators, events
        self._announced: dict[str, tuple[int, str]] = {}

    async def run(self, seconds: float) -> None:
        while not self.is_on:  # noqa: ASYNC110
            await asyncio.sleep(seconds)
        await self._recall_failures()
        async with open_session(self._evaluators.tls) as session:
            while True:
                if self.is_on:
                    await self._report(await self._poll(session))
                await asyncio.sleep(seconds)

    async def _recall_failures(self) -> None:
        """An earlier leader's Event of a failure needs an Event that ends it too."""
        self._announced = dict.fromkeys(await self._events.lasting(_FAILED, _RECOVERED), (0, ""))

    async def _poll(self, session: aiohttp.ClientSession) -> list[_Results | None]:
        """The results of each shard, or None for one of which no evaluator answers."""
        pods = sorted((each for each in self._evaluators.pods if each.sidecar_url), key=attrgetter("name"))
        by_shard, total = (
            grouped(pods, lambda each: each.shard.number),
            max((each.shard.total for each in pods), default=1),
        )
        return [await self._ask_any(session, by_shard.get(number, [])) for number in range(total)]

    async def _ask_any(self, session: aiohttp.ClientSession, pods: list[ObservedPod]) -> _Results | None:
        for pod in pods:
            with suppress(*NO_ANSWER, AttributeError):
                async with asyncio.timeout(15):
                    answer = orjson.loads(await get_page(session, f"{pod.sidecar_url}/rules", _MAX_BYTES))
                objects = answer["objects"] if answer["loaded"] == self._evaluators.config_hash else {}
                return {key: _condition(failures) for key, failures in objects.items()}
        return None

    async def _report(self, of_shards: list[_Results | None]) -> None:
        self._announced = {key: each for key, each in self._announced.items() if key in self._monitors}
        for key in list(self._monitors):
            observed = self._monitors.get(key)
            if not (self.is_on and observed):
                continue
            results = of_shards[shard_of(observed.monitor.namespace, len(of_shards))]
            result = results.get(key) if results else None
            if result:
                self._announce(observed, result)
            if KINDS[observed.monitor.kind].verdict != "condition":
                continue
            try:
                await self._write(observed, _NO_ANSWER if results is None else result)
            except ApiError as error:
                logger.warning("cannot write the condition {} of {}: {}", EVALUATED, key, error)

    def _announce(self, observed: ObservedMonitor, result: Condition) -> None:
        key, failure = observed.monitor.key, (observed.monitor.generation, _subject(result.message))
        if result.status == "True":
            if self._announced.pop(key, None):
                self._events.normal(
                    reference_to(observed.monitor), _RECOVERED, "every rule runs without an error again"
                )
        elif self._announced.get(key) != failure:
            self._announced[key] = failure
            self._events.warning(reference_to(observed.monitor), result.reason, result.message)

    async def _write(self, observed: ObservedMonitor, result: Condition | None) -> None:
        """With no `result`, the condition stays as it is. A rejected object loses it."""
        old = other_condition(observed, EVALUATED)
        if observed.verdict and observed.verdict.status != "True":
            await put_condition(self._client, observed, EVALUATED, None)
        elif result and not (_says(old, result) if old else result is _NO_ANSWER):
            await put_condition(self._client, observed, EVALUATED, result)


def _condition(failures: list[Json]) -> Condition:
    if not failures:
        return _SUCCESS
    first = failures[0]
    others = f" (and {counted(len(failures) - 1, 'other')})" if len(failures) > 1 else ""
    message = f"{quote(first['rule'])} in the group {quote(first['group'])}{others} fails: {first['error']}"
    return Condition(EVALUATED, "False", _FAILED, safe(message))


def _subject(message: str) -> str:
    return message.partition(" fails: ")[0]


def _says(entry: Json, result: Condition) -> bool:
    return (entry["status"], _subject(entry.get("message", ""))) == (result.status, _subject(result.message))
