"""The Services among the manifests. In a cluster, the API server has checked them."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from pydantic import Field

from monitoring.common.models import IntOrString, Json, Model
from monitoring.common.monitor import compact
from monitoring.common.parse import parse
from monitoring.common.problems import Invalid
from monitoring.common.service import SERVICE, Service
from monitoring.credentials.references import ObjectName
from monitoring.manifests.admission import check_labels, check_names
from monitoring.manifests.bundle import Manifest, Remark


class _ServicePort(Model):
    name: str = ""
    port: int
    target_port: IntOrString = 0
    protocol: str = ""


class _ServiceSpec(Model):
    ports: list[_ServicePort] = Field(default_factory=list)
    selector: dict[str, str] = Field(default_factory=dict)
    external_name: str = ""
    cluster_ip: str = Field("", alias="clusterIP")
    publish_not_ready_addresses: bool = False


@dataclass
class ServiceManifests:
    """`malformed` has an error for each Service that the API server would refuse."""

    valid: dict[ObjectName, Manifest] = field(default_factory=dict)
    malformed: dict[ObjectName, Remark] = field(default_factory=dict)

    @classmethod
    def among(cls, manifests: Iterable[Manifest]) -> "ServiceManifests":
        found = cls()
        for manifest in manifests:
            if (manifest.obj["apiVersion"], manifest.obj["kind"]) == ("v1", SERVICE.name):
                found._add(manifest)
        return found

    def services(self) -> list[Service]:
        """A Service that is not yet created counts as the newest."""
        objects = (each.obj for each in self.valid.values())
        return [Service.of({**obj, "metadata": _with_age(obj["metadata"])}) for obj in objects]

    def specs(self, names: Iterable[ObjectName]) -> dict[ObjectName, Json]:
        return {name: self.valid[name].obj.get("spec", {}) for name in names if name in self.valid}

    def _add(self, manifest: Manifest) -> None:
        metadata = manifest.obj["metadata"]
        name = ObjectName(str(metadata["namespace"]), str(metadata.get("name")))
        self.valid.pop(name, None)
        self.malformed.pop(name, None)
        try:
            check_names(SERVICE, metadata)
            check_labels(metadata)
            parse(_ServiceSpec, compact(manifest.obj.get("spec", {})), ("spec",))
            self.valid[name] = manifest
        except Invalid as invalid:
            self.malformed[name] = manifest.remark("error", invalid.problem)


def _with_age(metadata: Json) -> Json:
    return {**metadata, "creationTimestamp": str(metadata.get("creationTimestamp", "~"))}
