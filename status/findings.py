"""Tells monitors what the collectors' sidecars report about their namespace: a pause, or a store's refusal."""

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from time import monotonic
from typing import NamedTuple

from loguru import logger

from cluster.observed import ObservedMonitor, reference_to
from cluster.workloads.probe import Finding
from cluster.workloads.watcher import WorkloadWatcher
from kube.client import Client
from kube.errors import ApiError
from monitoring.common.containers import grouped
from monitoring.common.problems import quote
from monitoring.common.text import inline
from monitoring.kinds.registry import KINDS
from monitoring.kinds.statuses import COLLECTED
from monitoring.outputs.rendered import Rendered
from monitoring.outputs.rendered_config import RenderedConfig
from monitoring.relabel.builders import verbatim
from monitoring.scrape.limits import how_to_raise
from status.conditions import other_condition, put_condition
from status.events import Events
from status.sections import Condition
from status.wording import safe

COLLECTION_FAILED, COLLECTION_RECOVERED = "CollectionFailed", "CollectionRecovered"
_LOOK_SECONDS = 3
# A finding stays for this long after its last report, so that a missed probe changes nothing.
_KEEP_SECONDS = 20
# A message has figures that keep changing, and an Event expires after an hour.
_REWRITE_SECONDS, _REPEAT_SECONDS = 60, 1800
_MOST_MONITORS = 200


class FindingSource:
    """The collectors of one output, and its monitors. `config` is None until it is published, and while paused."""

    def __init__(self, watcher: WorkloadWatcher, monitors: Mapping[str, ObservedMonitor]) -> None:
        self.watcher, self.monitors = watcher, monitors
        self.config: RenderedConfig | None = None

    def conditions(self) -> Iterator[tuple[str, Condition]]:
        """Each condition with the key of a monitor that it concerns."""
        found: dict[tuple[str, str, str], list[tuple[str, Finding]]] = {}
        for pod in self.watcher.pods:
            for each in self.watcher.probe_of(pod).findings:
                found.setdefault((each.namespace, each.job, each.reason), []).append((pod.node or pod.name, each))
        if not found or not self.config:
            return
        by_namespace = grouped(_texts_of_monitors(self.config), lambda each: each.monitor.namespace)
        for (namespace, job, _), reports in sorted(found.items()):
            condition = _condition(sorted(reports, key=lambda each: each[0]))
            keys = dict.fromkeys(each.monitor.key for each in _concerned(by_namespace, namespace, job))
            yield from ((key, condition) for key in list(keys)[:_MOST_MONITORS])


class _Told(NamedTuple):
    condition: Condition
    told_at: float
    seen_at: float


class FindingsWriter:
    def __init__(self, client: Client, sources: Sequence[FindingSource], events: Events) -> None:
        self._client, self._sources, self._events = client, sources, events
        self._told: dict[str, _Told] = {}

    async def run(self) -> None:
        """What an earlier leader has reported must be ended too."""
        try:
            while not self._is_ready:  # noqa: ASYNC110
                await asyncio.sleep(_LOOK_SECONDS)
            marked = {key for each in self._sources for key, one in each.monitors.items() if _is_marked(one)}
            earlier = marked | await self._events.lasting(COLLECTION_FAILED, COLLECTION_RECOVERED)
            self._told = dict.fromkeys(earlier, _Told(Condition(COLLECTED, "", "", ""), 0, monotonic()))
            while True:
                if self._is_ready:
                    await self._tell(monotonic())
                await asyncio.sleep(_LOOK_SECONDS)
        finally:
            for each in self._sources:
                each.config = None

    @property
    def _is_ready(self) -> bool:
        return bool(self._sources[0].config) and all(each.watcher.probed.is_set() for each in self._sources)

    async def _tell(self, now: float) -> None:
        found: dict[str, Condition] = {}
        for key, condition in (each for source in self._sources for each in source.conditions()):
            found.setdefault(key, condition)
        for key in found.keys() | self._told.keys():
            observed = next((each.monitors[key] for each in self._sources if key in each.monitors), None)
            try:
                if not observed:
                    self._told.pop(key, None)
                elif key in found:
                    await self._fail(observed, found[key], now)
                elif now - self._told[key].seen_at > _KEEP_SECONDS:
                    await self._recover(observed)
            except ApiError as error:
                logger.warning("cannot write the condition {} of {}: {}", COLLECTED, key, error)

    async def _fail(self, observed: ObservedMonitor, condition: Condition, now: float) -> None:
        key = observed.monitor.key
        told = self._told.get(key)
        wait = _REPEAT_SECONDS if told and told.condition == condition else _REWRITE_SECONDS
        if not told or told.condition.reason != condition.reason or now - told.told_at > wait:
            told = _Told(condition, now, now)
            self._events.warning(reference_to(observed.monitor), COLLECTION_FAILED, condition.message)
        self._told[key] = told._replace(seen_at=now)
        written = other_condition(observed, COLLECTED) or {}
        if KINDS[observed.monitor.kind].verdict == "condition" and written.get("message") != told.condition.message:
            await put_condition(self._client, observed, COLLECTED, told.condition)

    async def _recover(self, observed: ObservedMonitor) -> None:
        await put_condition(self._client, observed, COLLECTED, None)
        del self._told[observed.monitor.key]
        message = "no collector reports a pause, or samples that a store does not take"
        self._events.normal(reference_to(observed.monitor), COLLECTION_RECOVERED, message)


