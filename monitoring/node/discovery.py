"""A pod or a node with all that service discovery gives for it. The commands work out its targets from this."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Self

from monitoring.node.meta_labels import ADDRESS, META, PHASE, Labels, host_and_port, object_labels
from monitoring.node.pods import Json, Port, container_statuses, pod_labels, port_labels, ports_of

_ADDRESS_ORDER = ("InternalIP", "InternalDNS", "ExternalIP", "ExternalDNS", "LegacyHostIP", "Hostname")
_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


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
    ports: tuple[Port, ...] = ()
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
        meta = _without_last_applied(pod["metadata"])
        reasons = {
            each["name"]: each.get("state", {}).get("waiting", {}).get("reason") for each in container_statuses(pod)
        }
        return cls(
            *("pod", "Pod", meta["namespace"], meta["name"], pod["spec"].get("nodeName", "")),
            has_address=bool(pod.get("status", {}).get("podIP")),
            labels=meta.get("labels", {}),
            annotations=meta["annotations"],
            meta_labels=_non_empty(pod_labels(pod | {"metadata": meta})),
            variants=[_non_empty(each.items()) for each in port_labels(pod)],
            ports=ports_of(pod),
            waiting=_non_empty(reasons.items()),
            absence="is being deleted" if "deletionTimestamp" in meta else "",
        )

    @classmethod
    def of_node(cls, node: Json) -> Self:
        meta, status = _without_last_applied(node["metadata"]), node.get("status", {})
        addresses = {each["type"]: each["address"] for each in reversed(status.get("addresses", []))}
        host = next((addresses[kind] for kind in _ADDRESS_ORDER if kind in addresses), "")
        port = status.get("daemonEndpoints", {}).get("kubeletEndpoint", {}).get("Port", 0)
        facts = {f"{META}node_address_{kind}": address for kind, address in addresses.items()}
        facts[f"{META}node_provider_id"] = node.get("spec", {}).get("providerID", "")
        return cls(
            *("node", "Node", "", meta["name"], meta["name"], bool(host), meta.get("labels", {}), meta["annotations"]),
            meta_labels=_non_empty([*facts.items(), *object_labels("node", meta)]),
            variants=[{ADDRESS: host_and_port(host or "NODE_IP", port), "instance": meta["name"]}],
        )


def _without_last_applied(meta: Json) -> Json:
    """That annotation holds a copy of the whole object. The copies of a cluster's pods would fill the memory."""
    return meta | {
        "annotations": {key: text for key, text in meta.get("annotations", {}).items() if key != _LAST_APPLIED}
    }


def _non_empty(labels: Iterable[tuple[str, str]]) -> Labels:
    return {name: value for name, value in labels if value}
