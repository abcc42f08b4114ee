"""An object of any registered kind, as its renderer takes it."""

from dataclasses import dataclass, field
from sys import intern
from typing import Self

import orjson

from monitoring.common.labels import interned
from monitoring.common.models import Json
from monitoring.common.service import SERVICE, Service


def key_of(kind: str, namespace: str, name: str) -> str:
    return f"{kind}/{namespace}/{name}" if namespace else f"{kind}/{name}"


def namespace_of(key: str) -> str:
    """Empty for the key of a cluster-scoped object."""
    return "".join(key.split("/")[1:-1])


def compact(value: object) -> bytes:
    # The copy matters: orjson's own result sits in a buffer of several times its size.
    return bytes(memoryview(orjson.dumps(value, option=orjson.OPT_SORT_KEYS)))


@dataclass(frozen=True, slots=True)
class Monitor:
    """Equal monitors render to the same text. The spec stays JSON, which takes a tenth of a parsed one's memory."""

    kind: str
    namespace: str
    name: str
    spec: bytes
    uid: str = ""
    generation: int = 0
    created: str = ""
    labels: tuple[tuple[str, str], ...] = ()
    """Kept only for the kinds of a source, whose selector reads them."""
    trusted: bool = False
    """Whether it comes from a source, and its namespace is among `sources.trustedNamespaces`."""
    services: tuple[Service, ...] = field(default=(), hash=False)
    """The Services that it selects."""
    beside_annotations: bool = False
    """Whether one of those Services is also scraped for its annotations."""
    selected_by: str = ""
    """For a Service as one monitor selects it: the key of that monitor."""
    key: str = field(init=False)

    def __post_init__(self) -> None:
        key = f"{self.selected_by}/{self.name}.{self.namespace}" if self.selected_by else self.object_key
        object.__setattr__(self, "key", key)

    @property
    def object_key(self) -> str:
        return key_of(self.kind, self.namespace, self.name)

    @property
    def is_selected_from_outside(self) -> bool:
        return bool(self.selected_by) and namespace_of(self.selected_by) != self.namespace

    def differs_only_in_services(self, other: "Monitor") -> bool:
        return all(getattr(self, name) == getattr(other, name) for name in ("spec", "uid", "created", "trusted"))

    def selected(self, service: Service) -> "Monitor":
        """Stands for the jobs that this monitor has for one Service. They count against the Service's namespace."""
        name, created = (SERVICE.name, service.namespace, service.name), max(self.created, service.created)
        return Monitor(*name, b"{}", service.uid, created=created, services=(service,), selected_by=self.key)

    @classmethod
    def of(cls, kind: str, obj: Json, *, with_labels: bool = False) -> Self:
        meta = obj["metadata"]
        return cls(
            kind,
            intern(meta.get("namespace", "")),
            meta["name"],
            compact(obj.get("spec", {})),
            meta.get("uid", ""),
            meta.get("generation", 0),
            meta.get("creationTimestamp", ""),
            tuple(interned(meta.get("labels")).items()) if with_labels else (),
        )
