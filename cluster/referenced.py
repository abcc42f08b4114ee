"""The Secrets, ConfigMaps and Services that one output's inputs name. Each is watched while it is named."""

import asyncio
from base64 import b64decode
from collections.abc import Callable, Collection
from functools import lru_cache, partial

from kube.client import Client
from kube.named_watches import NamedWatches, SharedWatches
from kube.resources import CONFIG_MAPS, SECRETS, SERVICES, Json
from kube.watch_pool import WatchPool
from monitoring.common.text import non_empty
from monitoring.credentials.gather import MAX_VALUE_BYTES, Forbidden, Secrets
from monitoring.credentials.references import ObjectName, Source
from monitoring.settings.exports import Services


class ReferencedObjects:
    def __init__(self, client: Client, tasks: asyncio.TaskGroup, on_change: Callable[[], None]) -> None:
        sources, services = _shared_watches(client, tasks)
        self._sources = {kind: NamedWatches(shared, on_change) for kind, shared in sources.items()}
        self._services = NamedWatches(services, on_change)
        self._last_read: tuple[object, Secrets] = (None, {})

    async def secrets(self, names: frozenset[Source], granted_before: Collection[Source] = ()) -> Secrets:
        """Returns the same object as last time while neither the names nor the Secrets have changed.

        `granted_before` has the Secrets that an earlier leader could read. A brief refusal of one is ignored.
        """
        if granted_before or self._last_read[0] != (names, self._version):
            for kind, watches in self._sources.items():
                await watches.follow(_of_kind(names, kind), _of_kind(granted_before, kind))
            self._last_read = ((names, self._version), {name: self._secret(name) for name in names})
        return self._last_read[1]

    async def services(self, names: frozenset[ObjectName]) -> Services:
        await self._services.follow(names)
        for watch in self._services.watches.values():
            if watch.error:
                raise watch.error
        return {name: self._services.watches[name].one for name in names}

    def list_again(self) -> None:
        for watches in (*self._sources.values(), self._services):
            watches.list_again()
        self._last_read = (None, {})

    @property
    def _version(self) -> int:
        return sum(watches.version for watches in self._sources.values())

    def _secret(self, name: Source) -> dict[str, bytes] | Forbidden | None:
        """An outage raises. Treating it as a missing Secret would take a healthy monitor out of the config."""
        watch = self._sources[name.kind].watches[name[:2]]
        if watch.error and watch.error.status == 403:
            return Forbidden(str(watch.error))
        if watch.error:
            raise watch.error
        return watch.one


@lru_cache(maxsize=1)
def _shared_watches(
    client: Client, tasks: asyncio.TaskGroup
) -> tuple[dict[str, SharedWatches[dict[str, bytes]]], SharedWatches[Json]]:
    """All readers of one client share the watches, their connections and their limits."""
    pool = WatchPool(client, tasks)
    sources = {
        "Secret": SharedWatches(pool, SECRETS, partial(_values, b64decode)),
        "ConfigMap": SharedWatches(pool, CONFIG_MAPS, partial(_values, str.encode)),
    }
    return sources, SharedWatches(pool, SERVICES, _service_spec)


def _of_kind(names: Collection[Source], kind: str) -> set[tuple[str, str]]:
    return {(each.namespace, each.name) for each in names if each.kind == kind}


def _values(decode: Callable[[str], bytes], obj: Json) -> dict[str, bytes]:
    """A value that is too large to copy is cut to one byte over the limit, which is enough to reject it."""
    values = {key: decode(value or "") for key, value in (obj.get("data") or {}).items()}
    values |= {key: b64decode(value or "") for key, value in (obj.get("binaryData") or {}).items()}
    return {key: value[: MAX_VALUE_BYTES + 1] for key, value in values.items()}


def _service_spec(service: Json) -> Json:
    """What an export's URL depends on. A cluster IP or a node port is new whenever the Service is, and is left out."""
    spec, fields = service["spec"], ("name", "port", "targetPort")
    ports = [{name: port[name] for name in fields if name in port} for port in spec.get("ports", [])]
    is_headless = spec.get("clusterIP") == "None"
    return {"ports": ports, **non_empty(externalName=spec.get("externalName"), clusterIP=is_headless and "None")}
