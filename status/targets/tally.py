"""The targets of all collectors, folded into a bounded summary for each job."""

import re
from bisect import insort
from collections.abc import Iterable
from dataclasses import dataclass, field

import orjson

from kube.resources import Json
from monitoring.common.monitor import compact
from monitoring.common.text import non_empty
from monitoring.scrape.limits import advice_for
from status.wording import safe

SAMPLES_PER_ERROR = 5
ERRORS_PER_JOB = 10
_MAX_ERROR = 400
_MAX_LABELS = 30
_OWN_PORT = re.compile(r":\d+->")


@dataclass(slots=True)
class _Group:
    count: int = 0
    samples: list[bytes] = field(default_factory=list)


@dataclass(slots=True)
class _Job:
    active: int = 0
    unhealthy: int = 0
    failed: int = 0
    groups: dict[str, _Group] = field(default_factory=dict)


class Tally:
    """It keeps the errors and samples that sort first, so the order in which collectors answer changes nothing."""

    def __init__(self, collectors: int) -> None:
        self._collectors, self._answered = collectors, 0
        self._jobs: dict[str, _Job] = {}

    def add(self, targets: Iterable[Json]) -> None:
        """One collector's active targets. A malformed reply raises before anything is counted."""
        for name, error, is_up, sample in [_read(target) for target in targets]:
            job = self._jobs.get(name) or self._jobs.setdefault(name, _Job())
            job.active += 1
            job.unhealthy += not is_up
            job.failed += bool(error)
            group = job.groups.get(error) or job.groups.setdefault(error, _Group())
            group.count += 1
            insort(group.samples, sample)
            del group.samples[SAMPLES_PER_ERROR:]
            if len(job.groups) > ERRORS_PER_JOB:
                del job.groups[max(job.groups)]
        self._answered += 1

    def failed(self, name: str) -> int:
        """The targets whose last scrape failed. One that has not been scraped yet is unhealthy, but not failed."""
        return self._jobs.get(name, _Job()).failed

    def active(self, name: str) -> int:
        return self._jobs.get(name, _Job()).active

    def first_error(self, name: str) -> str:
        """Empty when no scrape failed."""
        return min(filter(None, self._jobs.get(name, _Job()).groups), default="")

    def advice(self, name: str, namespace: str) -> str:
        """Empty unless a target is past a limit. `namespace` is the monitor's."""
        errors = sorted(self._jobs.get(name, _Job()).groups)
        return next(filter(None, (advice_for(each, namespace) for each in errors)), "")

    def has_healthy_target(self, name: str) -> bool:
        job = self._jobs.get(name, _Job())
        return job.active > job.unhealthy

    def endpoint_status(self, name: str, now: str, namespace: str = "") -> Json:
        job, fraction = self._jobs.get(name, _Job()), self._answered / max(self._collectors, 1)
        status = {"name": name, "activeTargets": job.active, "unhealthyTargets": job.unhealthy}
        status |= {"collectorsFraction": f"{fraction:.4g}", "lastUpdateTime": now}
        if not job.active:
            advice = "promstage explain tells why" if self._answered else "no collector answered"
            return {**status, "message": f"no target; {advice}"}
        groups = (job.groups[error] for error in sorted(job.groups, key=lambda error: (not error, error)))
        status |= non_empty(message=self.advice(name, namespace))
        return {**status, "sampleGroups": [{"count": each.count, "sampleTargets": _samples(each)} for each in groups]}


def _read(target: Json) -> tuple[str, str, bool, bytes]:
    # The collector's own port differs with every connection, and would make each scrape's error a new one.
    error = _OWN_PORT.sub("->", safe(target["lastError"], _MAX_ERROR)) if target["lastError"] else ""
    labels = {name: value[:256] for name, value in sorted(target["labels"].items())[:_MAX_LABELS]}
    # Prometheus reads a target's error and then its health, and a scrape can end between the two.
    health = "unknown" if target["health"] == "down" and not error else str(target["health"])
    sample = {"health": health, "labels": labels, **({"lastError": error} if error else {})}
    duration = f"{target['lastScrapeDuration']:.6f}"
    # As JSON a sample takes a fifth of the memory, and sorts by its instance.
    return (
        str(target["scrapePool"]),
        error,
        target["health"] == "up",
        compact([labels.get("instance"), sample, duration]),
    )


def _samples(group: _Group) -> list[Json]:
    return [{**sample, "lastScrapeDurationSeconds": seconds} for _, sample, seconds in map(orjson.loads, group.samples)]
