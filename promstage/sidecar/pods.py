"""The pods of this node, reduced to what the job index can ask about them."""

import re
import time
from collections.abc import Iterable, Iterator
from sys import intern
from threading import Lock
from typing import Any, NamedTuple, Self

from monitoring.node.index import ANNOTATION_PREFIX, LONGEST_VALUE
from monitoring.node.meta_labels import NAMESPACE, POD

Json = dict[str, Any]

MOST_REMEMBERED = 500
_FINISHED = ("Succeeded", "Failed")
_UNFINISHED = ("Pending", "Running", "Unknown", "")
_NOT_IN_NAMES = re.compile(r"[^a-zA-Z0-9_]")


class Port(NamedTuple):
    number: int
    container: str
    is_init: bool


class Pod(NamedTuple):
    """`labels` has every value that a discovery label can take for this pod, on any port and until it finishes."""

    namespace: str
    name: str
    labels: tuple[tuple[str, str], ...]
    ports: tuple[Port, ...]

    @classmethod
    def of(cls, pod: Json) -> Self:
        meta, spec = pod["metadata"], pod["spec"]
        labels = {(intern(name), intern(value)) for name, value in _discovery_labels(pod)}
        ports = (
            Port(port["containerPort"], container["name"], field == "initContainers")
            for field in ("containers", "initContainers")
            for container in spec.get(field) or ()
            for port in container.get("ports") or ()
        )
        return cls(meta["namespace"], meta["name"], tuple(sorted(labels)), tuple(ports))


class NodePods:
    """The node's pods, and for `keep_seconds` also those that left or changed, so that a rollout causes no reload."""

    def __init__(self, keep_seconds: float) -> None:
        self._keep_seconds = keep_seconds
        self._live: dict[str, Pod] = {}
        self._expires_at: dict[Pod, float] = {}
        self._lock = Lock()

    def current(self) -> tuple[Pod, ...]:
        """The pods that are gone come first."""
        with self._lock:
            now = time.monotonic()
            while self._expires_at:
                oldest, expires_at = next(iter(self._expires_at.items()))
                if expires_at > now and len(self._expires_at) <= MOST_REMEMBERED:
                    break
                del self._expires_at[oldest]
            return (*self._expires_at, *self._live.values())

    def replace(self, objects: Iterable[Json]) -> None:
        listed = {obj["metadata"]["uid"]: Pod.of(obj) for obj in objects}
        for uid in [*listed, *self._live]:
            self._set(uid, listed.get(uid))

    def put(self, obj: Json) -> None:
        self._set(obj["metadata"]["uid"], Pod.of(obj))

    def delete(self, obj: Json) -> None:
        self._set(obj["metadata"]["uid"], None)

    def _set(self, uid: str, pod: Pod | None) -> None:
        with self._lock:
            old = self._live.get(uid)
            if old == pod:
                return
            if old:
                self._expires_at.pop(old, None)
                self._expires_at[old] = time.monotonic() + self._keep_seconds
                del self._live[uid]
            if pod:
                self._live[uid] = pod


def _discovery_labels(pod: Json) -> Iterator[tuple[str, str]]:
    meta, spec = pod["metadata"], pod["spec"]
    yield NAMESPACE, meta["namespace"]
    for sort, prefix in (("label", ""), ("annotation", ANNOTATION_PREFIX)):
        for key, value in (meta.get(f"{sort}s") or {}).items():
            name = _NOT_IN_NAMES.sub("_", key)
            if name.startswith(prefix):
                yield f"{POD}{sort}_{name}", value[: LONGEST_VALUE + 1]
                yield f"{POD}{sort}present_{name}", "true"
    phase = (pod.get("status") or {}).get("phase")
    yield from ((f"{POD}phase", each) for each in ([phase] if phase in _FINISHED else _UNFINISHED))
    for container in (*spec["containers"], *(spec.get("initContainers") or ())):
        yield f"{POD}container_name", container["name"]
        for port in container.get("ports") or [{}]:  # A container with no port is discovered once, with no port labels.
            yield f"{POD}container_port_name", port.get("name") or ""
            yield f"{POD}container_port_number", str(port.get("containerPort", ""))
