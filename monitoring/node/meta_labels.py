"""The names of the labels that Prometheus's Kubernetes service discovery gives."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

Labels = dict[str, str]

ADDRESS = "__address__"
META = "__meta_kubernetes_"
NAMESPACE = f"{META}namespace"
SERVICE_NAME = f"{META}service_name"
POD = f"{META}pod_"
POD_NAME, POD_IP, POD_NODE, PHASE = f"{POD}name", f"{POD}ip", f"{POD}node_name", f"{POD}phase"
CONTROLLER_KIND, CONTAINER = f"{POD}controller_kind", f"{POD}container_name"
PORT_NAME, PORT_NUMBER = f"{POD}container_port_name", f"{POD}container_port_number"

_NOT_IN_NAMES = re.compile(r"[^a-zA-Z0-9_]")


def discovered_name(key: str) -> str:
    """The key of a Kubernetes label or annotation, as service discovery spells it."""
    return _NOT_IN_NAMES.sub("_", key)


def meta_label(role: str, key: str, field: str = "label") -> str:
    return f"{META}{role}_{field}_{discovered_name(key)}"


def meta_labels(role: str, values: Mapping[str, str], field: str = "label") -> Iterator[tuple[str, str]]:
    """Yield two labels for each of an object's labels or annotations: one for its value, and one for its presence.

    Two keys can get the same name. Prometheus then keeps either value.
    """
    for key, value in values.items():
        name = discovered_name(key)
        yield f"{META}{role}_{field}_{name}", value
        yield f"{META}{role}_{field}present_{name}", "true"


def object_labels(role: str, metadata: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    yield f"{META}{role}_name", metadata["name"]
    yield from meta_labels(role, metadata.get("labels") or {})
    yield from meta_labels(role, metadata.get("annotations") or {}, "annotation")


def host_and_port(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
