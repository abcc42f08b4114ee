"""The pod that a workload's manifest would run. Words in capitals replace the values that only a cluster decides."""

from dataclasses import replace

from pydantic import Field

from monitoring.common.containers import value_at
from monitoring.common.models import Json, Model
from monitoring.common.monitor import compact
from monitoring.common.parse import parse
from monitoring.common.problems import Invalid, Path
from monitoring.node.discovery import Candidate

_TEMPLATE = ("spec", "template")
_AS_DEPLOYMENT = (_TEMPLATE, "ReplicaSet", "{}-hash", "{}-POD")
# For each kind: where its pod is, the kind and name of the pod's controller, and the pod's name.
_KINDS: dict[str, tuple[Path, str, str, str]] = {
    "Pod": ((), "", "", "{}"),
    "Deployment": _AS_DEPLOYMENT,
    "Rollout": _AS_DEPLOYMENT,
    "StatefulSet": (_TEMPLATE, "StatefulSet", "{}", "{}-0"),
    "CronJob": (("spec", "jobTemplate", *_TEMPLATE), "Job", "{}-00000000", "{}-POD"),
    **{kind: (_TEMPLATE, kind, "{}", "{}-POD") for kind in ("DaemonSet", "ReplicaSet", "ReplicationController", "Job")},
}
_GROUPS = ("", "apps", "batch", "argoproj.io")


class _Port(Model):
    name: str = ""
    container_port: int
    protocol: str = "TCP"


class _Container(Model):
    name: str
    image: str = ""
    restart_policy: str = ""
    ports: list[_Port] = Field(default_factory=list)


class _PodSpec(Model):
    containers: list[_Container] = Field(min_length=1)
    init_containers: list[_Container] = Field(default_factory=list)
    node_name: str = "NODE"


class _Owner(Model):
    kind: str
    name: str
    controller: bool = False


class _Metadata(Model):
    name: str = ""
    generate_name: str = ""
    namespace: str = ""
    labels: dict[str, str] = Field(default_factory=dict)
    annotations: dict[str, str] = Field(default_factory=dict)
    owner_references: list[_Owner] = Field(default_factory=list)


class _Template(Model):
    metadata: _Metadata = Field(default_factory=_Metadata)
    spec: _PodSpec


def candidate_of(manifest: Json) -> Candidate | None:
    """None for a manifest that is neither a node nor a workload. Raises `Invalid` for a malformed one."""
    kind = manifest["kind"]
    if kind not in (*_KINDS, "Node") or manifest["apiVersion"].rpartition("/")[0] not in _GROUPS:
        return None
    meta = parse(_Metadata, compact(manifest["metadata"]), ("metadata",))
    name = meta.name or meta.generate_name
    if not name:
        raise Invalid(("metadata", "name"), "is required")
    if kind == "Node":
        status = {"daemonEndpoints": {"kubeletEndpoint": {"Port": 10250}}}
        node = Candidate.of_node({"metadata": meta.model_dump() | {"name": name}, "status": status})
        return replace(node, has_address=True)
    if kind == "Rollout" and value_at(manifest, *_TEMPLATE) is None:  # Its workloadRef names a Deployment's template.
        return None
    pod = Candidate.of_pod(_pod(manifest, kind, name, meta.namespace))
    labels, absence = meta.labels if kind != "Pod" else {}, _absence(manifest, meta)
    return replace(pod, kind=kind, name=name, has_address=True, workload_labels=labels, absence=absence)


def _absence(manifest: Json, meta: _Metadata) -> str:
    if "helm.sh/hook" in meta.annotations and manifest["kind"] in ("Pod", "Job"):
        return f"is a Helm hook ({meta.annotations['helm.sh/hook']}), and runs only for a moment"
    if value_at(manifest, "spec", "replicas") == 0:
        return "has replicas: 0"
    return "is suspended" if value_at(manifest, "spec", "suspend") is True else ""


def _pod(manifest: Json, kind: str, name: str, namespace: str) -> Json:
    at, owner_kind, owner_name, pod_name = _KINDS[kind]
    found = value_at(manifest, *at)
    if found is None:
        raise Invalid(at, "is required")
    pod = parse(_Template, compact(found), at).model_dump(by_alias=True)
    if owner_kind:
        pod["metadata"]["ownerReferences"] = [{"controller": True, "kind": owner_kind, "name": owner_name.format(name)}]
    pod["metadata"] |= {"name": pod_name.format(name), "namespace": namespace}
    pod["metadata"]["labels"] |= _added_labels(kind, owner_name.format(name))
    return pod | {"status": {"phase": "Running"}}


def _added_labels(kind: str, owner: str) -> dict[str, str]:
    job = {"job-name": owner, "batch.kubernetes.io/job-name": owner}
    first = {"statefulset.kubernetes.io/pod-name": f"{owner}-0", "apps.kubernetes.io/pod-index": "0"}
    return {
        "Deployment": {"pod-template-hash": "hash"},
        "Rollout": {"rollouts-pod-template-hash": "hash"},
        "DaemonSet": {"controller-revision-hash": "hash"},
        "StatefulSet": {"controller-revision-hash": "hash", **first},
        "Job": job,
        "CronJob": job,
    }.get(kind, {})
