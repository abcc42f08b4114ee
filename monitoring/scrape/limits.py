"""The limits on one monitor's scrapes: those of the OperatorConfig, and those that follow from a collector's memory."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from math import inf
from typing import NamedTuple

from monitoring.common.models import Json
from monitoring.common.problems import Invalid, Path, quote
from monitoring.common.text import non_empty
from monitoring.common.values import check_not_negative
from monitoring.node.budgets import is_tenant
from monitoring.scrape.models import NamespaceLimits, TenantLimits
from monitoring.scrape.notes import Notes

SAMPLES, BODY, TARGETS = "sample_limit", "body_size_limit", "target_limit"
SHORTEST_INTERVAL = "1s"
_MIB = 2**20
_BYTES = re.compile(r"([0-9]{1,18}(?:\.[0-9]{1,9})?|\.[0-9]{1,9})(?:([KMGTPE])i?)?B")


class Limit(NamedTuple):
    """`setting` is its field in `collection.limits`, and `error` is in the error of a scrape that passes it."""

    setting: str
    unit: str
    error: str


LIMITS = {
    SAMPLES: Limit("maxSamples", "samples in a scrape", "sample limit exceeded"),
    BODY: Limit("maxBodyBytes", "bytes in a page", "body size limit exceeded"),
    TARGETS: Limit("maxTargets", "targets", "target_limit exceeded"),
    "label_limit": Limit("maxLabels", "labels on a series", "label_limit exceeded"),
    "label_name_length_limit": Limit(
        "maxLabelNameLength", "bytes in a label's name", "label_name_length_limit exceeded"
    ),
    "label_value_length_limit": Limit(
        "maxLabelValueLength", "bytes in a label's value", "label_value_length_limit exceeded"
    ),
}
"""By the name that a job has for each."""


def how_to_raise(setting: str, namespace: str) -> str:
    return f"an administrator can raise it with {_place_of(setting, namespace)}"


def _place_of(setting: str, namespace: str) -> str:
    scope = f"namespaces.{namespace}." if namespace else ""
    return f"collection.limits.{scope}{setting} in the OperatorConfig"


@dataclass(frozen=True)
class Bounds:
    """The limits for the monitors of one namespace. In `defaults` and `highest`, 0 means no limit.

    With `pins_interval`, relabeling may not change a target's interval at all.
    """

    namespace: str
    defaults: Mapping[str, int]
    highest: Mapping[str, int]
    min_interval: str
    pins_interval: bool

    def settings(self, asked: Mapping[str, tuple[int, Path]], notes: Notes) -> Json:
        """The limits of a job. `asked` has those that the monitor sets, each with its field."""
        limits = {name: self._limit(name, *asked.get(name, (0, ())), notes) for name in LIMITS}
        return non_empty(**{**limits, BODY: limits[BODY] and _spelled_size(limits[BODY])})

    def raised_interval(self, interval: str) -> str:
        """The warning for a monitor that asks for less than `min_interval`."""
        fix = f"an administrator can lower it with {_place_of('minInterval', self.namespace)}"
        return f"{interval} is raised to {self.min_interval}, the shortest interval; {fix}"

    def _limit(self, name: str, asked: int, at: Path, notes: Notes) -> int:
        highest, limit = self.highest[name], LIMITS[name]
        if check_not_negative(asked, at) > highest > 0:
            fix = how_to_raise(limit.setting, self.namespace)
            notes.warn(at, f"{asked} is lowered to {highest}, the limit on {limit.unit}; {fix}")
            return highest
        return asked or min(filter(None, (self.defaults[name], highest)), default=0)


@dataclass(frozen=True)
class ScrapeLimits:
    """`memory` is the collector's, in bytes. With 0, only the OperatorConfig's limits apply."""

    configured: TenantLimits
    memory: int
    trusted: frozenset[str]
    _known: dict[str, Bounds] = field(default_factory=dict, compare=False, init=False)

    def is_tenant(self, namespace: str) -> bool:
        return bool(self.memory) and is_tenant(namespace, self.trusted)

    def of(self, namespace: str) -> Bounds:
        """The namespace is empty for a cluster-scoped monitor."""
        if namespace not in self._known:
            self._known[namespace] = self.bounds(namespace, is_tenant=self.is_tenant(namespace))
        return self._known[namespace]

    def bounds(self, namespace: str, *, is_tenant: bool) -> Bounds:
        """A namespace's own value comes first, then the cluster's, and then the one that follows from the memory."""
        own = self.configured.namespaces.get(namespace, NamespaceLimits())
        values = self.configured.model_dump(by_alias=True, exclude={"namespaces"})
        values |= own.model_dump(by_alias=True, exclude_defaults=True)
        derived = _for_tenants(self.memory) if is_tenant else _for_others(self.memory)
        derived[SAMPLES] = max(derived[SAMPLES], self.configured.default_samples)
        defaults = {name: values[limit.setting] or derived.get(name, 0) for name, limit in LIMITS.items()}
        highest = defaults if is_tenant else {name: values[limit.setting] for name, limit in LIMITS.items()}
        return Bounds(
            namespace,
            defaults | non_empty(sample_limit=self.configured.default_samples),
            highest,
            min_interval=values["minInterval"] or (SHORTEST_INTERVAL if is_tenant else ""),
            pins_interval=bool(values["minInterval"]),
        )


def _for_tenants(memory: int) -> dict[str, int]:
    """A target at the limit on samples takes about a quarter of the memory, and so does a page at that on bytes."""
    sizes = {"label_limit": 128, "label_name_length_limit": 1024, "label_value_length_limit": 16384}
    return {SAMPLES: memory // 8192, BODY: max(memory // 20 // _MIB, 1) * _MIB, TARGETS: memory // 2**19, **sizes}


def _for_others(memory: int) -> dict[str, int]:
    """These monitors can scrape a tenant's pod too. A page past these limits would not fit into the collector."""
    return {SAMPLES: memory // 2048, BODY: memory // 8}


def _spelled_size(size: int) -> str:
    return f"{size}B" if size % _MIB else f"{size // _MIB}MiB"


def limits_of(job: Json) -> dict[str, int]:
    """The limits that a job has, with that on a page's size in bytes."""
    limits = {name: job[name] for name in LIMITS if job.get(name)}
    return limits | ({BODY: body_size(str(limits[BODY]), ())} if BODY in limits else {})


def body_size(text: str, at: Path) -> int:
    """Reads a size as Prometheus does, to which MB and MiB are the same."""
    if text in ("", "0"):
        return 0
    match = _BYTES.fullmatch(text)
    size = float(match[1]) * 1024 ** " KMGTPE".index(match[2] or " ") if match else inf
    if size >= 2**62:
        raise Invalid(at, f"{quote(text)} is not a size that Prometheus reads; write it as 10MB")
    return int(size)


def passed_limit(error: str) -> str | None:
    """The name of the limit that a scrape with this error has passed."""
    return next((name for name, each in LIMITS.items() if each.error in error), None)


def advice_for(error: str, namespace: str) -> str:
    """What to do about a scrape that fails with this error. It is empty unless the scrape has passed a limit."""
    if not (name := passed_limit(error)):
        return ""
    limit = LIMITS[name]
    fix = how_to_raise(limit.setting, namespace)
    return f"it is past the limit on {limit.unit}; if that limit is not the monitor's own, {fix}"
