"""The answer of `status`, as text and as JSON."""

from collections.abc import Iterator
from dataclasses import dataclass

from kube.resources import Json
from monitoring.common.problems import format_bytes
from monitoring.limits.sizes import STORED_LIMIT
from monitoring.outputs.registry import OUTPUTS
from pipeline.machine import PAUSED
from promstage.cli.installation.operator_state import TARGET_STATUS_SETTING, OperatorState
from promstage.cli.terminal.printing import table, unseen_lines
from status.healthy import HEALTHY, ROLLING_OUT
from status.wording import counted

_SHOWN_OBJECTS = 20
# The headline and the stages show these.
_STAGE_CONDITIONS = ("Ready", "Reconciling", "Stalled", HEALTHY)


@dataclass(frozen=True)
class Overview:
    """`hints` are about objects that the operator does not read."""

    name: str
    operator: OperatorState
    operator_namespace: str
    rejected: list[Json]
    hints: list[str]
    unseen: list[str]

    @property
    def ready(self) -> bool | None:
        """None when neither the OperatorConfig nor the Lease can be read."""
        if self.operator.is_running is False:
            return False
        return self.operator.is_ready if self.operator.status or self.operator.operator_config else None

    @property
    def healthy(self) -> bool | None:
        """None when it is unknown, as it is once the operator has stopped."""
        is_current = self.operator.is_running is not False
        return (
            {"True": True, "False": False}.get(self.operator.condition(HEALTHY).get("status", ""))
            if is_current
            else None
        )

    @property
    def failing(self) -> list[str]:
        """The conditions that are False, apart from Ready and Healthy, and from one that only a rollout makes False."""
        is_rollout = self.operator.condition(HEALTHY).get("reason") == ROLLING_OUT
        return [] if is_rollout else [each["type"] for each in self._components if each["status"] == "False"]

    @property
    def _components(self) -> list[Json]:
        return [each for each in self.operator.status.get("conditions", []) if each["type"] not in _STAGE_CONDITIONS]

    @property
    def absence(self) -> str:
        if self.operator.is_running is not False:
            return ""
        look = f"kubectl -n {self.operator_namespace} get pods"
        return f"{self.operator.liveness}, so this may be out of date; see {look}"

    def json(self) -> Json:
        status = {name: value for name, value in self.operator.status.items() if name != "observedGeneration"}
        if config := status.get("config"):
            status["config"] = config | {"limitBytes": _limit(config), "freeBytes": _free_bytes(config)}
        return {
            "operatorConfig": self.name,
            "ready": self.ready,
            "healthy": self.healthy,
            "failing": self.failing,
            **status,
            "rejected": self.rejected,
            "targetStatus": self.operator.has_target_status,
            "hints": self.hints,
            "operatorRunning": self.operator.is_running,
            "operatorAbsent": self.absence or None,
            "unseen": self.unseen,
        }

    def lines(self) -> Iterator[str]:
        yield f"OperatorConfig {self.name}: {self._headline()}"
        if self.absence:
            yield f"warning: {self.absence}"
        elif self.operator.is_running is None:
            yield f"warning: whether an operator runs is unknown: {self.operator.liveness}"
        if stages := self.operator.status.get("stages"):
            rows = [(each["name"], each["result"], each.get("message", "")) for each in stages]
            yield from ("", *table([("STAGE", "RESULT", "MESSAGE"), *rows]))
        if conditions := [*self._components, *filter(None, [self.operator.condition(HEALTHY)])]:
            yield from ("", *table([("CONDITION", "STATUS", "MESSAGE"), *map(_condition_row, conditions)]))
        if totals := list(self._totals()):
            yield from ("", *table(totals))
        if self.hints:
            yield from ("", "Not read:", *(f"  {each}" for each in self.hints))
        if narrowed := self.operator.status.get("narrowedNamespaces"):
            yield from ("", "Not trusted:", *_object_lines([(each["namespace"], each["message"]) for each in narrowed]))
        if failing := self.operator.status.get("failingObjects"):
            yield from ("", "Failed scrapes:", *_object_lines(list(map(_failure, failing))))
        if self.rejected:
            yield from ("", "Rejected:", *_object_lines(list(map(_rejection, self.rejected))))
        yield from unseen_lines(self.unseen)

    def _headline(self) -> str:
        status, is_ready = self.operator.status, self.operator.is_ready
        if not status:
            return self.operator.why_no_status
        if is_ready and status.get("stageStatus") == "success":
            return "was ready" if self.absence else f"ready{self._health()}"
        stage = PAUSED if status.get("stage") == PAUSED else f"{status.get('stage')}: {status.get('stageStatus')}"
        retry = (
            f" (attempt {status['attempts']}, next at {status.get('nextRetryTime')})" if "attempts" in status else ""
        )
        return f"{'ready' if is_ready else 'not ready'}, {stage}{retry}"

    def _health(self) -> str:
        if self.healthy and not self.failing:
            return " and healthy"
        faults = [
            f"{each['type']} is {each['status'].lower()}" for each in self._components if each["status"] != "True"
        ]
        return f", but {' and '.join(faults) or 'its health is not known yet'}"

    def _totals(self) -> Iterator[tuple[str, str]]:
        status = self.operator.status
        if "monitors" in status:
            yield "Monitors", _counts(status["monitors"], "job")
        if "config" in status:
            yield "Config", _size(status["config"])
        for output in status.get("outputs", []):
            noun = OUTPUTS[output["name"]].nouns.entry if output["name"] in OUTPUTS else "entry"
            counts = _counts(output.get("monitors", {}), noun)
            yield f"Output {output['name']}", f"{counts}; {_size(output.get('config', {}))}"
        health = status.get("exportHealth", [])
        for index, export in enumerate(status.get("exports", [])):
            yield (
                "Export",
                export.get("url", "") + (f" ({_export_state(health[index])})" if index < len(health) else ""),
            )
        yield from _collector_rows(status.get("collectors", {}))
        if status and self.operator.has_target_status is False:
            yield "Target status", f"off; to show tenants their failed scrapes, set {TARGET_STATUS_SETTING}: true"


