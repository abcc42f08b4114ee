"""The built-in store: Thanos Receive, the proxy, the store gateway and the compactor."""

from collections.abc import Mapping, Sequence
from typing import ClassVar, NamedTuple

import aiohttp
from prometheus_client.parser import text_string_to_metric_families

from cluster.workloads.objects import ObservedPod, Workload
from cluster.workloads.probe import Probe, get_page
from cluster.workloads.watcher import PodCounts
from status.components.base import Component, ComponentContext
from status.components.gateway import Gateway
from status.components.health import Health, probed_health
from status.sections import Section

_MAX_BYTES = 4 * 2**20


class Task(NamedTuple):
    """Work that a pod repeats. `failures` and `successes` name counters, and `error` says what a failure means."""

    failures: str
    successes: str
    error: str
    counts_failures_too: bool = False
    """Whether the counter `successes` also counts the attempts that fail."""


class _Tally(NamedTuple):
    failures: float = 0
    successes: float = 0
    is_failing: bool = False

    def followed_by(self, failures: float, successes: float) -> "_Tally":
        """A task is failing from the time that it fails without a success in between, until its next success."""
        if failures < self.failures or successes < self.successes:  # The container has restarted.
            return _Tally().followed_by(failures, successes)
        is_failing = successes == self.successes and (self.is_failing or failures > self.failures)
        return _Tally(failures, successes, is_failing)


class _StorePart(Component):
    condition = "StoreReady"
    when_missing = "the built-in store does not work; run helm upgrade to create it again"
    tasks: ClassVar[tuple[Task, ...]] = ()
    flags: ClassVar[Mapping[str, str]] = {}
    """Gauges that are 1 while something is wrong, each with what that means."""
    reason = "StoreFailing"

    def __init__(self, context: ComponentContext) -> None:
        super().__init__(context)
        self._tallies: dict[str, dict[Task, _Tally]] = {}

    async def probe(self, session: aiohttp.ClientSession, pod: ObservedPod) -> Probe:
        names = [*self.flags, *(name for task in self.tasks for name in (task.failures, task.successes))]
        values = _sums((await get_page(session, f"{pod.api_url}/metrics", _MAX_BYTES)).decode(), names)
        self._tallies = {each.uid: self._tallies.get(each.uid, {}) for each in (*self.watcher.pods, pod)}
        tallies = self._tallies[pod.uid]
        for task in self.tasks:
            failures = values[task.failures]
            successes = values[task.successes] - (failures if task.counts_failures_too else 0)
            tallies[task] = tallies.get(task, _Tally()).followed_by(failures, successes)
        errors = [error for name, error in self.flags.items() if values[name]]
        errors += [task.error for task in self.tasks if tallies[task].is_failing]
        return Probe(True, error="; ".join(errors))

    def pod_health(self, ready: Health, counts: PodCounts) -> Health:
        running = Health("True", "StoreRunning", "the store's pods are ready, and it answers queries")
        return probed_health(self.watcher, self.noun, counts, self.reason) or running


class Receive(_StorePart):
    workload = Workload("StatefulSet", "promstage-receive", port="metrics", extra="promstage-receive-extra")
    noun = "Receive pod"
    reason = "ReceiveFailing"
    tasks = (
        Task(
            "prometheus_tsdb_wal_writes_failed_total",
            "prometheus_tsdb_head_samples_appended_total",
            "it cannot write to its volume; check that the volume has room, and see store.retention.size",
        ),
        Task(
            "thanos_shipper_dir_sync_failures_total",
            "thanos_shipper_dir_syncs_total",
            "uploads to object storage fail, and its volume fills until they work; its log has the cause",
        ),
    )
    _proxy: Component
    _store_gateway: Component

    def sections(self, components: Sequence[Component]) -> list[Section]:
        self._proxy = next(each for each in components if isinstance(each, Proxy))
        self._store_gateway = next(each for each in components if isinstance(each, StoreGateway))
        return []

    def health(self, counts: PodCounts) -> Health:
        """The gateway's queries notice when another workload is missing, so only the proxy's own absence is left."""
        if self._proxy.absence and not self._proxy.watcher.workload_watch.error:
            return Health("False", "DeploymentMissing", self._proxy.absence)
        health = super().health(counts)
        if counts.ready < counts.desired and not self._store_gateway.absence:
            cause = "a starting one first uploads its blocks, so check that it reaches object storage"
            return health._replace(message=f"{health.message}; {cause}")
        return health


class StoreGateway(_StorePart):
    workload = Workload("Deployment", "promstage-store-gateway", port="metrics")
    noun = "store gateway"
    reason = "StoreGatewayFailing"
    tasks = (
        Task(
            "thanos_blocks_meta_sync_failures_total",
            "thanos_blocks_meta_syncs_total",
            "it cannot read object storage; its log has the cause",
            counts_failures_too=True,
        ),
    )


class Compactor(_StorePart):
    workload = Workload("StatefulSet", "promstage-compactor", port="metrics")
    noun = "compactor"
    reason = "CompactorFailing"
    flags: ClassVar[Mapping[str, str]] = {
        "thanos_compact_halted": "it has halted, so no block is merged or deleted; correct what its log says, "
        "and delete the pod"
    }
    tasks = (
        Task(
            "thanos_compact_retries_total",
            "thanos_compact_iterations_total",
            "its work on object storage fails; its log has the cause",
        ),
    )


class Proxy(_StorePart):
    workload = Workload("Deployment", "promstage-store", port="metrics")
    noun = "proxy pod"
    _gateway: Gateway

    def sections(self, components: Sequence[Component]) -> list[Section]:
        self._gateway = next(each for each in components if isinstance(each, Gateway))
        return []

    def pod_health(self, ready: Health, counts: PodCounts) -> Health:
        health = super().pod_health(ready, counts)
        return (health.status == "True" and self._gateway.query_health()) or health


def _sums(page: str, names: Sequence[str]) -> dict[str, float]:
    """The sum of each metric's series. Only their lines are parsed, because the parser is slow."""
    sums = dict.fromkeys(names, 0.0)
    lines = [line for line in page.splitlines() if line.startswith(tuple(names))]
    for family in text_string_to_metric_families("\n".join(lines)):
        for sample in family.samples:
            if sample.name in sums:
                sums[sample.name] += sample.value
    return sums


STORE: list[type[Component]] = [Receive, StoreGateway, Compactor, Proxy]
