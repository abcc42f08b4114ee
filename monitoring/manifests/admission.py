"""What kubectl and the API server would refuse in a manifest, for when there is no cluster to ask."""

from pydantic import Field

from monitoring.common.models import GROUP, Json, Model
from monitoring.common.monitor import compact
from monitoring.common.parse import parse, unknown_field
from monitoring.common.problems import Invalid, Path, quote
from monitoring.common.resource_type import ENVELOPE, ResourceType
from monitoring.common.values import DNS_LABEL, OBJECT_NAME
from monitoring.kinds.base import Kind
from monitoring.kinds.crds import NOT_IN_ALPHA
from monitoring.manifests.nulls import with_nulls
from monitoring.settings.models import OperatorConfig
from monitoring.settings.operator_config import settings_of

_METADATA = [
    *("name", "namespace", "labels", "annotations", "generateName", "finalizers", "ownerReferences", "managedFields"),
    *("uid", "resourceVersion", "generation", "selfLink"),
    *("creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds"),
]
_FREE_FORM = ("metadata", "status")


class _Labelled(Model):
    labels: dict[str, str] = Field(default_factory=dict)
    annotations: dict[str, str] = Field(default_factory=dict)


def admit(kind: ResourceType, obj: Json) -> None:
    current = kind.api_versions[0]
    if obj["apiVersion"] not in kind.api_versions:
        raise Invalid(("apiVersion",), f"{quote(obj['apiVersion'])} is not served; use {current}")
    written = with_nulls(obj)
    _check_metadata(kind, written["metadata"])
    is_current = obj["apiVersion"] == current
    if not is_current and kind.group == GROUP:
        _refuse_newer_fields(kind.name, obj, ())
    if isinstance(kind, Kind) and kind.source:  # Its CRD is another project's, so only the renderer checks the spec.
        check_labels(obj["metadata"])
    elif isinstance(kind, Kind):
        _admit_spec(kind, obj, written, is_current=is_current)
    elif "spec" in obj:
        raise Invalid(("spec",), "an OperatorConfig has no spec; move the fields under it to the top level")
    else:
        if written != obj:
            _refuse_unknown_fields(OperatorConfig, settings_of(written), ())
        parse(OperatorConfig, settings_of(obj), known_fields_only=True, admit=is_current)


def _admit_spec(kind: Kind, obj: Json, written: Json, *, is_current: bool) -> None:
    for name in sorted(written.keys() - {*ENVELOPE, "spec"}):
        raise Invalid((name,), unknown_field(name, [*ENVELOPE, "spec"]))
    if "spec" not in obj:
        raise Invalid(("spec",), "is required")
    if written["spec"] != obj["spec"]:
        _refuse_unknown_fields(kind.model, compact(written["spec"]), ("spec",))
    parse(kind.model, compact(obj["spec"]), ("spec",), known_fields_only=True, admit=is_current)
    kind.admit(obj["spec"])


def _refuse_unknown_fields(model: type[Model], data: bytes, at: Path) -> None:
    """Other errors are ignored, since `data` has null values that the API server would prune."""
    try:
        parse(model, data, at, known_fields_only=True)
    except Invalid as invalid:
        if invalid.problem.cause.startswith("unknown field"):
            raise


def check_labels(metadata: Json) -> None:
    parse(_Labelled, compact(metadata), ("metadata",))


def _check_metadata(kind: ResourceType, metadata: Json) -> None:
    for name in sorted(metadata.keys() - _METADATA):
        raise Invalid(("metadata", name), unknown_field(name, _METADATA))
    check_names(kind, metadata)


def check_names(kind: ResourceType, metadata: Json) -> None:
    for field, pattern in (("name", OBJECT_NAME), *([("namespace", DNS_LABEL)] if kind.namespaced else [])):
        value = metadata.get(field)
        if value is None:
            raise Invalid(("metadata", field), "is required")
        if not isinstance(value, str):
            raise Invalid(("metadata", field), f"{quote(value)} must be text; put it in quotes")
        if not pattern.fullmatch(value):
            raise Invalid(("metadata", field), f"{quote(value)} is not a {field}; use lower-case letters, digits and -")


def _refuse_newer_fields(name: str, node: object, at: Path) -> None:
    if isinstance(node, list):
        for index, item in enumerate(node):
            _refuse_newer_fields(name, item, (*at, index))
    elif isinstance(node, dict) and name not in _FREE_FORM:
        for field, child in node.items():
            if field in NOT_IN_ALPHA.get(name, ()):
                raise Invalid((*at, field), f"v1alpha1 has no such field; use apiVersion {GROUP}/v1")
            _refuse_newer_fields(field, child, (*at, field))
