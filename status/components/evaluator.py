"""The rule evaluator. It has no condition of its own: the objects whose rules fail are told so themselves."""

import asyncio
from collections.abc import Coroutine, Mapping
from contextlib import suppress
from typing import Any

import aiohttp
import orjson
from loguru import logger

from cluster.observed import ObservedMonitor, patch_status, reference_to
from cluster.workloads.objects import Workload
from cluster.workloads.probe import NO_ANSWER, get_page, open_session
from cluster.workloads.watcher import WorkloadWatcher
from kube.client import Client
from kube.errors import ApiError
from kube.resources import Json
from monitoring.common.problems import quote
from monitoring.credentials.references import ALERTMANAGER
from monitoring.kinds.registry import KINDS
from monitoring.kinds.statuses import EVALUATED
from monitoring.outputs.rules.context import RULES
from monitoring.outputs.rules.output import EVALUATOR
from monitoring.settings.options import CollectorName
from status.components.base import Component, ComponentContext
from status.conditions import entry_of, status_with
from status.events import Events
from status.record import Record
from status.sections import Condition
from status.wording import counted, safe

_MAX_BYTES = 16 * 2**20
_NO_ANSWER = Condition(EVALUATED, "Unknown", "EvaluatorUnavailable", "the rule evaluator does not answer; see its pod")
_SUCCESS = Condition(EVALUATED, "True", "", "")


class Evaluator(Component):
    workload = Workload("Deployment", EVALUATOR)
    outputs = (RULES,)
    noun = "evaluator"
    when_missing = "no rule is evaluated; with a stock collector, set the chart's evaluator.enabled"

    def __init__(self, context: ComponentContext) -> None:
        if context.options.collector == CollectorName.GOOGLE:
            self.scaled = (Workload("StatefulSet", ALERTMANAGER), self.workload)
        else:
            self.sidecar, self.reports_loaded = "vmalert", True
        super().__init__(context)
        monitors = context.inputs.of_output[RULES].monitors
        self._results = EvaluationWriter(context.client, monitors, self.watcher, context.reporter.events)

    def loops(self) -> list[Coroutine[Any, Any, None]]:
        """Only the sidecar can tell which rules fail."""
        return [*super().loops(), *([self._results.run(self.context.poll_seconds)] if self.sidecar else [])]

    def follow(self, record: Record) -> None:
        super().follow(record)
        self._results.is_on = record.published is not None


class EvaluationWriter:
    """An error's text can change with every evaluation, so it is written again only when another rule fails."""

    def __init__(
        self, client: Client, monitors: Mapping[str, ObservedMonitor], evaluators: WorkloadWatcher, events: Events
    ) -> None:
        self.is_on = False
        self._client, self._monitors, self._evaluators, self._events = client, monitors, evaluators, events
        self._announced: dict[str, tuple[int, str]] = {}

    async def run(self, seconds: float) -> None:
        async with open_session() as session:
            while True:
                await asyncio.sleep(seconds)
                if self.is_on:
                    await self._report(await self._poll(session))

    async def _poll(self, session: aiohttp.ClientSession) -> dict[str, Condition] | None:
        """The condition of each object whose rules have run, or None when no evaluator answers."""
        for pod in (each for each in self._evaluators.pods if each.sidecar_url):
            with suppress(*NO_ANSWER, AttributeError):
                async with asyncio.timeout(15):
                    answer = orjson.loads(await get_page(session, f"{pod.sidecar_url}/rules", _MAX_BYTES))
                objects = answer["objects"] if answer["loaded"] == self._evaluators.config_hash else {}
                return {key: _condition(failures) for key, failures in objects.items()}
        return None

    async def _report(self, results: dict[str, Condition] | None) -> None:
        self._announced = {key: each for key, each in self._announced.items() if key in self._monitors}
        for key in list(self._monitors):
            observed = self._monitors.get(key)
            if not (self.is_on and observed):
                continue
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
            self._announced.pop(key, None)
        elif self._announced.get(key) != failure:
            self._announced[key] = failure
            self._events.warning(reference_to(observed.monitor), result.reason, result.message)

    async def _write(self, observed: ObservedMonitor, result: Condition | None) -> None:
        """With no `result`, the condition stays as it is. A rejected object loses it."""
        verdict, others = observed.verdict, observed.other_conditions
        old = next((each for each in others if each["type"] == EVALUATED), None)
        if not verdict or verdict.generation != observed.monitor.generation:
            return
        if verdict.status != "True":
            entries = []
        elif result is None or (result is _NO_ANSWER and not old) or (old and _says(old, result)):
            return
        else:
            entries = [
                entry_of(result, old.get("lastTransitionTime", "") if old and old["status"] == result.status else "")
            ]
        if entries or old:
            others = (*(each for each in others if each is not old), *entries)
            await patch_status(self._client, observed, status_with(verdict, observed.since, others))


def _condition(failures: list[Json]) -> Condition:
    if not failures:
        return _SUCCESS
    first = failures[0]
    others = f" (and {counted(len(failures) - 1, 'other')})" if len(failures) > 1 else ""
    message = f"{quote(first['rule'])} in the group {quote(first['group'])}{others} fails: {first['error']}"
    return Condition(EVALUATED, "False", "EvaluationFailed", safe(message))


def _subject(message: str) -> str:
    return message.partition(" fails: ")[0]


def _says(entry: Json, result: Condition) -> bool:
    return (entry["status"], _subject(entry.get("message", ""))) == (result.status, _subject(result.message))