def _is_marked(observed: ObservedMonitor) -> bool:
    return other_condition(observed, COLLECTED) is not None


def _texts_of_monitors(config: RenderedConfig) -> Iterator[Rendered]:
    """The text for a Service counts as one of the monitor that selects it."""
    for each in config.accepted():
        selector = each.monitor.selected_by
        yield Rendered(config.cache.rendered[selector].monitor, each.text) if selector else each


def _concerned(by_namespace: Mapping[str, list[Rendered]], namespace: str, job: str) -> list[Rendered]:
    """The monitors that set this `job` label, or else all of the namespace. Never those of another tenant."""
    own = by_namespace.get(namespace, []) if namespace else []
    if not job:
        return own
    rule = f'"replacement":{inline(verbatim(job))}}}'.encode()
    monitors = (each for group in by_namespace.values() for each in group)
    shared = (each for each in monitors if each.monitor.trusted or not each.monitor.namespace)
    return [each for each in own if rule in each.text] or [each for each in shared if rule in each.text] or own


def _condition(reports: Sequence[tuple[str, Finding]]) -> Condition:
    """`reports` has one finding, as each collector makes it."""
    (node, first), nodes = reports[0], len({node for node, _ in reports})
    where = f"{node} and {nodes - 1} more" if nodes > 1 else node
    if first.reason in ("OverBudget", "CollectorFull", "OutOfMemory"):
        return Condition(COLLECTED, "False", "ScrapesPaused", safe(_pause_message(first, where)))
    job = f" with job={quote(first.job)}" if first.job else ""
    what = f"samples of {first.namespace or 'no namespace'}{job} from {where}"
    if first.reason == "SamplesHeld":
        message = f"{what} wait, because the store of export {first.export} takes others and fails on these"
    else:
        message = f"the store of export {first.export} has refused up to {sum(one.count for _, one in reports)} {what}"
    return Condition(COLLECTED, "False", first.reason, safe(f"{message}; it answers {first.answer}: {first.words}"))


def _pause_message(finding: Finding, where: str) -> str:
    paused = f"the jobs of {finding.namespace} are paused on {where}, and will be tried again"
    if finding.reason == "OutOfMemory":
        return (
            f"{paused}: the collector ran out of memory with few series, and this namespace is the likeliest cause, "
            "as its jobs or pods changed last; look for many large pages, or very long labels"
        )
    if finding.reason == "OverBudget":
        cause, fix = f"past its budget of {finding.budget}", how_to_raise("maxSeries", finding.namespace)
    else:
        cause = "the most in a collector that is near its memory limit"
        fix = "an administrator can raise the collectors' memory limit"
    return (
        f"{paused}: it had {finding.count} series there, counting those that have just gone away, which is {cause}; "
        f"drop the labels whose values keep changing (promstage top shows them), or {fix}"
    )
