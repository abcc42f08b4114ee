"""What manifests cannot show: the pods of custom kinds, injected containers, and a namespace that is left to -n."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self

from monitoring.common.models import GROUP
from monitoring.manifests.bundle import Manifest
from monitoring.node.discovery import Candidate
from monitoring.scrape.targets import ScrapeJob

# API groups that charts often use, and whose objects start no pod. Workloads are recognized separately.
_GROUPS_WITHOUT_PODS = re.compile(
    rf"|apps|batch|autoscaling|policy|extensions|(.*\.)?k8s\.io|{re.escape(GROUP)}|(.*\.)?cert-manager\.io|.*\.istio\.io"
    r"|.*\.linkerd\.io|(.*\.)?external-secrets\.io|bitnami\.com|secrets-store\.csi\.x-k8s\.io|cilium\.io|kyverno\.io"
    r"|traefik\.(io|containo\.us)|(route|security)\.openshift\.io|cloud\.google\.com|networking\.gke\.io|.*\.k8s\.aws"
)
_KINDS_WITHOUT_PODS = re.compile(r".*(Monitor|Rule|Policy|Secret|Dashboard|Route)|Probe|ScrapeConfig|ScaledObject")
_ASKS_FOR_INJECTION = re.compile(r".*inject.*|dapr\.io/enabled|istio\.io/rev")
_DECLINED = ("false", "disabled", "off", "no")
# The ports and labels that Istio, Linkerd, Dapr, Consul and Kuma add to a pod.
_INJECTED_PORT = re.compile(r".*envoy-prom|linkerd-(admin|proxy)|dapr-.*")
_INJECTED_LABEL = re.compile(r".*_(istio_io|linkerd_io|dapr_io|kuma_io|consul_hashicorp_com)_.*")


@dataclass(frozen=True)
class Unknowns:
    """Empty for a cluster.

    `custom_objects` has the keys of the objects that may start pods, by namespace. `injected_namespaces` are those
    whose Namespace object asks for injection. `unplaced` has the keys of the manifests that name no namespace, unless
    the user gave -n.
    """

    is_offline: bool = False
    custom_objects: dict[str, list[str]] = field(default_factory=dict)
    injected_namespaces: frozenset[str] = frozenset()
    unplaced: frozenset[str] = frozenset()

    @classmethod
    def of(cls, others: Iterable[Manifest], workloads: Iterable[Candidate], unplaced: Iterable[str]) -> Self:
        known, custom, injected = {str(each) for each in workloads}, dict[str, list[str]](), set[str]()
        for manifest in others:
            kind, metadata = manifest.obj["kind"], manifest.obj["metadata"]
            group = manifest.obj["apiVersion"].rpartition("/")[0]
            if kind == "Namespace" and any(map(_injection_key, (metadata.get("labels"), metadata.get("annotations")))):
                injected.add(str(metadata.get("name")))
            elif not (
                manifest.key in known or _GROUPS_WITHOUT_PODS.fullmatch(group) or _KINDS_WITHOUT_PODS.fullmatch(kind)
            ):
                custom.setdefault(str(metadata["namespace"]), []).append(manifest.key)
        return cls(True, custom, frozenset(injected), frozenset(unplaced))

    def pod_makers(self, job: ScrapeJob) -> list[str]:
        """The custom objects whose pods the job might select."""
        return [
            key
            for namespace, keys in self.custom_objects.items()
            for key in keys
            if key in self.unplaced or job.covers(namespace)
        ]

    def injection(self, pod: Candidate, port: str) -> str:
        """Why the pod may get a port of this name when it is created. Empty when nothing suggests that."""
        if not self.is_offline:
            return ""
        if _INJECTED_PORT.fullmatch(port):
            return "a service mesh adds a port of this name"
        if key := _injection_key(pod.labels) or _injection_key(pod.annotations):
            return f"its {key} asks for a container to be injected"
        return "its namespace asks for a container to be injected" if pod.namespace in self.injected_namespaces else ""

    def selects_injected_label(self, job: ScrapeJob) -> bool:
        keeps = (rule for rule in job.filters("selector") if rule.action == "keep")
        return self.is_offline and any(_INJECTED_LABEL.fullmatch(rule.source_labels[0]) for rule in keeps)


def _injection_key(labels: object) -> str:
    pairs = labels.items() if isinstance(labels, dict) else ()
    asking = (key for key, value in pairs if _ASKS_FOR_INJECTION.fullmatch(key) and str(value).lower() not in _DECLINED)
    return next(asking, "")
