"""Pods and nodes as Prometheus's Kubernetes service discovery presents them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from monitoring.node.meta_labels import ADDRESS, META, NAMESPACE, PHASE, discovered_name

Json = dict[str, Any]
Labels = dict[str, str]

_ADDRESS_ORDER = ("InternalIP", "InternalDNS", "ExternalIP", "ExternalDNS", "LegacyHostIP", "Hostname")
_LONGEST_ANNOTATION = 256


class Port(NamedTuple):
    """`is_init_only` is true for the port of an init container that ends before the pod runs."""

    name: str
    number: int
    container: str = ""
    protocol: str = "TCP"
    is_init_only: bool = False


@dataclass(frozen=True, eq=False)
class Candidate:
    """A pod or a node that a job may make targets of.

    Discovery gives one label set for each of `variants`, and none while the object has no address. `waiting` has the
    reason of each container that waits. `workload_labels` are those of the manifest that holds the pod's template.
    `absence` says why the pod will not be there to be scraped, as the end of a sentence about it.
    """

    role: str
    kind: str
    namespace: str
    name: str
    node: str
    has_address: bool
    labels: Labels
    annotations: Labels
    meta_labels: Labels
    variants: list[Labels]
    ports: list[Port] = field(default_factory=list)
    waiting: dict[str, str] = field(default_factory=dict)
    workload_labels: Labels = field(default_factory=dict)
    absence: str = ""

    def __str__(self) -> str:
        return "/".join(filter(None, (self.kind, self.namespace, self.name)))

    @property
    def phase(self) -> str:
        return self.meta_labels.get(PHASE, "")

    def label_sets(self) -> Iterator[Labels]:
        return (self.meta_labels | variant for variant in self.variants)

    @classmethod
    def of_pod(cls, pod: Json) -> Self:
        meta, spec, status = pod["metadata"], pod["spec"], pod.get("status", {})
        node, ip, labels = spec.get("nodeName", ""), status.get("podIP", ""), meta.get("labels", {})
        return cls(
            *("pod", "Pod", meta["namespace"], meta["name"], node, bool(ip), labels, _annotations(meta)),
            meta_labels={
                NAMESPACE: meta["namespace"],
                **_pod_labels(meta, node, status),
                **_object_labels("pod", meta),
            },
            variants=list(_container_labels(spec, status, ip or "POD_IP")),
            ports=list(_ports(spec)),
            waiting=_waiting_reasons(status),
            absence="is being deleted" if "deletionTimestamp" in meta else "",
        )

    @classmethod
    def of_node(cls, node: Json) -> Self:
        meta, status = node["metadata"], node.get("status", {})
        addresses = {each["type"]: each["address"] for each in reversed(status.get("addresses", []))}
        host = next((addresses[kind] for kind in _ADDRESS_ORDER if kind in addresses), "")
        port = status.get("daemonEndpoints", {}).get("kubeletEndpoint", {}).get("Port", 0)
        values = {f"address_{discovered_name(kind)}": address for kind, address in addresses.items()}
        values["provider_id"] = node.get("spec", {}).get("providerID", "")
        return cls(
            *("node", "Node", "", meta["name"], meta["name"], bool(host), meta.get("labels", {}), _annotations(meta)),
            meta_labels=_named("node", values) | _object_labels("node", meta),
            variants=[{ADDRESS: _joined(host or "NODE_IP", port), "instance": meta["name"]}],
        )


def meta_labels_of(role: str, labels: Mapping[str, str], prefix: str = "label") -> Labels:
    values = {f"{prefix}_{discovered_name(key)}": value for key, value in labels.items()}
    return _named(role, values | {f"{prefix}present_{discovered_name(key)}": "true" for key in labels})


def _ports(spec: Json) -> Iterator[Port]:
    for section in ("containers", "initContainers"):
        for container in spec.get(section, []):
            ends = section == "initContainers" and container.get("restartPolicy") != "Always"
            for port in container.get("ports", []):
                protocol = port.get("protocol", "TCP")
                yield Port(port.get("name", ""), port["containerPort"], container["name"], protocol, ends)


def _waiting_reasons(status: Json) -> dict[str, str]:
    statuses = status.get("containerStatuses", []) + status.get("initContainerStatuses", [])
    reasons = {each["name"]: each.get("state", {}).get("waiting", {}).get("reason") for each in statuses}
    return {name: reason for name, reason in reasons.items() if reason}


def _annotations(meta: Json) -> Labels:
    """Long annotations, such as kubectl's last applied configuration, are left out: they would fill the memory."""
    return {key: value for key, value in meta.get("annotations", {}).items() if len(value) <= _LONGEST_ANNOTATION}


def _object_labels(role: str, meta: Json) -> Labels:
    annotations = meta_labels_of(role, _annotations(meta), "annotation")
    return _named(role, {"name": meta["name"]}) | meta_labels_of(role, meta.get("labels", {})) | annotations


def _pod_labels(meta: Json, node: str, status: Json) -> Labels:
    owner: Json = next((each for each in meta.get("ownerReferences", []) if each.get("controller")), {})
    ready = next((each["status"] for each in status.get("conditions", []) if each["type"] == "Ready"), "unknown")
    values = {"ip": status.get("podIP") or "POD_IP", "host_ip": status.get("hostIP", ""), "uid": meta.get("uid", "")}
    values |= {"phase": status.get("phase", ""), "ready": ready.lower(), "node_name": node}
    return _named("pod", values | {"controller_kind": owner.get("kind", ""), "controller_name": owner.get("name", "")})


def _container_labels(spec: Json, status: Json, ip: str) -> Iterator[Labels]:
    for containers, statuses, is_init in (
        ("containers", "containerStatuses", "false"),
        ("initContainers", "initContainerStatuses", "true"),
    ):
        ids = {each["name"]: each.get("containerID", "") for each in status.get(statuses, [])}
        for container in spec.get(containers, []):
            name, image = container["name"], container.get("image", "")
            own = _named("pod_container", {"name": name, "id": ids.get(name, ""), "image": image, "init": is_init})
            if not container.get("ports"):
                yield own | {ADDRESS: ip}
            for port in container.get("ports", []):
                number, protocol = port["containerPort"], port.get("protocol", "TCP")
                values = {"name": port.get("name", ""), "number": str(number), "protocol": protocol}
                yield own | _named("pod_container_port", values) | {ADDRESS: _joined(ip, number)}


def _named(prefix: str, values: Mapping[str, str]) -> Labels:
    return {f"{META}{prefix}_{name}": value for name, value in values.items() if value}


def _joined(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
