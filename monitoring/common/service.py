"""The fields of a Service that rendering needs, and a monitor's query for Services."""

from dataclasses import dataclass
from sys import intern
from typing import NamedTuple, Self

from monitoring.common.labels import LabelSelector, interned
from monitoring.common.models import Json
from monitoring.common.resource_type import ResourceType

SERVICE = ResourceType(name="Service", group="", plural="services", namespaced=True)
SERVICE_LEFT_OUT = "ServiceLeftOut"
"""The reason that is reported for a Service which a monitor selects, and which a limit keeps out of the config."""
NO_SERVICE = "NoService"
"""The reason of the warning that a monitor selects no Service."""


class ServicePort(NamedTuple):
    """`target` is the number or the name of the pods' port."""

    name: str
    port: int
    target: int | str
    protocol: str

    @classmethod
    def of(cls, port: Json) -> Self:
        target = port.get("targetPort") or port["port"]
        target = intern(target) if isinstance(target, str) else target
        return cls(intern(port.get("name", "")), port["port"], target, intern(port.get("protocol", "TCP")))


@dataclass(frozen=True, slots=True)
class Service:
    """With an empty `selector`, Kubernetes gives the Service no endpoints, but another controller may add some."""

    namespace: str
    name: str
    labels: dict[str, str]
    annotations: dict[str, str]
    selector: dict[str, str]
    ports: tuple[ServicePort, ...]
    is_headless: bool = False
    is_external_name: bool = False
    publishes_not_ready: bool = False
    uid: str = ""
    created: str = ""

    @classmethod
    def of(cls, obj: Json) -> Self:
        meta, spec = obj["metadata"], obj.get("spec", {})
        is_external_name = spec.get("type") == "ExternalName"
        return cls(
            intern(meta["namespace"]),
            intern(meta["name"]),
            interned(meta.get("labels")),
            interned(meta.get("annotations")),
            {} if is_external_name else interned(spec.get("selector")),
            tuple(map(ServicePort.of, spec.get("ports", ()))),
            spec.get("clusterIP") == "None",
            is_external_name,
            spec.get("publishNotReadyAddresses", False),
            meta.get("uid", ""),
            intern(meta.get("creationTimestamp", "")),
        )

    def __str__(self) -> str:
        return f"Service {self.namespace}/{self.name}"


class ServiceQuery(NamedTuple):
    """`namespaces` is None for all of them."""

    namespaces: tuple[str, ...] | None
    selector: LabelSelector
