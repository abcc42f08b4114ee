"""The declarations of Google's monitor kinds."""

from functools import partial

from monitoring.common.models import GROUP, Json
from monitoring.kinds.base import Crd, Kind, Renderer
from monitoring.kinds.google.admission import OWN_NAMESPACE_ONLY, own_namespace_rule, refuse_secret_namespaces
from monitoring.kinds.google.jobs import jobs_of, secrets_of
from monitoring.kinds.google.models import ClusterPodSpec, NodeSpec, PodSpec
from monitoring.kinds.google.nodes import node_jobs
from monitoring.kinds.google.pods import pod_jobs
from monitoring.kinds.statuses import MonitorStatus
from monitoring.outputs.nodes.settings import NODES

# Advice for the fields of prometheus-operator's PodMonitor that people write in these kinds.
_CLUSTER_WIDE = "a PodMonitoring has no such field; use a ClusterPodMonitoring, which"
_IN_BOTH = {
    "relabelings": "this kind has no equivalent; to copy a pod's label use targetLabels.fromPod, or use a PodMonitor",
    "jobLabel": "this kind has no equivalent, as its job label is its name; to choose that label, use a PodMonitor",
    "podMetricsEndpoints": 'this is a PodMonitor\'s field; did you mean "endpoints"?',
    "podTargetLabels": "this is a PodMonitor's field; use targetLabels.fromPod",
    "sampleLimit": "this is a PodMonitor's field; use limits.samples",
}
_IN_POD_MONITORING = {
    **_IN_BOTH,
    "namespaceSelector": f"{_CLUSTER_WIDE} selects the pods of every namespace",
    "honorLabels": f"{_CLUSTER_WIDE} has honorLabels",
}
_IN_CLUSTER_POD_MONITORING = {**_IN_BOTH, "namespaceSelector": "this kind selects in every namespace; remove the field"}


_POD_RENDERERS = (Renderer(NODES, partial(jobs_of, pod_jobs, PodSpec), partial(secrets_of, PodSpec)),)
_CLUSTER_POD_RENDERERS = (
    Renderer(NODES, partial(jobs_of, pod_jobs, ClusterPodSpec), partial(secrets_of, ClusterPodSpec)),
)
_NODE_RENDERERS = (Renderer(NODES, partial(jobs_of, node_jobs, NodeSpec)),)


def _crd(description: str, *validations: Json) -> Crd:
    columns = (
        {"name": "Targets", "type": "integer", "jsonPath": ".status.targets.active"},
        {"name": "Unhealthy", "type": "integer", "jsonPath": ".status.targets.unhealthy"},
    )
    return Crd(description, "What to scrape, and how.", MonitorStatus, columns, validations)


GOOGLE_MONITORS = (
    Kind(
        name="PodMonitoring",
        group=GROUP,
        plural="podmonitorings",
        namespaced=True,
        versions=("v1", "v1alpha1"),
        model=PodSpec,
        renderers=_POD_RENDERERS,
        foreign_fields=_IN_POD_MONITORING,
        crd=_crd(
            "Scrapes the selected pods of its own namespace.",
            *(own_namespace_rule(*place) for place in OWN_NAMESPACE_ONLY),
        ),
        admit=refuse_secret_namespaces,
        target_role="pod",
    ),
    Kind(
        name="ClusterPodMonitoring",
        group=GROUP,
        plural="clusterpodmonitorings",
        namespaced=False,
        versions=("v1", "v1alpha1"),
        model=ClusterPodSpec,
        renderers=_CLUSTER_POD_RENDERERS,
        foreign_fields=_IN_CLUSTER_POD_MONITORING,
        crd=_crd("Scrapes the selected pods of every namespace."),
        target_role="pod",
    ),
    Kind(
        name="ClusterNodeMonitoring",
        group=GROUP,
        plural="clusternodemonitorings",
        namespaced=False,
        model=NodeSpec,
        renderers=_NODE_RENDERERS,
        crd=_crd("Scrapes the kubelets of the selected nodes."),
        target_role="node",
    ),
)
