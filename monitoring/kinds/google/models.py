"""The specs of PodMonitoring, ClusterPodMonitoring and ClusterNodeMonitoring."""

from typing import Annotated

from pydantic import ConfigDict

from monitoring.common.models import (
    Admitted,
    Atomic,
    Duration,
    IntOrString,
    Model,
    at_most,
    cel,
    defaulted,
    one_of,
    optional,
    required,
)
from monitoring.relabel.spec import TargetLabel
from monitoring.scrape.http_models import ONE_AUTH, HttpClient
from monitoring.scrape.models import Endpoint, Limits, Selector

POD_METADATA = ("container", "node", "pod", "top_level_controller_name", "top_level_controller_type")
CLUSTER_METADATA = tuple(sorted(("namespace", *POD_METADATA)))
_TIMEOUT = ("has(self.timeout) ? self.timeout <= self.interval : true", "timeout may not be longer than interval")

Port = Annotated[
    IntOrString,
    Admitted(
        {"minLength": 1, "maxLength": 253, **cel(("self != 0", "0 is not a port"))},
        lambda port: len(str(port)) <= 253,
        "is longer than 253 characters",
    ),
]
Endpoints = Admitted({"minItems": 1, "maxItems": 10}, lambda items: len(items) <= 10, "has more than 10 entries")
Unique = Admitted({"x-kubernetes-list-type": "set"}, lambda items: len(set(items)) == len(items), "repeats an entry")


class PodEndpoint(HttpClient, Endpoint):
    model_config = ConfigDict(json_schema_extra=cel(_TIMEOUT, ONE_AUTH))

    port: Port = required(
        "A container port's name (a regex will do), or a number, which the pod need not declare. "
        "A number gives one target for each pod, with no `container` label."
    )


class ClusterPodEndpoint(PodEndpoint):
    honor_labels: bool = optional("Lets the target's own labels win over the target labels, `namespace` too.", False)


class NodeTls(Model):
    insecure_skip_verify: bool = optional("Accept any certificate from the node.", False)


class NodeEndpoint(Endpoint):
    model_config = ConfigDict(json_schema_extra={**cel(_TIMEOUT), "required": ["interval"]})

    interval: Duration = defaulted("Time between scrapes, such as `30s` or `1m30s`.", "1m")
    tls: NodeTls = optional("TLS settings. The cluster's own authority is trusted.", NodeTls)


class LabelCopy(Model):
    source: str = required("The pod label to copy.", alias="from")
    to: TargetLabel = optional("The target label to write; the same name when left out.", "")


class TargetLabels(Model):
    metadata: Annotated[list[Annotated[str, one_of(*POD_METADATA)]], Unique] = defaulted(
        "Facts about the pod to add as labels. An empty list adds none.",
        [name for name in POD_METADATA if name != "node"],
    )
    from_pod: Annotated[list[LabelCopy], at_most(100)] = optional("Pod labels to copy, in order.", list)


class ClusterTargetLabels(TargetLabels):
    metadata: Annotated[list[Annotated[str, one_of(*CLUSTER_METADATA)]], Unique] = defaulted(
        "Facts about the pod to add as labels. An empty list adds none, not even `namespace`.",
        [name for name in CLUSTER_METADATA if name != "node"],
    )


class Spec(Model):
    limits: Limits = optional("A scrape that passes one of these fails as a whole. 0 means the cluster's.", Limits)


class PodsSpec(Spec):
    selector: Annotated[Selector, Atomic] = required("The pods to scrape, by their labels. Empty selects all.")
    filter_running: bool = optional("Leaves out pods that have Failed or Succeeded; true when left out.", True)


class PodSpec(PodsSpec):
    endpoints: Annotated[list[PodEndpoint], Endpoints] = required("What to scrape on each pod.")
    target_labels: TargetLabels = defaulted("Labels to add to every series.", TargetLabels, stored={})


class ClusterPodSpec(PodsSpec):
    endpoints: Annotated[list[ClusterPodEndpoint], Endpoints] = required("What to scrape on each pod.")
    target_labels: ClusterTargetLabels = defaulted("Labels to add to every series.", ClusterTargetLabels, stored={})


class NodeSpec(Spec):
    selector: Annotated[Selector, Atomic] = optional("The nodes to scrape, by their labels; all by default.", Selector)
    endpoints: Annotated[list[NodeEndpoint], Endpoints] = required("What to scrape on each node's kubelet.")


MonitorSpec = PodSpec | ClusterPodSpec | NodeSpec
