"""The ConfigMaps with one label, all of which we write. One watch covers them, however many they are."""

from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping

from kube.client import Client
from kube.concurrently import for_each
from kube.errors import ApiError
from kube.managed_object import ChangedByOthers, altered, content_of
from kube.repairs import Repairs
from kube.resources import CONFIG_MAPS, Json
from kube.watch import Watch

_AT_ONCE = 8


class ManagedSet:
    """`on_drift` is called when an object may differ from what we wrote. The object `but` is left to another writer."""

    def __init__(self, client: Client, namespace: str, selector: str, but: str, on_drift: Callable[[], None]) -> None:
        self.watch: Watch[Json] = Watch(
            client,
            CONFIG_MAPS,
            lambda obj: obj,
            namespace=namespace,
            label_selector=selector,
            on_change=self._on_event,
            on_sync=self._on_list,
        )
        self.watch.subject = f"the ConfigMaps of {namespace} with the label {selector}"
        self._client, self._namespace, self._but, self._on_drift = client, namespace, but, on_drift
        self.stored: dict[str, Json] = {}
        """The latest version that we know of each, by name."""
        self._wanted: dict[str, Json] = {}
        self._settled: dict[str, Json] = {}
        self._in_doubt: set[str] = set()
        self._repairs = Repairs()

    @property
    def conflict(self) -> str:
        """A message while another controller keeps undoing our writes, and otherwise empty."""
        return self._repairs.describe(self.watch.subject)

    async def put(self, objects: Mapping[str, Json]) -> None:
        """Stores those that differ, in any order. To pass the same dictionary for an object again costs nothing.

        Raises `ChangedByOthers` when admission changed the content, or when a repair must wait.
        """
        if self.watch.error:
            raise self.watch.error
        names = [name for name, obj in objects.items() if self._settled.get(name) is not obj]
        undone = {name for name in self._in_doubt.intersection(names) if self._wanted.get(name) == objects[name]}
        self._wanted.update((name, objects[name]) for name in names)
        await _each(self._in_doubt.intersection(names), self._read)
        is_repair = any(not _holds(self.stored.get(name), objects[name]) for name in undone)
        if is_repair and (wait := self._repairs.wait()):
            self._in_doubt |= undone
            raise ChangedByOthers("OutputContested", self.conflict, wait)
        await _each(names, self._put)
        self._repairs.written(is_repair=is_repair)

    async def delete(self, names: Collection[str]) -> None:
        for name in names:
            self._wanted.pop(name, None)
            self._settled.pop(name, None)
        await _each(names, self._delete)

    async def others(self, wanted: Collection[str]) -> dict[str, Json]:
        """The stored objects that are not among `wanted`."""
        await _each([name for name in self._in_doubt if name not in wanted], self._read)
        return {name: obj for name, obj in self.stored.items() if name not in wanted}

    async def _put(self, name: str) -> None:
        wanted = self._wanted[name]
        await self._on_latest(name, self._write)
        if not _holds(self.stored.get(name), wanted):
            raise altered(f"ConfigMap {self._namespace}/{name}")
        if name not in self._in_doubt:
            self._settled[name] = wanted

    async def _delete(self, name: str) -> None:
        await self._on_latest(name, self._remove)

    async def _on_latest(self, name: str, write: Callable[[str], Awaitable[None]]) -> None:
        """Each write names the version that it replaces. A write that fails may still have been stored."""
        try:
            await write(name)
        except ApiError as error:
            self._in_doubt.add(name)
            if error.status not in (404, 409):
                raise
            await self._read(name)
            await write(name)

    async def _write(self, name: str) -> None:
        stored, wanted = self.stored.get(name), self._wanted[name]
        if not stored:
            self.stored[name] = await self._client.store("POST", CONFIG_MAPS.path(self._namespace), wanted)
        elif not _holds(stored, wanted):
            labels = stored["metadata"].get("labels", {}) | wanted["metadata"]["labels"]
            metadata = stored["metadata"] | wanted["metadata"] | {"labels": labels}
            self.stored[name] = await self._client.store("PUT", self._path(name), wanted | {"metadata": metadata})

    async def _remove(self, name: str) -> None:
        if stored := self.stored.get(name):
            version = {"resourceVersion": stored["metadata"]["resourceVersion"]}
            await self._client.write("DELETE", self._path(name), {"preconditions": version})
            self.stored.pop(name, None)

    async def _read(self, name: str) -> None:
        self._in_doubt.discard(name)
        try:
            found = await self._client.get(self._path(name))
        except ApiError:
            self._in_doubt.add(name)
            raise
        self.stored.pop(name, None)
        if found:
            self._repairs.changed_by(found["metadata"].pop("managedFields", []))
            self.stored[name] = found

    def _path(self, name: str) -> str:
        return CONFIG_MAPS.path(self._namespace, name)

    def _on_event(self, old: Json | None, new: Json | None) -> None:
        """The event of an earlier write of ours looks like another's change, so the object is read before a repair."""
        name = (new or old or {})["metadata"]["name"]
        wanted = self._wanted.get(name)
        if name == self._but or not (new or wanted):
            return
        if new and wanted and _holds(new, wanted):
            new |= content_of(wanted)  # Sharing the equal texts saves the memory of one copy.
            self.stored[name] = new
            return
        self._settled.pop(name, None)
        self._in_doubt.add(name)
        self._on_drift()

    def _on_list(self) -> None:
        if not self.watch.error:
            listed = ((each["metadata"]["name"], each) for each in self.watch.items.values())
            self.stored = {name: each for name, each in listed if name != self._but}
            self._settled, self._in_doubt = {}, set()
        self._on_drift()


def _holds(stored: Json | None, wanted: Json) -> bool:
    """Labels and annotations that others add do no harm."""
    if not stored or content_of(stored) != content_of(wanted):
        return False
    has, wants = stored["metadata"], wanted["metadata"]
    has_labels = wants["labels"].items() <= has.get("labels", {}).items()
    return bool(has_labels and has.get("ownerReferences") == wants["ownerReferences"])


async def _each(names: Iterable[str], work: Callable[[str], Awaitable[None]]) -> None:
    """Raises the first failure once the requests that were under way have ended."""
    failures: list[ApiError] = []

    async def unless_failed(name: str) -> None:
        try:
            if not failures:
                await work(name)
        except ApiError as error:
            failures.append(error)

    names = list(names)
    await (unless_failed(names[0]) if len(names) == 1 else for_each(names, unless_failed, min(len(names), _AT_ONCE)))
    if failures:
        raise failures[0]
