"""Counts the series of targets: from a collector that answers queries, the targets' own pages, or the store."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import zip_longest
from operator import itemgetter

import orjson

from cluster.workloads.probe import open_session
from kube.concurrently import for_each
from monitoring.common.containers import grouped
from monitoring.common.models import Json
from monitoring.common.text import inline
from monitoring.node.meta_labels import NAMESPACE, Labels
from monitoring.scrape.targets import Target
from promstage.cli.installation import collector_api
from promstage.cli.installation.gateway import Gateway, GatewayError
from promstage.cli.installation.installation import Installation, scrape_outputs
from promstage.cli.installation.metrics_page import UnreadablePage, read_page
from promstage.cli.installation.reader import Reader
from promstage.cli.top.costs import TargetGroup
from status.targets.poll import targets_url

MAX_PAGES = 1000
_AT_ONCE = 8
_KEPT_SAMPLES = "scrape_samples_post_metric_relabeling"
# Two endpoints of a monitor that differ only in their path write this series in turn.
_MOST_KEPT_SAMPLES = f"max_over_time({_KEPT_SAMPLES}[1m]) or {_KEPT_SAMPLES}"
# Prometheus adds these to every target. No rule can drop them.
_ADDED_BY_PROMETHEUS = ("up", "scrape_duration_seconds", "scrape_samples_scraped", _KEPT_SAMPLES, "scrape_series_added")


@dataclass
class Measurement:
    """It fills in `groups`. With `keeps_series`, it also keeps the labels of the series of a few targets of each."""

    reader: Reader
    groups: list[TargetGroup]
    pages_per_job: int
    keeps_series: bool

    def __post_init__(self) -> None:
        self._by_job: dict[str, dict[str, TargetGroup]] = {}
        for group in self.groups:
            self._by_job.setdefault(group.job.name, {})[group.namespace] = group
        self._unreadable: list[tuple[TargetGroup, str]] = []

    async def ask_urls(self, urls: Sequence[str]) -> None:
        async with open_session() as session:
            for url in urls:
                try:
                    await self._ask(collector_api.at_url(session, url))
                except collector_api.FAILED_CALL as error:
                    self.reader.note(f"the counts of {url}: {collector_api.cause_of(error)}")

    async def ask_collectors(self, installation: Installation) -> None:
        """The chart's Prometheus is an agent, and answers no query. So all are asked only if the first answers."""
        namespace = installation.options.operator_namespace
        proxy = collector_api.PodProxy(self.reader, namespace)
        for output in scrape_outputs(installation.options):
            pods = await collector_api.collector_pods(self.reader.quiet(), namespace, output) or []
            ready = (pod for pod in pods if pod.ready and pod.api_url)
            fetches = [proxy.fetch(pod, targets_url(pod)) for pod in ready]
            if fetches and await self._try(fetches[0]):
                await for_each(fetches[1:], self._try_and_note, _AT_ONCE)

    async def ask_store(self, gateway: Gateway) -> None:
        """For the groups that are still uncounted, such as the API server, whose pages the caller cannot read."""

        async def fetch(path: str) -> bytes:
            return orjson.dumps(await gateway.get(path))

        uncounted = [each for each in self.groups if not each.counts]
        if uncounted:
            with suppress(GatewayError):
                await replace(self, groups=uncounted)._ask(fetch, _MOST_KEPT_SAMPLES)

    async def read_pages(self) -> None:
        """Read pages for the groups that no collector has counted. Every group gets one before any gets a second."""
        groups = sorted((each for each in self.groups if not each.counts), key=lambda each: -each.size)
        choices = ([(group, target) for target in _spread(group.targets, self.pages_per_job)] for group in groups)
        reads = [each for one_round in zip_longest(*choices) for each in one_round if each]
        if len(reads) > MAX_PAGES:
            self.reader.note(f"{len(reads) - MAX_PAGES} pages: at most {MAX_PAGES} are read; narrow it with -n")
        await for_each(reads[:MAX_PAGES], self._read_page, _AT_ONCE)

    def note_unreadable_pages(self) -> None:
        """Call it last, since the store may have counted their targets."""
        for group, cause in self._unreadable:
            if len(group.counts) < group.size:
                self.reader.note(cause)

    async def _read_page(self, read: tuple[TargetGroup, Target]) -> None:
        group, target = read
        try:
            page = await read_page(self.reader, group.job, target)
        except UnreadablePage as error:
            self._unreadable.append((group, f"a page of {group.monitor}: {error}"))
            return
        if 0 < group.job.fields.get("sample_limit", 0) < len(page.series):
            self.reader.note(f"what {group.monitor} stores: a page is over its limit on samples, so that scrape fails")
        group.counts.append(len(page.series))
        if self.keeps_series:
            group.series.append([_own_labels(each, target.labels) for each in page.series])

    async def _try(self, fetch: collector_api.Fetch) -> bool:
        try:
            await self._ask(fetch)
        except collector_api.FAILED_CALL:
            return False
        return True

    async def _try_and_note(self, fetch: collector_api.Fetch) -> None:
        if not await self._try(fetch):
            self.reader.note("the counts of some collectors: they do not answer")

    async def _ask(self, fetch: collector_api.Fetch, counted: str = _KEPT_SAMPLES) -> None:
        kept = grouped(await collector_api.query(fetch, counted), lambda each: each[0].get("instance"))
        targets = orjson.loads(await fetch("/api/v1/targets?state=active"))["data"]["activeTargets"]
        seen = set[frozenset[tuple[str, str]]]()
        for target in sorted(targets, key=itemgetter("scrapePool")):
            labels, group = target["labels"], self._group_of(target)
            # The store's series also have the external labels.
            counts = [count for own, count in kept.get(labels.get("instance"), ()) if labels.items() <= own.items()]
            if group is None or not counts:
                continue
            has_own_series = target["health"] == "up" and frozenset(labels.items()) not in seen
            seen.add(frozenset(labels.items()))
            group.counts.append(int(counts[0]) * has_own_series)
            if self.keeps_series and has_own_series and len(group.series) < self.pages_per_job:
                group.series.append(await _series_of(fetch, labels))

    def _group_of(self, target: Json) -> TargetGroup | None:
        groups = self._by_job.get(target["scrapePool"], {})
        namespace = target["discoveredLabels"].get(NAMESPACE) or target["labels"].get("namespace", "")
        if len(groups) == 1 and not (namespace and any(each.targets for each in groups.values())):
            return next(iter(groups.values()))
        return groups.get(namespace) or groups.get("")


async def _series_of(fetch: collector_api.Fetch, target: Labels) -> list[Labels]:
    matchers = ",".join(f"{name}={inline(value)}" for name, value in target.items() if name in ("job", "instance"))
    found = (labels for labels, _ in await collector_api.query(fetch, f"{{{matchers}}}"))
    own = (each for each in found if each.get("metrics_path") == target.get("metrics_path"))
    return [_own_labels(each, target) for each in own if each.get("__name__") not in _ADDED_BY_PROMETHEUS]


def _own_labels(series: Labels, target: Labels) -> Labels:
    return {name: value for name, value in series.items() if target.get(name) != value}


def _spread(targets: list[Target], count: int) -> list[Target]:
    """Choose evenly spaced targets, since neighbours by name tend to belong to one workload."""
    count = min(count, len(targets))
    return [targets[index * len(targets) // count] for index in range(count)]
