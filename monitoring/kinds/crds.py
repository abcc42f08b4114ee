"""The CustomResourceDefinitions, generated from the models."""

from typing import Any

from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import core_schema

from monitoring.common.models import Json, Model
from monitoring.common.resource_type import ResourceType
from monitoring.kinds.base import Crd, Kind
from monitoring.kinds.operator_status import OperatorStatus
from monitoring.kinds.registry import KINDS
from monitoring.kinds.statuses import ACCEPTED
from monitoring.settings.models import OperatorConfig
from monitoring.settings.operator_config import OPERATOR_CONFIG

CONFIG_DESCRIPTION = "Settings for all collectors, and the place where the operator reports."
_AGE = {"name": "Age", "type": "date", "jsonPath": ".metadata.creationTimestamp"}
NOT_IN_ALPHA = {
    "spec": {"filterRunning"},
    "endpoints": {"authorization", "basicAuth", "oauth2", "tls", "honorLabels"},
    OPERATOR_CONFIG.name: {"exports", "features", "managedAlertmanager", "scaling", "sources"},
    "collection": {"compression", "kubeletScraping", "limits"},
    "filter": {"enableMatchOneOf"},
    "rules": {"generatorUrl"},
    "tls": {"minVersion", "maxVersion"},
}
_CONSTRAINTS = {"enum", "pattern", "minItems", "maxItems", "minLength", "maxLength", "x-kubernetes-validations"}


def definitions() -> list[Json]:
    return [*(_of_kind(kind, kind.crd) for kind in KINDS.values() if kind.crd), _of_operator_config()]


def _of_kind(kind: Kind, crd: Crd) -> Json:
    spec = {**_structural(kind.model), "description": crd.spec_description}
    root: Json = {"description": crd.description, "type": "object", "required": ["spec"], "properties": {"spec": spec}}
    if crd.validations:
        root["x-kubernetes-validations"] = list(crd.validations)
    condition = f'.status.conditions[?(@.type=="{ACCEPTED}")]'
    accepted, message = _column("Accepted", f"{condition}.status"), _message_column(f"{condition}.message")
    return _definition(kind, root, _structural(crd.status), [accepted, *crd.columns, _AGE, message])


def _of_operator_config() -> Json:
    root = {"description": CONFIG_DESCRIPTION, **_structural(OperatorConfig)}
    status = {**_structural(OperatorStatus), "default": {"observedGeneration": -1}}
    columns = [
        _column("Stage", ".status.stage"),
        _column("Stage status", ".status.stageStatus"),
        _column("Ready", '.status.conditions[?(@.type=="Ready")].status'),
        _column("Healthy", '.status.conditions[?(@.type=="Healthy")].status'),
        _column("Monitors", ".status.monitors.accepted", "integer"),
        _column("Rejected", ".status.monitors.rejected", "integer"),
        _AGE,
        _message_column(".status.lastMessage"),
    ]
    return _definition(OPERATOR_CONFIG, root, status, columns)


def _definition(kind: ResourceType, root: Json, status: Json, columns: list[Json]) -> Json:
    properties = {
        "apiVersion": {"type": "string", "description": "The group and version of this object's schema."},
        "kind": {"type": "string", "description": "The kind of this object."},
        "metadata": {"type": "object"},
        **root["properties"],
        "status": {**status, "description": "What the operator has seen and done."},
    }
    schema = {**root, "properties": properties}

    def version(name: str, schema: Json, **flags: Any) -> Json:
        extras = {"subresources": {"status": {}}, "additionalPrinterColumns": columns}
        return {"name": name, "served": True, **flags, **extras, "schema": {"openAPIV3Schema": schema}}

    stored, *older = kind.versions
    versions = [version(stored, schema, storage=True)]
    versions += (version(name, _alpha(kind.name, schema), storage=False, deprecated=True) for name in older)
    return custom_resource_definition(kind, versions)


def custom_resource_definition(kind: ResourceType, versions: list[Json], **more_names: list[str]) -> Json:
    names = {"kind": kind.name, "listKind": f"{kind.name}List", "plural": kind.plural, "singular": kind.name.lower()}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{kind.plural}.{kind.group}"},
        "spec": {
            "group": kind.group,
            "names": {**names, **more_names},
            "scope": "Namespaced" if kind.namespaced else "Cluster",
            "versions": versions,
        },
    }


def _column(name: str, path: str, type: str = "string") -> Json:
    return {"name": name, "type": type, "jsonPath": path}


def _message_column(path: str) -> Json:
    """Only `kubectl get -o wide` shows it."""
    return {**_column("Message", path), "priority": 1}


def _alpha(name: str, schema: Json) -> Json:
    """v1alpha1 has fewer fields than v1, and checks little but their types."""
    if name == "status":
        return schema
    loose = {
        keyword: value
        for keyword, value in schema.items()
        if keyword not in _CONSTRAINTS
        and (keyword, value) not in (("format", "duration"), ("x-kubernetes-list-type", "set"))
        and (keyword != "default" or value == "")
    }
    if "items" in loose:
        loose["items"] = _alpha(name, loose["items"])
    if "properties" in loose:
        kept = (field for field in loose["properties"] if field not in NOT_IN_ALPHA.get(name, ()))
        loose["properties"] = {field: _alpha(field, schema["properties"][field]) for field in kept}
    if "interval" in loose.get("required", ()):
        loose["required"] = [field for field in loose["required"] if field != "interval"]
    return loose


class KubernetesSchema(GenerateJsonSchema):
    """To the API server null means absent, and a default in the schema is one that it stores."""

    def nullable_schema(self, schema: core_schema.NullableSchema) -> Json:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> Json:
        return self.generate_inner(schema["schema"])


def _structural(model: type[Model]) -> Json:
    root = model.model_json_schema(schema_generator=KubernetesSchema)
    shared = root.pop("$defs", {})

    def inline(node: Json) -> Json:
        target = shared[node["$ref"].rpartition("/")[2]] if "$ref" in node else {}
        flat = {keyword: value for keyword, value in {**target, **node}.items() if keyword not in ("$ref", "title")}
        for keyword in flat.keys() & {"items", "additionalProperties"}:
            flat[keyword] = inline(flat[keyword]) if isinstance(flat[keyword], dict) else flat[keyword]
        if "properties" in flat:
            flat["properties"] = {name: inline(child) for name, child in flat["properties"].items()}
        return flat

    return inline(root)


def permissive_definitions() -> list[Json]:
    """CRDs of prometheus-operator's kinds, for a cluster that has none. The operator checks what they admit."""
    return [_permissive(kind) for kind in KINDS.values() if kind.source == "prometheusOperator"]


def _permissive(kind: Kind) -> Json:
    free = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    schema = {
        "description": f"A {kind.name} of prometheus-operator. This schema admits any spec, and promstage checks it.",
        "type": "object",
        "required": ["spec"],
        "properties": {"spec": free, "status": free},
    }
    version = {"subresources": {"status": {}}, "schema": {"openAPIV3Schema": schema}}
    versions = [
        {"name": name, "served": True, "storage": name == kind.versions[0], **version} for name in kind.versions
    ]
    return custom_resource_definition(kind, versions, shortNames=[kind.short_name], categories=["prometheus-operator"])
