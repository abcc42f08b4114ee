"""The labels and annotations of the objects that the operator writes. Whatever others put there is kept."""

from base64 import b64encode
from collections.abc import Mapping
from dataclasses import dataclass

from kube.managed_object import ManagedObject
from kube.resources import Json

MANAGED_BY = "app.kubernetes.io/managed-by"


def is_ours(metadata: Json) -> bool:
    return bool(metadata.get("labels", {}).get(MANAGED_BY) == "promstage")


def encoded(values: Mapping[str, bytes]) -> dict[str, str]:
    return {key: b64encode(value).decode() for key, value in values.items()}


@dataclass(frozen=True)
class Owner:
    """`app` is the name of the workload that reads the object, and `version` is the operator's."""

    app: str
    version: str

    def with_content(
        self, target: ManagedObject, stored: Json | None, content: Json, annotations: dict[str, str]
    ) -> Json:
        """The object as it should be stored. `content` has its `data` and `binaryData`."""
        new: Json = {"apiVersion": "v1", "kind": target.resource.kind, "metadata": {"name": target.name}}
        rest = {field: value for field, value in (stored or new).items() if field not in ("data", "binaryData")}
        metadata = dict(rest["metadata"])
        labels = metadata.get("labels", {})
        # The chart creates the outputs empty, and Helm upgrades and deletes only objects that it is the manager of.
        manager = "Helm" if labels.get(MANAGED_BY) == "Helm" else "promstage"
        ours = {MANAGED_BY: manager, "app.kubernetes.io/name": self.app, "app.kubernetes.io/version": self.version}
        metadata |= {"labels": labels | ours, "annotations": metadata.get("annotations", {}) | annotations}
        return {**rest, "metadata": metadata, **content}
