"""Annotates a workload's pods after a change: a kubelet then refreshes their volumes at once, not in a minute.

A pod whose sidecar watches the ConfigMap itself is annotated only for a change of the Secret.
"""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field
from time import monotonic

from loguru import logger

from cluster.outputs.objects import OutputObjects
from cluster.workloads.objects import TOKEN_ANNOTATION, ObservedPod
from cluster.workloads.watcher import WorkloadWatcher
from kube.backoff import Backoff
from kube.client import MERGE_PATCH, Client
from kube.concurrently import for_each
from kube.errors import ApiError
from kube.resources import PODS
from pipeline.trigger import is_set_within

PODS_PER_SECOND = 50
_AT_ONCE = 5
# By the time of another retry, the kubelet would have refreshed the volume by itself.
_RETRIES = 4


@dataclass(slots=True)
class _Annotation:
    token: str
    retries: int = 0
    retry_at: float = field(init=False)

    def __post_init__(self) -> None:
        self.retry_at = monotonic() + Backoff(2, 16, self.retries).next()


class PodAnnotator:
    """Each round uses the latest token, so that any number of changes during one cost a single further round.

    With `needs_certificate`, a pod that is not ready is annotated a few times, since it may be waiting for that Secret.
    """

    def __init__(self, client: Client, watcher: WorkloadWatcher, namespace: str, *, needs_certificate: bool) -> None:
        self._needs_certificate = needs_certificate
        self._client, self._watcher, self._namespace = client, watcher, namespace
        self._token = self._token_at_start = ""
        self._paused = False
        self._annotations: dict[str, _Annotation] = {}
        self._woken = asyncio.Event()

    def announce(self, outputs: Sequence[OutputObjects], *, paused: bool) -> None:
        """Call this after a failed pass too, since that may have refreshed a credential."""
        hashes = "".join(each.config_maps.hash[:12] for each in outputs)
        generated = [version for each in outputs for version in each.generated_secrets.candidate_versions]
        token = "-".join([hashes, *(each.copied_keys.version for each in outputs), *generated])
        if not self._token:
            self._token_at_start = "" if any(each.has_changed for each in outputs) else token
        if token != self._token:
            self._woken.set()
        self._token, self._paused = token, paused

    async def run(self) -> None:
        self._token, self._annotations = "", {}
        await self._watcher.pod_watch.tried.wait()
        while True:
            await is_set_within(self._woken, 1)
            self._woken.clear()
            if self._token and not self._paused and (due := self._due()):
                await for_each(due, self._annotate, _AT_ONCE)
                await asyncio.sleep(0.5)

    def _due(self) -> list[ObservedPod]:
        """A pod with no annotation is taken to have what was current when we last looked."""
        pods = [pod for pod in self._watcher.pods if pod.uid]
        self._annotations = {
            pod.uid: self._annotations.get(pod.uid) or _Annotation(pod.token or self._token_at_start) for pod in pods
        }
        self._token_at_start = self._token
        return [pod for pod in pods if self._is_due(pod)]

    def _is_due(self, pod: ObservedPod) -> bool:
        last, answer = self._annotations[pod.uid], self._watcher.probes.get(pod.name)
        if pod.sidecar_url and not answer:  # The pod's first probe will tell whether its sidecar watches.
            return False
        if not (answer and answer.watching):
            return last.token != self._token or self._needs_another(pod)
        if _secret_version(last.token) != _secret_version(self._token):
            return True
        if last.token != self._token:
            self._annotations[pod.uid] = _Annotation(self._token)
        # A sidecar that watches stays behind only while it waits for a secret file, and then it reports an error.
        return bool(answer.error) and self._needs_another(pod)

    def _needs_another(self, pod: ObservedPod) -> bool:
        """The kubelet may have seen the annotation before the change."""
        last = self._annotations[pod.uid]
        is_waiting = self._watcher.is_behind(pod) or bool(self._needs_certificate and pod.sidecar_url and not pod.ready)
        return last.retries < _RETRIES and monotonic() > last.retry_at and is_waiting

    async def _annotate(self, pod: ObservedPod) -> None:
        if self._paused:  # A round takes 20 seconds for 1,000 pods, and a pause can begin during it.
            return
        token, last, pause = self._token, self._annotations[pod.uid], _AT_ONCE / PODS_PER_SECOND
        retries = last.retries + 1 if last.token == token else 0
        patch = {"metadata": {"annotations": {TOKEN_ANNOTATION: f"{token}+{retries}" if retries else token}}}
        try:
            await self._client.write("PATCH", PODS.path(self._namespace, pod.name), patch, MERGE_PATCH)
            self._annotations[pod.uid] = _Annotation(token, retries)
        except ApiError as error:
            if error.status != 404:
                logger.warning("cannot annotate the pod {}, so its config arrives later: {}", pod.name, error)
                pause = max(5, error.retry_after)
        await asyncio.sleep(pause)


def _secret_version(token: str) -> str:
    return token.partition("-")[2]
