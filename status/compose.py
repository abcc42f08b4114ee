"""Makes the OperatorConfig's status from the latest record of each output. It does no I/O."""

from collections.abc import Mapping, Sequence

from cluster.observed import PAUSE_ANNOTATION
from kube.resources import Json
from monitoring.common.text import non_empty
from monitoring.outputs.registry import OUTPUTS
from pipeline.machine import COMPLETE, PAUSED, WAITING
from pipeline.outcomes import Failed, Warned
from status.record import MAX_LISTED_OBJECTS, Published, Record
from status.sections import Condition, Section
from status.wording import safe

_PAUSED_MESSAGE = (
    f"nothing is written to the outputs or the monitors; to go on, remove the annotation {PAUSE_ANNOTATION}"
)
Records = Mapping[str, Record | None]
"""The latest record of each output: None while it is not in use, and no entry before its first pass has ended."""


def compose(
    main: Record, others: Records, sections: Sequence[Section], stage_names: Sequence[str], previous: Json, now: str
) -> Json:
    """Whatever is not known yet, such as the config after a failed first pass, stays as it is in `previous`."""
    generation = main.config.generation if main.config else 0
    status = {"observedGeneration": generation, **_stage_fields(main)}
    status["stages"] = _dated(_stages(main, stage_names), previous.get("stages", []), "name", "result", now)
    status |= _published_fields(main.published) if main.published else _kept(previous, "monitors", "config", "exports")
    status |= non_empty(outputs=_outputs(others, previous), rejectedObjects=_rejected(main, others, previous))
    conditions = [_ready(main), *_kstatus_conditions(main)]
    for name, output in OUTPUTS.items():
        if record := others.get(name):
            conditions.append(_ready(record))
        elif name not in others and not output.is_main:
            conditions += _kept_conditions(previous, output.condition)
    for section in sections:
        values = section.current()
        status |= values.fields if values else _kept(previous, *section.fields)
        conditions += values.conditions if values else _kept_conditions(previous, *section.conditions)
    entries = [
        {**each._asdict(), "message": safe(each.message), "observedGeneration": generation} for each in conditions
    ]
    return {**status, "conditions": _dated(entries, previous.get("conditions", []), "type", "status", now)}


def _stage_fields(record: Record) -> Json:
    report = record.report
    fields = {"stage": report.stage, "stageStatus": report.stage_status, "lastMessage": safe(_message(record))}
    retry = {"attempts": report.attempts, "nextRetryTime": record.next_retry_time}
    return fields | retry if report.state == WAITING else fields


def _message(record: Record) -> str:
    report = record.report
    if report.state == PAUSED:
        return _PAUSED_MESSAGE
    if report.state != COMPLETE or not record.published:
        return report.steps[-1].outcome.message
    warnings = [f"warning: {step.outcome.message}" for step in report.steps if isinstance(step.outcome, Warned)]
    return "; ".join([record.published.summary(record.output.nouns), *warnings])


def _stages(record: Record, names: Sequence[str]) -> list[Json]:
    ran = {
        step.stage: {"result": step.effects.result, "message": safe(step.outcome.message)}
        for step in record.report.steps
    }
    return [{"name": name, **ran.get(name, {"result": "pending"})} for name in names]


def _published_fields(published: Published) -> Json:
    config = {
        "hash": published.hash,
        "bytes": published.size,
        "storedBytes": published.stored_size,
        "compression": "gzip" if published.gzipped else "none",
    }
    exports = [non_empty(**each._asdict()) for each in published.exports]
    return non_empty(monitors=published.counts._asdict(), config=config, exports=exports)


def _outputs(others: Records, previous: Json) -> list[Json]:
    entries = {each["name"]: each for each in previous.get("outputs", []) if each["name"] in OUTPUTS}
    for name, record in others.items():
        if record is None:
            entries.pop(name, None)
        elif record.published:
            entries[name] = {"name": name, **_kept(_published_fields(record.published), "monitors", "config")}
    return [entries[name] for name in sorted(entries)]


def _rejected(main: Record, others: Records, previous: Json) -> list[Json]:
    if len(others) < len(OUTPUTS) - 1:
        return list(previous.get("rejectedObjects", []))
    verdicts = {
        key: each for record in (*others.values(), main) if record for key, each in record.rejected_objects.items()
    }
    first = sorted(verdicts.items())[:MAX_LISTED_OBJECTS]
    return [{"object": key, "reason": verdict.reason, "message": verdict.message} for key, verdict in first]


def _ready(record: Record) -> Condition:
    """The output's own condition. It holds the output's warnings too, unless `lastMessage` does."""
    type, report = record.output.condition, record.report
    if record.published:
        message = record.published.summary(record.output.nouns) if record.output.is_main else _message(record)
        return Condition(type, "True", "ConfigPublished", message)
    if report.state == PAUSED:
        return Condition(type, "Unknown", "Paused", _PAUSED_MESSAGE)
    last = report.steps[-1]
    if isinstance(last.outcome, Failed):
        return Condition(type, last.effects.ready, last.outcome.reason, f"{last.stage}: {last.outcome.message}")
    return Condition(type, last.effects.ready, "Progressing", last.outcome.message)


def _kstatus_conditions(record: Record) -> list[Condition]:
    """Flux and Helm read these to tell a resource that is on its way from one that needs a person."""
    if record.published or record.report.state == PAUSED:
        return []
    outcome = record.report.steps[-1].outcome
    is_stalled = isinstance(outcome, Failed) and outcome.stalled
    return [_ready(record)._replace(type="Stalled" if is_stalled else "Reconciling", status="True")]


def _kept(status: Json, *fields: str) -> Json:
    return {name: status[name] for name in fields if status.get(name)}


def _kept_conditions(status: Json, *types: str) -> list[Condition]:
    found = (each for each in status.get("conditions", []) if each["type"] in types)
    return [Condition._make(each.get(name, "") for name in Condition._fields) for each in found]


def _dated(entries: list[Json], previous: list[Json], name: str, state: str, now: str) -> list[Json]:
    """Gives each entry a `lastTransitionTime`, which stays while the entry of that `name` has the same `state`."""
    since = {(each[name], each[state]): each.get("lastTransitionTime") for each in previous}
    return [{**each, "lastTransitionTime": since.get((each[name], each[state])) or now} for each in entries]
