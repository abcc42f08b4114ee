"""Reads an output that is spread over parts. One watch gives the settings and the parts, and so never a mix."""

import pickle
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from pathlib import Path
from time import monotonic
from typing import NamedTuple

from kube.resources import Json
from monitoring.common.parts import (
    EVERY_NODE,
    NAMESPACE_LABEL,
    OUTPUT_LABEL,
    Assembled,
    Files,
    IncompleteError,
    Version,
    assemble,
    files_of,
    version_name,
)
from promstage.sidecar.files import replace_bytes
from promstage.sidecar.watch import FIRST_LIST_SECONDS, Watch

ConfigMaps = dict[str, Files]


class NotListedError(Exception):
    """A list of the parts is under way, and is worth a short wait."""


class Spread(NamedTuple):
    version: Version
    content: Assembled


class _Store:
    """Each change makes a new dictionary, so that another thread can read one state."""

    largest_object = 2**23  # No ConfigMap is so large.

    def __init__(self) -> None:
        self.config_maps = ConfigMaps()

    def replace(self, objects: Iterable[Json]) -> None:
        self.config_maps = {obj["metadata"]["name"]: files_of(obj) for obj in objects}

    def put(self, obj: Json) -> None:
        self.config_maps = self.config_maps | {obj["metadata"]["name"]: files_of(obj)}

    def delete(self, obj: Json) -> None:
        self.config_maps = {name: each for name, each in self.config_maps.items() if name != obj["metadata"]["name"]}


class PartsReader:
    """`copy` is a file that lasts as long as the pod, for a sidecar that restarts while the API server is down."""

    def __init__(self, account: Path, config_map: tuple[str, str], copy: Path) -> None:
        self._account, (self._namespace, self._output), self._copy = account, config_map, copy
        self.on_change: Callable[[], None] = lambda: None
        self._watch: Watch | None = None
        self._store, self._selector = _Store(), ""
        self._config_maps = ConfigMaps()
        self._last: Spread | None = None
        self._waiting_since: float | None = None

    @property
    def is_failing(self) -> bool:
        return bool(self._watch and self._watch.health.last_failure)

    @property
    def outage(self) -> str | None:
        """Why changes do not arrive, once that has lasted long enough to be reported."""
        health = self._watch.health if self._watch and not self._is_waiting else None
        return str(health.last_failure) if health and health.error and health.last_failure else None

    @property
    def _is_waiting(self) -> bool:
        since = self._waiting_since
        return since is not None and monotonic() - since < FIRST_LIST_SECONDS

    def read(self, namespaces: Collection[str] | None = None) -> Spread:
        """The parts that the pods of `namespaces` need, or all. Raises `NotListedError` or `IncompleteError`."""
        watch = self._watch_for(namespaces)
        if not watch.health.is_synced:
            return self._until_listed(watch)
        self._waiting_since, config_maps = None, self._store.config_maps
        if not self._last or config_maps is not self._config_maps:
            self._last, self._config_maps = self._spread_of(config_maps), config_maps
        return self._last

    def stop(self) -> None:
        """Call this while the output is in one ConfigMap."""
        if self._watch:
            self._watch.stop()
            self._copy.unlink(missing_ok=True)
        self._watch, self._last, self._waiting_since = None, None, None

    def _watch_for(self, namespaces: Collection[str] | None) -> Watch:
        selector = f"{OUTPUT_LABEL}={self._output}"
        if namespaces is not None:
            selector += f",{NAMESPACE_LABEL} in ({','.join([EVERY_NODE, *sorted(namespaces)])})"
        if not self._watch or selector != self._selector:
            if self._watch:
                self._watch.stop()
            subject = f"the parts of ConfigMap {self._namespace}/{self._output}"
            path = f"/api/v1/namespaces/{self._namespace}/configmaps"
            self._store, self._selector = _Store(), selector
            self._watch = Watch(self._account, subject, path, {"labelSelector": selector}, self._store)
            self._watch.on_change = self.on_change
            self._watch.start()
        return self._watch

    def _until_listed(self, watch: Watch) -> Spread:
        self._waiting_since = self._waiting_since or monotonic()
        failure = watch.health.last_failure
        with suppress(OSError, EOFError, pickle.UnpicklingError):
            self._last = self._last or pickle.loads(self._copy.read_bytes())
        if not (failure and self._last) and self._is_waiting:
            raise NotListedError
        if not self._last:
            raise IncompleteError(f"is in parts; {failure or 'the API server has not listed them yet'}")
        return self._last

    def _spread_of(self, config_maps: ConfigMaps) -> Spread:
        version = Version.of(config_maps.get(version_name(self._output), {}))
        content = assemble(self._output, config_maps)
        if self._last and content == self._last.content:
            return Spread(version, self._last.content)
        replace_bytes(self._copy, pickle.dumps(Spread(version, content)))
        return Spread(version, content)


def read_if_spread(
    reader: PartsReader | None, *, is_spread: bool, namespaces: Collection[str] | None = None
) -> Spread | None:
    """None while the output is in one ConfigMap. Raises `NotListedError` or `IncompleteError`."""
    if not is_spread:
        if reader:
            reader.stop()
        return None
    if not reader:
        raise IncompleteError("is in parts, which the sidecar reads only with --parts")
    return reader.read(namespaces)
