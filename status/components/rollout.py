"""Tells collectors that are starting, or getting a new config, from collectors that have stopped working."""

from dataclasses import dataclass
from math import inf
from time import monotonic

from cluster.workloads.objects import ObservedPod
from cluster.workloads.watcher import PodCounts, WorkloadWatcher

START_SECONDS = 180
"""A pod has this long to stop and be replaced, and a new one to become ready."""
LOAD_SECONDS = 90
"""A collector has this long to load a new config. The kubelet alone can take over a minute to deliver one."""
# One probe can fail because the operator is busy, and the next one follows at once.
_MISSED_SECONDS = 5


@dataclass
class _PodHistory:
    seen_at: float
    has_worked: bool = False
    failing_since: float = inf
    config: str = ""
    config_since: float = inf


class Rollout:
    def __init__(self, watcher: WorkloadWatcher) -> None:
        self._watcher = watcher
        self._pods: dict[str, _PodHistory] = {}
        self._desired: int | None = None
        self._changed_at = -inf

    def explains(self, counts: PodCounts) -> bool:
        """Whether every collector works, or is still within its time. Call it whenever one may have changed."""
        now, pods = monotonic(), self._watcher.pods
        if {each.uid for each in pods} != self._pods.keys() or self._desired not in (None, counts.desired):
            self._changed_at = now
        self._pods = {each.uid: self._pods.get(each.uid) or _PodHistory(now) for each in pods}
        self._desired = counts.desired
        in_time = [self._is_in_time(each, self._pods[each.uid], now) for each in pods]
        is_complete = min(counts.ready, len(pods)) >= counts.desired
        return all(in_time) and (is_complete or now - self._changed_at < START_SECONDS)

    def _is_in_time(self, pod: ObservedPod, history: _PodHistory, now: float) -> bool:
        if not pod.ready or self._watcher.is_silent(pod) or self._watcher.probe_of(pod).fault:
            history.failing_since = min(history.failing_since, now)
            if not history.has_worked:
                return not pod.has_restarted and now - history.seen_at < START_SECONDS
            return pod.ready and not self._watcher.probe_of(pod).fault and now - history.failing_since < _MISSED_SECONDS
        history.has_worked, history.failing_since = True, inf
        config = self._watcher.config_of(pod)
        if not pod.sidecar_url or config == self._watcher.config_hash:
            history.config_since = inf
        elif config != history.config or history.config_since == inf:
            history.config_since = now
        history.config = config
        return now - history.config_since < LOAD_SECONDS
