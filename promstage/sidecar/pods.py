"""The pods of this node."""

import time
from collections.abc import Iterable
from threading import Lock

from monitoring.node.pods import Json, Pod

MOST_REMEMBERED = 500


class NodePods:
    """The node's pods, and for `keep_seconds` also those that left or changed, so that a rollout causes no reload."""

    def __init__(self, keep_seconds: float) -> None:
        self._keep_seconds = keep_seconds
        self._live: dict[str, Pod] = {}
        self._expires_at: dict[Pod, float] = {}
        self._lock = Lock()

    def current(self) -> tuple[Pod, ...]:
        """Return the pods that are gone first, so that a live pod of the same name overrides them."""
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
