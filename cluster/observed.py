"""What is kept in memory of a monitor and of the OperatorConfig."""

from dataclasses import dataclass
from hashlib import blake2b
from sys import intern
from typing import NamedTuple, Self

import orjson

from kube.client import JSON_PATCH, Client, json_patch
from kube.errors import ApiError
from kube.resources import Json, ObjectReference, Resource
from monitoring.common.monitor import Monitor
from monitoring.common.resource_type import ResourceType
from monitoring.kinds.base import Kind
from monitoring.kinds.registry import KINDS
from monitoring.kinds.statuses import ACCEPTED
from monitoring.settings.operator_config import OPERATOR_CONFIG, settings_of

PAUSE_ANNOTATION = "promstage/paused"


class Verdict(NamedTuple):
    status: str
    reason: str
    message: str
    generation: int


@dataclass(slots=True)
class ObservedMonitor:
    monitor: Monitor
    verdict: Verdict | None
    since: str
    other_conditions: tuple[Json, ...]
    targets: bytes

    @property
    def has_status(self) -> bool:
        return bool(self.verdict or self.other_conditions or self.targets)

    @classmethod
    def of(cls, kind: Kind, obj: Json) -> Self:
        status = obj.get("status", {}) if kind.verdict == "condition" else {}
        verdict, since = None, ""
        conditions = status.get("conditions", [])
        if conditions and (first := conditions[0])["type"] == ACCEPTED:
            texts = (intern(first.get(field, "")) for field in ("status", "reason", "message"))
            verdict = Verdict._make((*texts, status.get("observedGeneration", 0)))
            since = intern(first.get("lastTransitionTime", ""))
        others = tuple(condition for condition in conditions if condition["type"] != ACCEPTED)
        return cls(kind.object_of(obj), verdict, since, others, health_digest(status.get("endpointStatuses", [])))


@dataclass(frozen=True)
class ConfigSpec:
    """The parts of the OperatorConfig whose change starts a pass."""

    reference: ObjectReference
    generation: int
    settings: bytes
    paused: bool


@dataclass(frozen=True)
class ObservedConfig:
    """`status` is None under a CRD that has none."""

    spec: ConfigSpec
    version: str
    status: Json | None

    @classmethod
    def of(cls, obj: Json) -> Self:
        meta = obj["metadata"]
        reference = ObjectReference(resource_of(OPERATOR_CONFIG), meta["namespace"], meta["name"], meta["uid"])
        paused = meta.get("annotations", {}).get(PAUSE_ANNOTATION, "").strip().lower() == "true"
        spec = ConfigSpec(reference, meta["generation"], settings_of(obj), paused)
        return cls(spec, meta["resourceVersion"], obj.get("status"))


def resource_of(kind: ResourceType) -> Resource:
    return Resource(kind.api_versions[0], kind.name, kind.plural, kind.namespaced)


def reference_to(monitor: Monitor) -> ObjectReference:
    return ObjectReference(resource_of(KINDS[monitor.kind]), monitor.namespace, monitor.name, monitor.uid)


def health_digest(endpoint_statuses: list[Json]) -> bytes:
    """A digest that leaves out times and durations, which change with every scrape."""
    meaning = [
        (
            [endpoint.get(field) for field in ("name", "activeTargets", "unhealthyTargets", "collectorsFraction")],
            [
                (
                    group.get("count"),
                    [{**each, "lastScrapeDurationSeconds": 0} for each in group.get("sampleTargets", [])],
                )
                for group in endpoint.get("sampleGroups", [])
            ],
        )
        for endpoint in endpoint_statuses
    ]
    return blake2b(orjson.dumps(meaning, option=orjson.OPT_SORT_KEYS), digest_size=12).digest() if meaning else b""


async def patch_status(client: Client, observed: ObservedMonitor, fields: Json) -> bool:
    """Returns False when the monitor was deleted or changed meanwhile. Its watch then reports the change.

    With a merge patch, the API server would ignore the uid, and give the status to a new monitor of the same name.
    """
    monitor = observed.monitor
    path = resource_of(KINDS[monitor.kind]).path(monitor.namespace, monitor.name, "status")
    values = (
        {f"/status/{name}": value for name, value in fields.items()} if observed.has_status else {"/status": fields}
    )
    try:
        await client.write("PATCH", path, json_patch(monitor.uid, monitor.generation, values), JSON_PATCH)
    except ApiError as error:
        if error.patch_does_not_apply or error.says_not_found(monitor.name):
            return False
        raise
    return True
