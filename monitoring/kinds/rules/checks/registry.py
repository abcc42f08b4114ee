"""The checks, by the name that their warnings and the manual give them."""

from collections.abc import Callable, Iterable, Iterator

from monitoring.common.problems import Path, Problem, quote
from monitoring.kinds.rules.checks import (
    dropped_label,
    dropped_metric,
    hidden_by_scope,
    missing_function,
    recording_template,
    respelled_number,
    same_series,
    short_range,
    short_subquery,
    target_label,
    unknown_field,
    unknown_job,
    value_in_label,
)
from monitoring.kinds.rules.checks.parsed_rule import ParsedRule
from monitoring.kinds.rules.checks.surroundings import ObjectRule, Surroundings

HIDDEN_BY_SCOPE, UNKNOWN_JOB = "hidden-by-scope", "unknown-job"

OF_ONE_RULE: dict[str, Callable[[ParsedRule], Iterable[Problem]]] = {
    "missing-function": missing_function.check,
    "respelled-number": respelled_number.check,
    "short-subquery": short_subquery.check,
    "value-in-label": value_in_label.check,
    "recording-template": recording_template.check,
    "unknown-field": unknown_field.check,
    "dropped-label": dropped_label.check,
}
AMONG_OBJECTS: dict[str, Callable[[ObjectRule, Surroundings], Iterable[Problem]]] = {
    HIDDEN_BY_SCOPE: hidden_by_scope.check,
    UNKNOWN_JOB: unknown_job.check,
    "dropped-metric": dropped_metric.check,
    "target-label": target_label.check,
    "short-range": short_range.check,
    "same-series": same_series.check,
}
_MOST_OF_A_CHECK = 3


def warnings_of_rule(rule: ParsedRule, at: Path) -> Iterator[Problem]:
    for name, check in OF_ONE_RULE.items():
        yield from _named(check(rule), name, rule.spec.alert or rule.spec.record, at)


def warnings_among_objects(rule: ObjectRule, around: Surroundings) -> Iterator[Problem]:
    """Each has its check's name as its reason. Raises `TooMany`."""
    for name, check in AMONG_OBJECTS.items():
        yield from _named(check(rule, around), name, rule.facts.name, rule.facts.at)


def _named(problems: Iterable[Problem], check: str, rule: str, at: Path) -> Iterator[Problem]:
    for each in list(dict.fromkeys(problems))[:_MOST_OF_A_CHECK]:
        yield Problem((*at, *each.path), f"in {quote(rule)}, {each.cause} [{check}]", check)
