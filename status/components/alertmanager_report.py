"""What the sidecar of an Alertmanager pod reports, and what the reports of all replicas come to."""

import re
from collections.abc import Mapping
from typing import Any

import orjson
from pydantic import BaseModel, ConfigDict

from monitoring.common.containers import grouped
from monitoring.common.problems import Path, Problem
from monitoring.outputs.alertmanager.entries import REJECTED, object_of

# The keys of Alertmanager's config whose names in a spec differ in more than their case and underscores.
_SPEC_NAMES = {
    "time_intervals": "muteTimeIntervals",
    "source_matchers": "sourceMatch",
    "target_matchers": "targetMatch",
    "url": "urlSecret",
    "key": "keySecret",
}


class _Model(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Refusal(_Model):
    """`file` is empty for the config itself, and `line` is 0 when the fault has no place."""

    cause: str
    line: int
    field: str
    file: str


class RefusedObject(_Model):
    """`field` is in a config that has this object's route and items first. `digest` is that of its text."""

    key: str
    digest: str
    field: str
    cause: str

    def problem(self, spec: bytes) -> Problem:
        cause = f"Alertmanager refuses this: {self.cause}; correct it, or ask the cluster's administrator"
        return Problem(("spec", *_in_spec(self.field, orjson.loads(spec))), cause, REJECTED)


class Delivery(_Model):
    """One kind of integration of one receiver. `failed_at` is 0 unless it is failing."""

    receiver: str
    integration: str
    delivered_at: float
    failed_at: float
    is_retrying: bool


class Report(_Model):
    """`discards` says that the pod runs no config of the administrator's. `members` counts the replicas in its cluster.

    `written` is the version of the candidate that it has judged, and `routes` the hash of the ConfigMap that it runs.
    `own_receivers` are the administrator's receivers that are named like an object's.
    """

    written: str
    refusal: Refusal | None
    discards: bool
    members: int
    deliveries: tuple[Delivery, ...]
    routes: str = ""
    own_receivers: frozenset[str] = frozenset()
    refused_objects: tuple[RefusedObject, ...] = ()


def failing_receivers(reports: Mapping[str, Report]) -> dict[str, list[tuple[str, str]]]:
    """The receiver and the integration of each failure that no other replica has made up for.

    They are listed by the key of their object, which is empty for the administrator's config. Once one replica has
    delivered a notification the others do not send it, so they would never see the recovery.
    """
    deliveries = [(pod, each) for pod, report in reports.items() for each in report.deliveries]
    by_name = grouped(deliveries, lambda each: (each[1].receiver, each[1].integration))
    own = {name for report in reports.values() for name in report.own_receivers}

    def is_over(pod: str, failure: Delivery) -> bool:
        others = (each for name, each in by_name[failure.receiver, failure.integration] if name != pod)
        return not failure.is_retrying and any(each.delivered_at > failure.failed_at for each in others)

    failures = {
        (each.receiver, each.integration) for pod, each in deliveries if each.failed_at and not is_over(pod, each)
    }
    return grouped(sorted(failures), lambda each: "" if each[0] in own else object_of(each[0]))


def _in_spec(field: str, node: Any) -> Path:
    """The field of a spec that a field of Alertmanager's config comes from, or else the innermost one around it."""
    path: list[str | int] = []
    for index, name in re.findall(r"\[(\d+)\]|([^.\[]+)", re.sub(r"^route\.routes\[0\]", "route", field)):
        if name and isinstance(node, dict):
            names = (key for key in node if key.lower() == name.replace("_", "") or key == _SPEC_NAMES.get(name))
            step: str | int | None = next(names, None)
        else:
            step = int(index) if index and isinstance(node, list) and int(index) < len(node) else None
        if step is None:
            break
        path.append(step)
        node = node[step]
    return tuple(path)
