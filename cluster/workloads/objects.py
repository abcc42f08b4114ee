"""What is kept in memory of a component's workload, and of its pods."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, NamedTuple, Self

from kube.resources import Json
from monitoring.common.containers import value_at
from monitoring.common.shards import ONLY_SHARD, Shard
from monitoring.node.pods import FINISHED, container_statuses

TOKEN_ANNOTATION = "promstage/outputs"
_SIDECAR_PORT = "sidecar"
SHARD_LABEL = "promstage/shard"
REPORTS_PORT = "reports"
"""The name of the port at which a pod serves what names a tenant. It takes TLS alone."""


class Workload(NamedTuple):
    """`port` is the name of the container port at which its pods serve their API.

    `extra` names a second workload of that kind, which may be absent. Its pods have the first one's label
    `app.kubernetes.io/name`, and count as its pods. With `has_shards`, the same holds for NAME-1, NAME-2 and so on.
    """

    kind: Literal["DaemonSet", "Deployment", "StatefulSet"]
    name: str
    port: str = ""
    extra: str = ""
    has_shards: bool = False

    def __str__(self) -> str:
        return f"{self.kind} {self.name}"


@dataclass(frozen=True)
class ObservedWorkload:
    """`sidecar_for` is the `--collector` of its promstage-sidecar, or empty when it has none."""

    desired: int
    ready: int
    mounted: frozenset[tuple[str, str]]
    sidecar_for: str
    images: tuple[str, ...]
    reads_parts: bool = False

    @classmethod
    def of(cls, obj: Json) -> Self:
        pod, status = obj["spec"]["template"]["spec"], obj.get("status", {})
        containers = pod["containers"] + pod.get("initContainers", [])
        running = [*pod["containers"], *(each for each in containers if each.get("restartPolicy") == "Always")]
        names = {mount["name"] for container in running for mount in container.get("volumeMounts", [])}
        mounted = (each for volume in pod.get("volumes", []) if volume["name"] in names for each in _sources(volume))
        flags = sidecar_flags(pod)
        desired = obj["spec"].get("replicas", status.get("desiredNumberScheduled", 0))
        ready = status.get("readyReplicas", status.get("numberReady", 0))
        images = tuple(container.get("image", "") for container in pod["containers"])
        return cls(desired, ready, frozenset(mounted), flags.get("--collector", ""), images, "--parts" in flags)


@dataclass(frozen=True, slots=True)
class ObservedPod:
    """A URL is empty when the pod has no such port, or no address yet."""

    name: str
    api_url: str
    sidecar_url: str = ""
    uid: str = ""
    node: str = ""
    ready: bool = True
    token: str = ""
    has_restarted: bool = False
    reads_parts: bool = False
    shard: Shard = ONLY_SHARD

    @classmethod
    def of(cls, pod: Json, workload: Workload) -> Self | None:
        """None for a pod that has ended, or that belongs to another workload."""
        meta, spec, status = pod["metadata"], pod["spec"], pod.get("status", {})
        if _has_ended(pod) or not _belongs_to(workload, pod):
            return None
        containers = spec["containers"] + spec.get("initContainers", [])
        ports = {port.get("name"): port["containerPort"] for each in containers for port in each.get("ports", [])}
        ip = status.get("podIP", "")
        host = f"[{ip}]" if ":" in ip else ip
        urls = {name: f"{_scheme(name)}://{host}:{port}" for name, port in ports.items() if host}
        api, sidecar = urls.get(workload.port, ""), urls.get(REPORTS_PORT) or urls.get(_SIDECAR_PORT, "")
        ready = any(each["type"] == "Ready" and each["status"] == "True" for each in status.get("conditions", []))
        token = meta.get("annotations", {}).get(TOKEN_ANNOTATION, "").partition("+")[0]
        has_restarted = any(each.get("restartCount") for each in container_statuses(pod))
        flags, node = sidecar_flags(spec), spec.get("nodeName", "")
        shard = Shard.of_pod(meta["name"], flags)
        return cls(
            meta["name"], api, sidecar, meta["uid"], node, ready, token, has_restarted, "--parts" in flags, shard
        )

    @property
    def place(self) -> str:
        """A pod that replaces another, and takes over its spool, has the same."""
        return place_of(self.name, self.node, self.shard)


def place_of(name: str, node: str, shard: Shard) -> str:
    return f"{node or name}/{shard.number}"


def last_words(pod: Json, workload: Workload) -> str:
    """The termination message of the sidecar of a pod that has ended, or an empty text."""
    if not _has_ended(pod) or not _belongs_to(workload, pod):
        return ""
    messages = (value_at(each, "state", "terminated", "message") for each in container_statuses(pod))
    return next((each for each in messages if each and each.startswith('{"exports":')), "")


def _has_ended(pod: Json) -> bool:
    return "deletionTimestamp" in pod["metadata"] or pod.get("status", {}).get("phase") in FINISHED


def _belongs_to(workload: Workload, pod: Json) -> bool:
    return any(_stands_for(workload, each["kind"], each["name"]) for each in pod["metadata"].get("ownerReferences", []))


def _scheme(port_name: str) -> str:
    return "https" if port_name == REPORTS_PORT else "http"


def _stands_for(workload: Workload, kind: str, name: str) -> bool:
    """Whether a pod's owner is the workload, or the ReplicaSet of that Deployment."""
    if kind == "ReplicaSet":
        kind, name = "Deployment", name.rpartition("-")[0]
    first, _, number = name.rpartition("-")
    is_shard = workload.has_shards and first == workload.name and number.isdecimal()
    return kind == workload.kind and (is_shard or name in (workload.name, workload.extra))


def _sources(volume: Json) -> list[tuple[str, str]]:
    found = []
    for source in volume.get("projected", {}).get("sources", [volume]):
        if config_map := source.get("configMap"):
            found.append(("ConfigMap", config_map.get("name", "")))
        if secret := source.get("secret"):
            found.append(("Secret", secret.get("name") or secret.get("secretName", "")))
    return found


def sidecar_flags(pod_spec: Json) -> dict[str, str]:
    """The word that follows each flag of its promstage-sidecar. It is empty for a pod that has none."""
    for container in pod_spec["containers"] + pod_spec.get("initContainers", []):
        words = " ".join([*container.get("command", []), *container.get("args", [])]).replace("=", " ").split()
        if any(word.endswith("promstage-sidecar") for word in words):
            return {"--collector": "prometheus"} | dict(pairwise(words))
    return {}
