"""What the sidecar knows from the API server, and when it uses the volume instead."""

import os
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from kube.resources import Json
from monitoring.common.parts import Files, files_of
from monitoring.node.pods import Pod
from promstage.sidecar.pods import NodePods, load_pods, save_pods
from promstage.sidecar.volume import View
from promstage.sidecar.watch import FIRST_LIST_SECONDS, Watch


class _ConfigMap:
    """The watched ConfigMap. `files` is None if it or the key of the config is absent."""

    largest_object = 2**23  # No ConfigMap is so large.

    def __init__(self, key: str) -> None:
        self._key = key
        self.files: Files | None = None

    def replace(self, objects: Iterable[Json]) -> None:
        self.put(next(iter(objects), {}))

    def put(self, obj: Json) -> None:
        files = files_of(obj)
        self.files = files if files.get(self._key) else None

    def delete(self, obj: Json) -> None:
        self.files = None


class ClusterView:
    """`pods_file` has the pods that were last seen on this node."""

    def __init__(
        self, account: Path, config_map: tuple[str, str], key: str, node: str, keep_seconds: float, pods_file: Path
    ) -> None:
        self._pods_file, self._last_pods = pods_file, load_pods(pods_file)
        namespace, name = config_map
        self._config, self._pods = _ConfigMap(key), NodePods(keep_seconds)
        path = f"/api/v1/namespaces/{namespace}/configmaps"
        config_watch = Watch(
            account, f"ConfigMap {namespace}/{name}", path, {"fieldSelector": f"metadata.name={name}"}, self._config
        )
        pod_watch = Watch(
            account, "this node's pods", "/api/v1/pods", {"fieldSelector": f"spec.nodeName={node}"}, self._pods
        )
        self._config_health, self._pod_health = config_watch.health, pod_watch.health
        self._watches = config_watch, pod_watch
        self._view_while_watching: View | None = None
        self._started_at = time.monotonic()
        self._has_account = "KUBERNETES_SERVICE_HOST" in os.environ and (account / "token").exists()
        if self._has_account:
            config_watch.start()
            pod_watch.start()

    def on_change(self, call: Callable[[], None]) -> None:
        for watch in self._watches:
            watch.on_change = call

    @property
    def is_starting(self) -> bool:
        """A first list is worth a short wait, since the pods in the file may be out of date."""
        if not self._has_account or time.monotonic() - self._started_at > FIRST_LIST_SECONDS:
            return False
        has_tried_config = self._config_health.is_synced or self._config_health.last_failure
        return not (has_tried_config and (self._pod_health.is_synced or self._pod_health.is_forbidden))

    @property
    def is_watching_config(self) -> bool:
        return self._config_health.is_synced and not self._config_health.last_failure

    def config(self, view: View) -> Files | None:
        """The files of the ConfigMap, or None when the volume is the better source.

        The volume lags behind the watch, so after a failure it is used only once the kubelet has refreshed it.
        """
        if not self._config_health.last_failure:
            self._view_while_watching = view
        elif self._config_health.is_forbidden or view != self._view_while_watching:
            return None
        return self._config.files

    def pods(self) -> tuple[Pod, ...]:
        """Until they are listed, those that were last seen. Loading every job could exhaust the collector's memory."""
        if self._pod_health.is_synced and (pods := self._pods.current()) != self._last_pods:
            self._last_pods = pods
            save_pods(pods, self._pods_file)
        return self._last_pods

    def pods_outage(self) -> str | None:
        """Why the pods are not known, or why their watch fails once that has lasted long enough to be reported."""
        health = self._pod_health
        if not self._has_account:
            return "the pod has no service account token"
        if not health.is_synced and not self.is_starting:
            return str(health.last_failure or "the API server has not listed this node's pods yet")
        return str(health.last_failure) if health.last_failure and health.error else None
