"""Which pods a workload has, and what each of them reports."""

import asyncio
import ssl
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from time import monotonic
from typing import NamedTuple

import aiohttp
import orjson

from cluster.workloads.objects import (
    SHARD_LABEL,
    ObservedPod,
    ObservedWorkload,
    Workload,
    last_words,
    place_of,
    sidecar_flags,
)
from cluster.workloads.probe import NO_ANSWER, ExportReport, Probe, export_reports, open_session
from kube.client import Client
from kube.concurrently import for_each
from kube.resources import PODS, WORKLOADS, Json
from kube.watch import Watch
from monitoring.common.shards import Shard
from pipeline.trigger import is_set_within

_ALL_EVERY_SECONDS = 15
_PROBE_SECONDS = 3
_AT_ONCE = 16
_NOT_ASKED = Probe(False)


class _LastWords(NamedTuple):
    place: str
    reports: tuple[ExportReport, ...]
    heard_at: float

    @property
    def is_recent(self) -> bool:
        """A standby hears them too, and reports them if it soon leads."""
        return monotonic() - self.heard_at < 60


class PodCounts(NamedTuple):
    """`loaded` is None when the pods cannot tell which config they have loaded."""

    desired: int
    ready: int
    loaded: int | None = None

    def known(self) -> dict[str, int]:
        return {name: count for name, count in self._asdict().items() if count is not None}


