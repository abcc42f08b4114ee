"""Lists some objects, and then watches them for ever."""

import os
import random
import socket
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from threading import Thread
from typing import Protocol

from kube.errors import ApiError, version_of_event
from kube.resources import Json
from kube.watch_health import SIDECAR_TIMING, WatchHealth
from promstage.sidecar.api import get
from promstage.sidecar.log import LoopProblem
from promstage.sidecar.objects import read_events, read_list

WATCH_SECONDS = (300, 600)
FIRST_LIST_SECONDS = 20


class Store(Protocol):
    largest_object: int
    """Of an object with more bytes of JSON, it gets only the name, namespace, uid and version."""

    def replace(self, objects: Iterable[Json]) -> None: ...
    def put(self, obj: Json) -> None: ...
    def delete(self, obj: Json) -> None: ...


class Watch(Thread):
    def __init__(self, account: Path, subject: str, path: str, selector: dict[str, str], store: Store) -> None:
        super().__init__(daemon=True)
        self._account, self._subject, self._path, self._store = account, subject, path, store
        self._query = selector
        self._is_stopped = False
        self._socket: socket.socket | None = None
        self._version = ""
        self._problem = LoopProblem()
        self.health = WatchHealth(SIDECAR_TIMING)
        self.on_change: Callable[[], None] = lambda: None

    def stop(self) -> None:
        self._is_stopped = True
        if self._socket:
            with suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)

    def run(self) -> None:
        while not self._is_stopped:
            began = time.monotonic()
            retry_after = self.attempt()
            self.health.record_stream_end(time.monotonic() - began)
            time.sleep(self.health.retry_delay(retry_after))

    def attempt(self) -> float:
        """Lists if need be, and watches until that ends. Returns the seconds that the API server asked us to wait."""
        try:
            if not self._version:
                self._list()
            self._watch()
        except Exception as error:  # Whatever went wrong, this thread must try again.
            if self._is_stopped:
                return 0
            status, retry_after = (error.status, error.retry_after) if isinstance(error, ApiError) else (0, 0)
            if status != 429:
                self._version = ""  # The server may be back with a restored etcd, where our version means nothing.
            message = f"cannot watch {self._subject}: {error}"
            self.health.record_failure(ApiError(status, message))
            self._problem.set(message)
            self.on_change()
            return retry_after
        return 0

    def _list(self) -> None:
        # Version 0 is served from the API server's cache, and so puts no load on etcd.
        with get(self._account, self._path, {**self._query, "resourceVersion": "0"}) as reply:
            version, items = read_list(reply, self._store.largest_object)
            self._store.replace(items)
        self._version, self.health.is_synced = version, True
        self.on_change()

    def _watch(self) -> None:
        query = {"watch": "true", "allowWatchBookmarks": "true", "resourceVersion": self._version}
        query["timeoutSeconds"] = str(random.randint(*WATCH_SECONDS))
        with (
            get(self._account, self._path, self._query | query) as reply,
            socket.socket(fileno=os.dup(reply.fileno())) as self._socket,
        ):
            if self._is_stopped:
                return
            self.health.record_success()
            self._problem.set(None)
            with suppress(TimeoutError):  # The watch is dead or only quiet. The next request shows which.
                for event in read_events(reply, self._store.largest_object):
                    self._apply(event)

    def _apply(self, event: Json) -> None:
        version = version_of_event(event)
        if event["type"] == "DELETED":
            self._store.delete(event["object"])
        elif event["type"] != "BOOKMARK":
            self._store.put(event["object"])
        self._version = version
        self.on_change()
