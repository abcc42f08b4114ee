"""Makes the OperatorConfig's status from the latest record of each output. It does no I/O."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from heapq import nsmallest

from cluster.observed import PAUSE_ANNOTATION
from kube.resources import Json
from monitoring.common.text import non_empty
from monitoring.outputs.registry import OUTPUTS
from pipeline.machine import COMPLETE, PAUSED, WAITING
from pipeline.outcomes import Failed, Warned
from status.healthy import HEALTHY, healthy, worst_of_each_type
from status.record import MAX_LISTED_OBJECTS, Published, Record
from status.sections import Condition, Section, SectionValues
from status.wording import safe

_PAUSED_MESSAGE = (
    f"nothing is written to the outputs or the monitors; to go on, remove the annotation {PAUSE_ANNOTATION}"
)
Records = Mapping[str, Record | None]
"""The latest record of each output: None while it is not in use, and no entry before its first pass has ended."""
Reports = Mapping[Section, SectionValues | None]
"""What each section says now: None while it knows nothing yet."""


def compose(
    main: Record, others: Records, reports: Reports, stage_names: Sequence[str], previous: Json, now: str
) -> Json:
    """Whatever is not known yet, such as the config after a failed first pass, stays as it is in `previous`."""
    generation = main.config.generation if main.config else 0
    status = {"observedGeneration": generation, **_stage_fields(main)}
    status["stages"] = _dated(_stages(main, stage_names), previous.get("stages", []), "name", "result", now)
    status |= _published_fields(main.published) if main.published else _kept(previous, "monitors", "config", "exports")
    status |= non_empty(outputs=_outputs(others, previous), rejectedObjects=_rejected(main, others, previous))
    for section, values in reports.items():
        status |= values.fields if values else _kept(previous, *section.fields)
    parts = worst_of_each_type(_conditions_of_parts(others, reports, previous))
    conditions = [_ready(main), *_kstatus_conditions(main), _healthy(parts, others, reports, previous), *parts]
    entries = [
        {**each._asdict(), "message": safe(each.message), "observedGeneration": generation} for each in conditions
    ]
    return {**status, "conditions": _dated(entries, previous.get("conditions", []), "type", "status", now)}


def health_types(sections: Iterable[Section]) -> set[str]:
    """The types of the conditions that make up Healthy: those of the further outputs, and of the components."""
    of_sections = {type for section in sections if section.health == "counts" for type in section.conditions}
    return of_sections | {output.condition for output in OUTPUTS.values() if not output.is_main}


def _conditions_of_parts(others: Records, reports: Reports, previous: Json) -> Iterator[Condition]:
    """The outputs come first, so that theirs are the messages that show while all is well.

    The previous condition stands in for a source that knows nothing yet, since that source may have caused it.
    """
    for name, output in OUTPUTS.items():
        if record := others.get(name):
            if output.reports_success or not record.published:
                yield _ready(record)
        elif name not in others and not output.is_main:
            yield from _kept_conditions(previous, output.condition)
    for section, values in reports.items():
        yield from values.conditions if values else _kept_conditions(previous, *section.conditions)


def _healthy(parts: Sequence[Condition], others: Records, reports: Reports, previous: Json) -> Condition:
    """It can stay True while a new leader waits for a first report, but it cannot become True."""
    types = health_types(reports)
    unchecked = {type for section in reports if section.health == "unchecked" for type in section.conditions}
    awaited = {output.condition for name, output in OUTPUTS.items() if name not in others}
    awaited |= {type for section, values in reports.items() if not values for type in section.conditions}
    was_true = any(each.status == "True" for each in _kept_conditions(previous, HEALTHY))
    passing = {type for section, now in reports.items() if now and now.is_passing for type in section.conditions}
    if was_true:  # A condition that was False beside it was so during a rollout, and stands until there is a report.
        passing |= {each.type for each in _kept_conditions(previous, *awaited) if each.status == "False"}
    passing &= {each.type for each in parts if each.status == "False"}
    return healthy(
        counted=[each for each in parts if each.type in types - passing],
        passing=[each for each in parts if each.type in types & passing],
        unchecked=[each.type for each in parts if each.type in unchecked - types],
        awaited=[] if was_true else sorted(awaited & types),
    )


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
    sizes = published.sizes
    config = {
        "hash": published.hash,
        "bytes": sizes.unpacked,
        "storedBytes": sizes.stored,
        "compression": "gzip" if sizes.gzipped else "none",
        **({"parts": sizes.parts, "limitBytes": sizes.limit} if sizes.parts else {}),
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
    records = [record for record in (*others.values(), main) if record]
    verdicts = {key: each for record in records for key, each in record.rejected_objects.items()}
    # Rejected objects come first, as one monitor can leave out thousands of Services.
    services = nsmallest(MAX_LISTED_OBJECTS, (each for record in records for each in record.services_left_out))
    first = [*sorted(verdicts.items()), *services][:MAX_LISTED_OBJECTS]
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