class WorkloadWatcher:
    """`on_check` is called when the daemonset check would change, and `on_health` when any count might.

    `reports_loaded` says whether a sidecar can tell which config is loaded, and not only which one it has written.
    `tls` is for the pods' ports that need the operator's certificate.
    With `urls`, programs outside the cluster take the place of the workload's pods.
    """

    def __init__(
        self,
        client: Client,
        namespace: str,
        workload: Workload,
        probe: Callable[[aiohttp.ClientSession, ObservedPod], Awaitable[Probe]],
        *,
        tls: ssl.SSLContext | None,
        reports_loaded: bool,
        urls: Sequence[str],
        on_check: Callable[..., None],
        on_health: Callable[[], None],
    ) -> None:
        changed = self._workload_changed
        kind = client, WORKLOADS[workload.kind], ObservedWorkload.of
        watch = partial(Watch[ObservedWorkload], *kind, namespace=namespace, on_change=changed, on_sync=changed)
        self.workload_watches = [watch(name=name) for name in filter(None, (workload.name, workload.extra))]
        if workload.has_shards:
            self.workload_watches.append(watch(label_selector=f"{_pod_selector(workload)},{SHARD_LABEL}"))
        self.workload_watch = self.workload_watches[0]
        self.pod_watch = Watch(
            client,
            PODS,
            self._observe_pod,
            namespace=namespace,
            label_selector=_pod_selector(workload),
            on_change=self._pod_changed,
            on_sync=self._wake,
        )
        self.outside = [ObservedPod(url, url.rstrip("/")) for url in urls]
        self.tls = None if urls else tls
        self.probes: dict[str, Probe] = {}
        self.probed = asyncio.Event()
        self.config_hash, self._did_read_parts = "", True
        self._workload, self._uids = workload, set[str]()
        self._last_words: dict[str, _LastWords] = {}
        self._probe, self._reports_loaded = probe, reports_loaded
        self._on_check, self._on_health, self._woken = on_check, on_health, asyncio.Event()

    @property
    def pods(self) -> list[ObservedPod]:
        return self.outside or [pod for pod in self.pod_watch.items.values() if pod]

    @property
    def reads_parts(self) -> bool:
        """False while a pod that runs, or that would be started, would not find the entries of a config in parts."""
        pods = (each for each in self.pod_watch.items.values() if each)
        is_declared = not self.outside and all(each.reads_parts for each in self._workloads())
        return is_declared and all(each.reads_parts for each in pods)

    def _workloads(self) -> list[ObservedWorkload]:
        return [each for watch in self.workload_watches for each in watch.items.values()]

    def counts(self) -> PodCounts | None:
        """None until the pods have been probed, and while the workload cannot be read."""
        if not self.probed.is_set() or (self.workload_watch.error and not self.outside):
            return None
        if self.outside:
            return PodCounts(len(self.outside), sum(each.answers for each in self.probes.values()))
        workloads = self._workloads()
        counts = PodCounts(sum(each.desired for each in workloads), sum(each.ready for each in workloads))
        if self._reports_loaded and not self.pod_watch.error:
            return counts._replace(loaded=sum(each.loaded == self.config_hash != "" for each in self.probes.values()))
        return counts

    def expect(self, config_hash: str) -> None:
        if config_hash != self.config_hash:
            self.config_hash = config_hash
            self._wake()

    def is_behind(self, pod: ObservedPod) -> bool:
        """Whether its sidecar says that the kubelet has yet to deliver this config."""
        answer = self.probes.get(pod.name)
        return bool(pod.sidecar_url and answer and answer.answers and answer.written != self.config_hash)

    def probe_of(self, pod: ObservedPod) -> Probe:
        return self.probes.get(pod.name, _NOT_ASKED)

    def is_silent(self, pod: ObservedPod) -> bool:
        """Whether it has a sidecar that did not answer the last probe, or has yet to be asked."""
        return bool(pod.sidecar_url) and not self.probe_of(pod).answers

    def config_of(self, pod: ObservedPod) -> str:
        return self.probe_of(pod).loaded if self._reports_loaded else self.probe_of(pod).written

    def take_last_words(self) -> Iterator[tuple[str, tuple[ExportReport, ...]]]:
        """The node and the last reports of each pod that has lately ended. Each is given once."""
        for uid, words in self._last_words.items():
            if words.reports and words.is_recent:
                self._last_words[uid] = words._replace(reports=())
                yield words.place, words.reports

    def loaded_configs(self) -> set[str]:
        """The hash of each pod's config, or "" where it is not known. A pod that has yet to start has none."""
        if self.pod_watch.error:
            return {""}
        return {self.config_of(pod) for pod in self.pods if pod.ready or pod.sidecar_url}

    async def run(self) -> None:
        """Probes every pod each 15 seconds, and more often while it lacks the config."""
        for watch in self.workload_watches:
            await watch.tried.wait()
        await self.pod_watch.tried.wait()
        try:
            async with open_session(self.tls) as session:
                await self._keep_asking(session)
        finally:
            self.probed.clear()

    async def _keep_asking(self, session: aiohttp.ClientSession) -> None:
        asked_all, pause = float("-inf"), 0.0
        while True:
            self._woken.clear()
            asks_all = monotonic() - asked_all > _ALL_EVERY_SECONDS
            if asks_all:
                asked_all, pause = monotonic(), 0
            await self._ask(session, [pod for pod in self.pods if asks_all or self._is_awaited(pod)])
            if asks_all or any(map(self.is_silent, self.pods)):
                self._on_health()  # Counts that were held back are written now, and so is a silence that has lasted.
            pause = min(pause + 0.25, 5) if any(map(self._is_awaited, self.pods)) else 5
            await asyncio.sleep(0.25 + len(self.pods) / 500)
            if await is_set_within(self._woken, min(pause - 0.25, asked_all + _ALL_EVERY_SECONDS - monotonic())):
                pause = 0

    async def _ask(self, session: aiohttp.ClientSession, pods: list[ObservedPod]) -> None:
        before = dict(self.probes)
        await for_each(
            (pod for pod in pods if pod.api_url or pod.sidecar_url), partial(self._ask_one, session), _AT_ONCE
        )
        is_first = not self.probed.is_set()
        self.probed.set()
        if is_first or self.probes != before:
            self._on_health()
        if self.outside and not is_first and self.probes != before:
            self._on_check()

    async def _ask_one(self, session: aiohttp.ClientSession, pod: ObservedPod) -> None:
        try:
            async with asyncio.timeout(_PROBE_SECONDS):
                answer = await self._probe(session, pod)
        except NO_ANSWER as error:
            answer = Probe(False, error=getattr(error, "strerror", None) or str(error) or "no answer in time")
        if self.outside or pod.uid in self._uids:  # The pod may have ended meanwhile.
            self.probes[pod.name] = answer

    def _observe_pod(self, pod: Json) -> ObservedPod | None:
        meta, now = pod["metadata"], monotonic()
        if (words := last_words(pod, self._workload)) and meta["uid"] not in self._last_words:
            self._last_words = {uid: each for uid, each in self._last_words.items() if each.is_recent}
            with suppress(ValueError):
                shard = Shard.of_pod(meta["name"], sidecar_flags(pod["spec"]))
                place = place_of(meta["name"], pod["spec"].get("nodeName", ""), shard)
                self._last_words[meta["uid"]] = _LastWords(place, export_reports(orjson.loads(words)), now)
        return ObservedPod.of(pod, self._workload)

    def _is_awaited(self, pod: ObservedPod) -> bool:
        answer = self.probes.get(pod.name)
        if not answer or not answer.answers:
            return bool(pod.api_url or pod.sidecar_url) and (pod.ready or not answer)
        return bool(pod.sidecar_url) and self.config_of(pod) != self.config_hash

    def _workload_changed(self, *_: object) -> None:
        self._did_read_parts = self.reads_parts
        self._on_check()
        self._on_health()

    def _pod_changed(self, old: ObservedPod | None, new: ObservedPod | None) -> None:
        if old and (not new or new.uid != old.uid):
            self.probes.pop(old.name, None)
            self._uids.discard(old.uid)
        if new:
            self._uids.add(new.uid)
        if any(not each.reads_parts for each in (old, new) if each) and self._did_read_parts != self.reads_parts:
            self._did_read_parts = self.reads_parts
            self._on_check()
        self._wake()

    def _wake(self) -> None:
        self._woken.set()
        self._on_health()


def _pod_selector(workload: Workload) -> str:
    """Another operator's DaemonSet may label its pods in any way, so those are found by their owner alone."""
    return "" if workload.kind == "DaemonSet" else f"app.kubernetes.io/name={workload.name}"
