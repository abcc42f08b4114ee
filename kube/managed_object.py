"""A ConfigMap or Secret that we write. Only its metadata is watched, so the watch does not send our writes back."""

import asyncio
from collections.abc import Callable

from kube.client import Client
from kube.errors import ApiError
from kube.repairs import Repairs
from kube.resources import Json, Resource
from kube.watch import Watch

# The reply to a write of up to this size has the whole object, which shows whether admission changed it.
SMALL_BYTES = 64 * 1024
# A larger object is read back this long after a write. One read covers all the writes in between.
READ_BACK_SECONDS = 15
_CONTENT = ("data", "binaryData")


class ChangedByOthers(ApiError):
    """Admission or another controller changed what we wrote. `reason` is for a condition."""

    def __init__(self, reason: str, message: str, retry_after: float = 0) -> None:
        super().__init__(0, message, retry_after)
        self.reason = reason


def altered(subject: str) -> ChangedByOthers:
    cause = "the API server stored other content than promstage sent"
    return ChangedByOthers("OutputAltered", f"{subject}: {cause}; exempt it from the mutating webhook or policy")


class ManagedObject:
    """`on_drift` is called when the object may differ from what we wrote. The owner should then call `update`."""

    def __init__(self, client: Client, resource: Resource, namespace: str, name: str, on_drift: Callable[[], None]):
        self.resource, self.namespace, self.name = resource, namespace, name
        self.watch: Watch[Json] = Watch(
            client,
            resource,
            lambda obj: obj["metadata"],
            namespace=namespace,
            name=name,
            on_change=self._on_event,
            on_sync=self._invalidate,
            metadata_only=True,
        )
        self._client, self._on_drift, self._path = client, on_drift, resource.path(namespace, name)
        self._cached: Json | None = None
        self._is_current = self._was_altered = False
        self._sent_content: Json | None = None
        self._own_versions: set[str] = set()
        self._versions_during_update: list[str] | None = None
        self._read_back: asyncio.TimerHandle | None = None
        self._repairs = Repairs()

    def __str__(self) -> str:
        return self.watch.subject

    @property
    def metadata(self) -> Json:
        """The latest metadata that we know. It is empty when the object does not exist."""
        return (self._cached or {}).get("metadata", {}) if self._is_current else self.watch.one or {}

    @property
    def conflict(self) -> str:
        """A message while another controller keeps undoing our writes, and otherwise empty."""
        return self._repairs.describe(str(self))

    async def update(self, change: Callable[[Json | None], Json | None]) -> None:
        """Stores what `change` makes of the object, if that differs. None stands for an absent object.

        Each write names the version that it replaces, so it cannot overwrite a version that `change` has not seen.
        Raises `ChangedByOthers` when admission changed the content, or when a repair of the object must wait.
        """
        if self.watch.error and self.watch.error.needs_a_person:
            raise self.watch.error
        was_cached = self._is_current
        try:
            await self._update(change)
        except ApiError as error:
            if not was_cached or error.status not in (404, 409):
                raise
            await self._update(change)

    async def _update(self, change: Callable[[Json | None], Json | None]) -> None:
        self._versions_during_update, was_current, self._is_current = [], self._is_current, False
        try:
            if not was_current:
                await self._read()
            wanted = change(self._cached)
            is_altered = wanted != self._cached and not await self._write(wanted, check_now=not was_current)
            self._is_current = True
        finally:
            versions, self._versions_during_update = self._versions_during_update, None
        for version in versions:
            self._on_version(version)
        if is_altered:
            raise altered(str(self))

    async def _read(self) -> None:
        known_version = self._version
        self._cached = await self._client.get(self._path)
        managers = (self._cached or {}).get("metadata", {}).pop("managedFields", [])
        if self._version != known_version:
            self._repairs.changed_by(managers)

    async def _write(self, wanted: Json | None, *, check_now: bool) -> bool:
        """Returns False if the API server is seen to have stored other content."""
        if wanted is None:
            await self._client.write("DELETE", self._path, {"preconditions": {"resourceVersion": self._version}})
            self._cached = self._sent_content = None
            self._own_versions.add("")
            return True
        content = content_of(wanted)
        is_repair = self._repairs.is_changed and content == self._sent_content
        if is_repair and (wait := self._repairs.wait()):
            if self._cached and _holds(self._cached, content):  # Only labels or annotations were undone.
                return True
            raise ChangedByOthers("OutputContested", self.conflict, wait)
        method, path = ("PUT", self._path) if self._cached else ("POST", self.resource.path(self.namespace))
        if check_now or self._was_altered or _size(content) <= SMALL_BYTES:
            stored = await self._client.store(method, path, wanted)
        else:
            stored = {**wanted, "metadata": await self._client.write(method, path, wanted)}
            self._read_back = self._read_back or asyncio.get_running_loop().call_later(READ_BACK_SECONDS, self._check)
        self._repairs.written(is_repair=is_repair)
        self._was_altered = not _holds(stored, content)
        # Keeping `content` in place of its equal copy saves the memory of one config.
        self._cached, self._sent_content = stored | content if content_of(stored) == content else stored, content
        self._own_versions.add(self._version)
        return not self._was_altered

    @property
    def _version(self) -> str:
        return _version_of(self._cached and self._cached["metadata"])

    def _check(self) -> None:
        self._read_back = None
        self._invalidate()

    def _on_event(self, old: Json | None, new: Json | None) -> None:
        if self._versions_during_update is None:
            self._on_version(_version_of(new))
        else:  # The watch event of a write can arrive before the reply that tells us its version.
            self._versions_during_update.append(_version_of(new))

    def _on_version(self, version: str) -> None:
        if version in self._own_versions:
            self._own_versions.remove(version)
        elif version != self._version or not self._is_current:
            self._invalidate()

    def _invalidate(self) -> None:
        if self._versions_during_update is not None:
            self._versions_during_update.append("unknown")
            return
        self._is_current = False
        self._own_versions.clear()
        self._on_drift()


def _version_of(metadata: Json | None) -> str:
    return str(metadata["resourceVersion"]) if metadata else ""


def content_of(obj: Json) -> Json:
    return {field: obj[field] for field in _CONTENT if obj.get(field)}


def _size(content: Json) -> int:
    return sum(len(value) for values in content.values() for value in values.values())


def _holds(obj: Json, content: Json) -> bool:
    """A key that was added beside ours does no harm. An empty value of a Secret may come back as null."""
    stored = content_of(obj)
    return all(
        key in stored.get(field, ()) and (stored[field][key] or "") == value
        for field, values in content.items()
        for key, value in values.items()
    )
