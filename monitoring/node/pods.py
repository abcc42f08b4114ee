"""Pods as Prometheus's Kubernetes service discovery presents them."""

from collections.abc import Iterator
from sys import intern
from typing import Any, NamedTuple, Self

from monitoring.node import meta_labels
from monitoring.node.index import LONGEST_VALUE, is_known_label

Json = dict[str, Any]

FINISHED = ("Failed", "Succeeded")
_UNFINISHED = ("Pending", "Running", "Unknown", "")
_MOST_KEYS = 300


class Port(NamedTuple):
    """`is_init_only` is true for the port of an init container that ends before the pod runs."""

    name: str
    number: int
    container: str
    protocol: str
    is_init_only: bool


class Pod(NamedTuple):
    """What the job index can ask about a pod, which is all that the sidecar keeps of it.

    `labels` has every value that a discovery label can take for this pod, on any port and until it finishes.
    It is None for a pod with too many to keep. Such a pod may have any labels, in its namespace.
    `terminating_uid` is its UID, once it has been terminating for a while.
    """

    namespace: str
    name: str
    labels: tuple[tuple[str, str], ...] | None
    ports: tuple[Port, ...]
    terminating_uid: str = ""

    @property
    def size(self) -> int:
        """Its memory, in units of about 200 bytes."""
        return 1 + len(self.ports) + sum(1 + (len(name) + len(value)) // 100 for name, value in self.labels or ())

    @classmethod
    def of(cls, pod: Json) -> Self:
        """`pod` has no spec if it was too large to read."""
        meta = pod["metadata"]
        ports = ports_of(pod) if "spec" in pod else ()
        keys = len(meta.get("labels") or ()) + len(meta.get("annotations") or ())
        if "spec" not in pod or keys + len(ports) + len(pod["spec"]["containers"]) > _MOST_KEYS:
            return cls(meta["namespace"], meta["name"], None, ports[:_MOST_KEYS])
        labels = {(name, value[: LONGEST_VALUE + 1]) for name, value in pod_labels(pod) if is_known_label(name)}
        labels |= {
            (name, each[name])
            for each in port_labels(pod)
            for name in (meta_labels.CONTAINER, meta_labels.PORT_NAME, meta_labels.PORT_NUMBER)
        }
        if labels.isdisjoint((meta_labels.PHASE, phase) for phase in FINISHED):
            labels |= {(meta_labels.PHASE, phase) for phase in _UNFINISHED}
        interned = sorted((intern(name), intern(value)) for name, value in labels)
        return cls(meta["namespace"], meta["name"], tuple(interned), ports)


def pod_labels(pod: Json) -> Iterator[tuple[str, str]]:
    """Yield the labels that all of a pod's targets share. Their values may be empty."""
    meta, status = pod["metadata"], pod.get("status") or {}
    owner: Json = next((each for each in meta.get("ownerReferences") or () if each.get("controller")), {})
    ready = next((each["status"] for each in status.get("conditions") or () if each["type"] == "Ready"), "unknown")
    facts = {
        "uid": meta.get("uid"),
        "ip": _ip(pod),
        "host_ip": status.get("hostIP"),
        "node_name": pod["spec"].get("nodeName"),
        "phase": status.get("phase"),
        "ready": ready.lower(),
        "controller_kind": owner.get("kind"),
        "controller_name": owner.get("name"),
    }
    yield meta_labels.NAMESPACE, meta["namespace"]
    yield from ((meta_labels.POD + name, value or "") for name, value in facts.items())
    yield from meta_labels.object_labels("pod", meta)


def port_labels(pod: Json) -> Iterator[meta_labels.Labels]:
    """Yield the further labels of each target: one for each declared port, and one for a container that has none."""
    ids = {each["name"]: each.get("containerID", "") for each in container_statuses(pod)}
    for container, is_init in _containers(pod):
        own = {
            meta_labels.CONTAINER: container["name"],
            f"{meta_labels.POD}container_id": ids.get(container["name"], ""),
            f"{meta_labels.POD}container_image": container.get("image", ""),
            f"{meta_labels.POD}container_init": "true" if is_init else "false",
        }
        if not container.get("ports"):
            yield own | {meta_labels.ADDRESS: _ip(pod), meta_labels.PORT_NAME: "", meta_labels.PORT_NUMBER: ""}
        for port in _ports(container, is_init):
            names = {
                meta_labels.PORT_NAME: port.name,
                meta_labels.PORT_NUMBER: str(port.number),
                f"{meta_labels.POD}container_port_protocol": port.protocol,
            }
            yield own | names | {meta_labels.ADDRESS: meta_labels.host_and_port(_ip(pod), port.number)}


def ports_of(pod: Json) -> tuple[Port, ...]:
    return tuple(port for container, is_init in _containers(pod) for port in _ports(container, is_init))


def container_statuses(pod: Json) -> list[Json]:
    status = pod.get("status") or {}
    return [*(status.get("containerStatuses") or ()), *(status.get("initContainerStatuses") or ())]


def _containers(pod: Json) -> Iterator[tuple[Json, bool]]:
    yield from ((each, False) for each in pod["spec"]["containers"])
    yield from ((each, True) for each in pod["spec"].get("initContainers") or ())


def _ports(container: Json, is_init: bool) -> Iterator[Port]:
    ends = is_init and container.get("restartPolicy") != "Always"
    for port in container.get("ports") or ():
        yield Port(port.get("name") or "", port["containerPort"], container["name"], port.get("protocol", "TCP"), ends)


def _ip(pod: Json) -> str:
    """A pod in a manifest has no address yet, so a word takes its place."""
    return (pod.get("status") or {}).get("podIP") or "POD_IP"