def _condition_row(condition: Json) -> tuple[str, str, str]:
    return condition["type"], condition["status"], condition.get("message") or condition.get("reason", "")


def _collector_rows(collectors: Json) -> Iterator[tuple[str, str]]:
    if collectors.get("version"):
        yield "Collectors", f"version {collectors['version']}"
    if "mostJobs" in collectors:
        unfiltered = collectors.get("unfiltered")
        fallen_back = f"; {counted(unfiltered, 'collector')} fell back to every job" if unfiltered else ""
        yield "Jobs on a node", f"at most {collectors['mostJobs']}{fallen_back}"


def _counts(counts: Json, noun: str) -> str:
    entries = counted(counts.get("jobs", 0), noun)
    return f"{counts.get('accepted', 0)} accepted, {counts.get('rejected', 0)} rejected, {entries}"


def _size(config: Json) -> str:
    unpacked = f", {format_bytes(config.get('bytes', 0))} unpacked" if config.get("compression") == "gzip" else ""
    size = f"{format_bytes(config.get('storedBytes', 0))} of {format_bytes(_limit(config))}"
    parts = f", in the parts of {counted(config['parts'], 'namespace')}" if config.get("parts") else ""
    return (
        f"{config.get('hash', '')[:12]}, {size} ({_free_bytes(config) * 100 // _limit(config)}% free){unpacked}{parts}"
    )


def _limit(config: Json) -> int:
    return int(config.get("limitBytes", STORED_LIMIT))


def _free_bytes(config: Json) -> int:
    return int(_limit(config) - config.get("storedBytes", 0))


def _export_state(export: Json) -> str:
    affected = (
        f" on {export['affected']} of {counted(export.get('collectors', 0), 'collector')}"
        if export.get("affected")
        else ""
    )
    return f"{export.get('state', 'unknown')}{affected}" + (f": {export['answer']}" if export.get("answer") else "")


def _rejection(entry: Json) -> tuple[str, str]:
    return f"{entry['monitor']} ({entry['reason']})", entry["message"]


def _failure(entry: Json) -> tuple[str, str]:
    down = f"{entry['failedTargets']} of {counted(entry['activeTargets'], 'target')} down"
    return f"{entry['object']} ({down})", entry["lastError"]


def _object_lines(objects: list[tuple[str, str]]) -> Iterator[str]:
    for title, cause in objects[:_SHOWN_OBJECTS]:
        yield from (f"  {title}", f"    {cause}")
    if len(objects) > _SHOWN_OBJECTS:
        yield f"  and {len(objects) - _SHOWN_OBJECTS} more; -o json has them all"
