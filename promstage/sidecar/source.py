"""Where a collector's config comes from: the volume, the watched ConfigMap, or that ConfigMap's parts."""

import gzip
from typing import NamedTuple

from monitoring.common.gzipped import is_gzipped
from monitoring.common.parts import FORMAT_KEY, Assembled, Files, IncompleteError, Version
from monitoring.node.pods import Pod
from promstage.sidecar.cluster_view import ClusterView
from promstage.sidecar.parts import PartsReader, read_if_spread
from promstage.sidecar.volume import View


class Inputs(NamedTuple):
    """Without `stored` the config is read from the volume. Without `pods` every job is loaded."""

    view: View
    stored: bytes | None
    pods: tuple[Pod, ...] | None
    sealed: Files


class Source:
    def __init__(self, key: str, cluster: ClusterView | None, parts: PartsReader | None) -> None:
        self._key, self.cluster, self.parts = key, cluster, parts
        self._joined: tuple[Assembled, bytes] | None = None

    def read(self, view: View) -> tuple[Inputs, Version]:
        """The version is empty unless the config is in parts. Raises `NotListedError` or `IncompleteError`."""
        files, pods = (self.cluster.config(view), self.cluster.pods()) if self.cluster else (None, None)
        is_spread = FORMAT_KEY in files if files else (view.folder / FORMAT_KEY).exists()
        namespaces = None if pods is None else {pod.namespace for pod in pods}
        if not (spread := read_if_spread(self.parts, is_spread=is_spread, namespaces=namespaces)):
            self._joined = None
            return Inputs(view, files[self._key] if files else None, pods, {}), Version()
        version, content = spread
        if self._key not in content.settings:
            raise IncompleteError("is missing, as the operator writes for another collector")
        if not self._joined or self._joined[0] is not content:
            self._joined = content, b"".join(map(_gzipped, (content.settings[self._key], *content.texts)))
        return Inputs(view, self._joined[1], pods, content.sealed), version


def _gzipped(text: bytes) -> bytes:
    return text if is_gzipped(text) else gzip.compress(text, compresslevel=1, mtime=0)
