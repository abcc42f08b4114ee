"""The pods of this node, in bounded memory whatever tenants put on them."""

import json
import time
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from threading import Lock

from monitoring.node.pods import Json, Pod, Port
from promstage.sidecar.files import replace_text

MOST_REMEMBERED = 500
# The sizes are of `Pod.size`. An ordinary pod has about 50. Past them, a pod's labels are not kept.
_LARGEST_NAMESPACE, _LARGEST_NODE, _LARGEST_REMEMBERED = 15_000, 30_000, 15_000
_FEW_PORTS = 8
TERMINATING_AFTER = 5
"""Most pods are gone within this many seconds of their deletion, and then cause no reload."""


class NodePods:
    """The node's pods, and for `keep_seconds` also those that left or changed, so that a rollout causes no reload."""

    largest_object = 2**19  # Parsing JSON can take forty times its size.

    def __init__(self, keep_seconds: float) -> None:
        self._keep_seconds = keep_seconds
        self._live: dict[str, Pod] = {}
        self._expires_at: dict[Pod, float] = {}
        self._terminating_from: dict[str, float] = {}
        self._sizes, self._remembered_size = Counter[str](), 0
        self._lock = Lock()

    def current(self) -> tuple[Pod, ...]:
        """Return the pods that are gone first, so that a live pod of the same name overrides them."""
        with self._lock:
            self._forget()
            now = time.monotonic()
            due = [uid for uid, start in self._terminating_from.items() if start <= now]
            live = self._live | {uid: self._live[uid]._replace(terminating_uid=uid) for uid in due}
            return (*self._expires_at, *live.values())

    def replace(self, objects: Iterable[Json]) -> None:
        gone = set(self._live)
        for obj in objects:
            gone.discard(obj["metadata"]["uid"])
            self.put(obj)
        for uid in gone:
            self._set(uid, None)

    def put(self, obj: Json) -> None:
        self._set(uid := obj["metadata"]["uid"], Pod.of(obj))
        if "deletionTimestamp" in obj["metadata"]:
            with self._lock:
                self._terminating_from.setdefault(uid, time.monotonic() + TERMINATING_AFTER)

    def delete(self, obj: Json) -> None:
        self._set(obj["metadata"]["uid"], None)

    def _set(self, uid: str, pod: Pod | None) -> None:
        with self._lock:
            old = self._live.get(uid)
            if not pod:
                self._terminating_from.pop(uid, None)
            if old == pod:
                return
            if old:
                self._sizes -= {old.namespace: old.size}
                self._remembered_size += old.size * (self._expires_at.pop(old, None) is None)
                self._expires_at[old] = time.monotonic() + self._keep_seconds
                del self._live[uid]
                self._forget()
            if pod:
                has_room = self._sizes[pod.namespace] < _LARGEST_NAMESPACE and self._sizes.total() < _LARGEST_NODE
                kept = self._live[uid] = pod if has_room else pod._replace(labels=None, ports=pod.ports[:_FEW_PORTS])
                self._sizes[pod.namespace] += kept.size

    def _forget(self) -> None:
        now = time.monotonic()
        while self._expires_at:
            oldest, expires_at = next(iter(self._expires_at.items()))
            has_room = len(self._expires_at) <= MOST_REMEMBERED and self._remembered_size <= _LARGEST_REMEMBERED
            if expires_at > now and has_room:
                break
            del self._expires_at[oldest]
            self._remembered_size -= oldest.size


def save_pods(pods: tuple[Pod, ...], file: Path) -> None:
    """The next sidecar of this node starts with them if it cannot list the pods."""
    with suppress(OSError):
        file.parent.mkdir(mode=0o700, exist_ok=True)
        replace_text(file, json.dumps(pods))


def load_pods(file: Path) -> tuple[Pod, ...]:
    with suppress(OSError, ValueError, TypeError):
        return tuple(
            Pod(namespace, name, labels and tuple((key, value) for key, value in labels), tuple(map(Port._make, ports)))
            for namespace, name, labels, ports, *_ in json.loads(file.read_bytes())
        )
    return ()
