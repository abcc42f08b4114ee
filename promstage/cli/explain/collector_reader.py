"""Asks collectors what they have loaded and how their scrapes go, and counts the samples of a few targets."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

import orjson

from cluster.workloads.objects import ObservedPod
from cluster.workloads.probe import Probe, open_session
from kube.concurrently import for_each
from kube.resources import Json
from monitoring.common.containers import grouped
from monitoring.common.text import inline
from monitoring.outputs.cluster.output import CLUSTER
from monitoring.outputs.formats.registry import COLLECTORS
from monitoring.outputs.nodes.settings import NODES
from monitoring.scrape.targets import ScrapeJob, Target
from promstage.cli.explain.links import TargetHealth
from promstage.cli.explain.observations import CollectorState, CollectorStates, SampleCounts, TargetKey
from promstage.cli.installation import collector_api
from promstage.cli.installation.installation import Installation
from promstage.cli.installation.metrics_page import UnreadablePage, has_credentials, read_page
from promstage.cli.installation.parsed_config import PROMETHEUS_KEY, BadConfig, read_config
from promstage.cli.installation.reader import Reader
from status.targets.poll import targets_url

_MOST_ASKED = 32
_MOST_COUNTED = 10
_COUNTED_PER_JOB = 2
_AT_ONCE = 8


@dataclass
class CollectorReader:
    """`samples` fills as collectors and pages are read."""

    reader: Reader
    installation: Installation
    targets: list[Target]
    samples: dict[TargetKey, SampleCounts] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._proxy = collector_api.PodProxy(self.reader, self.installation.options.operator_namespace)

    async def ask_urls(self, urls: Sequence[str]) -> CollectorStates:
        states = []
        async with open_session() as session:
            for url in urls:
                try:
                    states.append(
                        await self._with_targets(CollectorState(url), collector_api.at_url(session, url), self.targets)
                    )
                except collector_api.FAILED_CALL as error:
                    states.append(CollectorState(url, down=f"does not answer: {collector_api.cause_of(error)}"))
        return CollectorStates(states)

    async def ask_daemonset(self) -> CollectorStates | None:
        reader, config = self.reader, self.installation.config
        namespace, operator = self.installation.options.operator_namespace, self.installation.operator
        if config and not config.scrapes_by_node:
            reader.note("the collectors: the target allocator hands each target to any of them")
            return None
        pods = await collector_api.collector_pods(reader, namespace, NODES)
        if pods is None:
            return None
        if not pods and operator.is_running is not False and operator.status.get("collectors", {}).get("ready"):
            reader.note("the collectors: the operator's are outside a DaemonSet; pass --collector-url to ask them")
            return None
        nodes = {target.candidate.node for target in self.targets}
        pods = sorted((pod for pod in pods if pod.node in nodes), key=lambda pod: pod.node)
        states = {pod.name: CollectorState(pod.name, pod.node, "" if pod.ready else "is not ready") for pod in pods}
        ready = [pod for pod in pods if pod.ready]
        if len(ready) > _MOST_ASKED:
            skipped = f"{len(ready) - _MOST_ASKED} of {len(ready)} collectors"
            reader.note(f"{skipped}: not asked; explain one pod to ask its own")

        async def ask(pod: ObservedPod) -> None:
            states[pod.name] = await self._ask_pod(pod)

        await for_each(ready[:_MOST_ASKED], ask, _AT_ONCE)
        return CollectorStates(list(states.values()), namespace)

    async def ask_cluster_collector(self) -> CollectorStates | None:
        namespace = self.installation.options.operator_namespace
        pods = await collector_api.collector_pods(self.reader, namespace, CLUSTER)
        if pods is None:
            return None
        # Its sidecar's status is not read, since the hash that it reports is that of another ConfigMap.
        ready = [await self._ask_pod(pod, asks_sidecar=False) for pod in pods if pod.ready]
        down = [CollectorState(pod.name, down="is not ready") for pod in pods if not pod.ready]
        return CollectorStates([*ready, *down], namespace)

    async def read_pages(self, jobs: dict[str, ScrapeJob], targets: list[Target]) -> None:
        """A Prometheus in agent mode does not tell how many samples it keeps, so a few pages are read here."""

        async def read(target: Target) -> None:
            job = jobs[target.job]
            try:
                page = await read_page(self.reader, job, target)
            except UnreadablePage as error:
                if error.status == 404 and not has_credentials(job):
                    self.samples[target.key] = SampleCounts(is_not_found=True)
                elif any(rule.action == "keep" for rule in job.metric_rules):
                    self.reader.note(f"how many samples of {target.candidate} the metric rules keep: {error}")
                return
            names = {name for labels in page.series for name in labels if name.startswith("exported_")}
            renamed = frozenset(name.removeprefix("exported_") for name in names)
            self.samples[target.key] = SampleCounts(page.scraped, len(page.series), renamed)

        counted_jobs = {job for job, _, _ in self.samples}
        await for_each(_a_few([each for each in targets if each.job not in counted_jobs]), read, _AT_ONCE)

    async def _ask_pod(self, pod: ObservedPod, *, asks_sidecar: bool = True) -> CollectorState:
        state = CollectorState(pod.name, pod.node)
        local = [target for target in self.targets if target.candidate.node == pod.node]
        try:
            if pod.sidecar_url and asks_sidecar:
                state = await self._with_status(state, self._proxy.fetch(pod, pod.sidecar_url))
        except collector_api.FAILED_CALL as error:
            self._note_failure(pod, error)
        try:
            if pod.api_url:
                return await self._with_targets(state, self._proxy.fetch(pod, targets_url(pod)), local)
            self.reader.note("the scrapes: these collectors have no port prom-metrics that lists their targets")
        except collector_api.FAILED_CALL as error:
            self._note_failure(pod, error)
        return state

    def _note_failure(self, pod: ObservedPod, error: Exception) -> None:
        if right := self._proxy.lacking_right(error):
            self.reader.note(f"the collectors' answers: {right}")
        else:
            self.reader.note(f"the answers of {pod.name}: {collector_api.cause_of(error)}")

    async def _with_status(self, state: CollectorState, fetch: collector_api.Fetch) -> CollectorState:
        answer, config = Probe.of(orjson.loads(await fetch("/status"))), self.installation.config
        held = answer.loaded if COLLECTORS[self.installation.options.collector].reports_loaded else answer.written
        state = replace(state, pods_error=answer.pods_error, unfiltered=answer.unfiltered)
        if config and held == config.hash:
            return replace(state, has_config=True)
        if answer.error:
            return replace(state, behind=f"cannot load it: {answer.error}", refused_config=True)
        return replace(state, behind=f"has config {held[:12] or 'none'}, not {config.hash[:12]}") if config else state

    async def _with_targets(
        self, state: CollectorState, fetch: collector_api.Fetch, wanted: list[Target]
    ) -> CollectorState:
        """The collector's config may be large, and so is read only to account for a missing target."""
        reply = orjson.loads(await fetch("/api/v1/targets?state=active"))
        active = dict(map(_read_target, reply["data"]["activeTargets"]))
        if not state.has_config and any(target.key not in active for target in wanted):
            with suppress(*collector_api.FAILED_CALL, BadConfig):
                text = orjson.loads(await fetch("/api/v1/status/config"))["data"]["yaml"]
                state = replace(state, loaded=read_config({PROMETHEUS_KEY: text.encode()}).without_removed_jobs())
        with suppress(*collector_api.FAILED_CALL):
            for target in _a_few([each for each in wanted if active.get(each.key, TargetHealth()).state == "up"]):
                await self._query_counts(fetch, target)
        return replace(state, targets=active)

    async def _query_counts(self, fetch: collector_api.Fetch, target: Target) -> None:
        matchers = ",".join(f"{name}={inline(value)}" for name, value in target.labels.items())
        found = await collector_api.query(
            fetch, f'{{__name__=~"scrape_samples_(scraped|post_metric_relabeling)",{matchers}}}'
        )
        counts = {labels["__name__"]: int(value) for labels, value in found if len(labels) == len(target.labels) + 1}
        if len(counts) == 2:
            has_renamed = await collector_api.query(fetch, f'count({{exported_namespace!="",{matchers}}})')
            scraped, kept = counts["scrape_samples_scraped"], counts["scrape_samples_post_metric_relabeling"]
            self.samples[target.key] = SampleCounts(scraped, kept, frozenset(["namespace"] if has_renamed else []))


def _a_few(targets: list[Target]) -> list[Target]:
    by_job = grouped(targets, lambda each: each.job)
    return [target for of_job in by_job.values() for target in of_job[:_COUNTED_PER_JOB]][:_MOST_COUNTED]


def _read_target(target: Json) -> tuple[TargetKey, TargetHealth]:
    key = (str(target["scrapePool"]), str(target["scrapeUrl"]), str(target["labels"].get("instance")))
    return key, TargetHealth(str(target["health"]), str(target["lastError"]))
