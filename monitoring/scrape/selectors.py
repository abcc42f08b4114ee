"""A label selector as relabel rules, so that all jobs of a role share one watch."""

from collections.abc import Iterator

from monitoring.common.labels import LABEL_VALUE, WITH_VALUES, LabelSelector, Requirement, requirements_of
from monitoring.common.models import Json
from monitoring.common.notes import CheckNotes
from monitoring.common.problems import quote
from monitoring.common.regexes import literal
from monitoring.node.meta_labels import meta_label
from monitoring.relabel.builders import drop, keep
from monitoring.scrape.models import Selector


def selector_rules(selector: LabelSelector, role: str) -> list[Json]:
    return [_rule(requirement, role) for requirement in selector.requirements]


def google_selector_rules(selector: Selector, role: str, notes: CheckNotes) -> Iterator[Json]:
    """Google's operator takes selectors that Kubernetes refuses, and reads a value as a regex."""
    for requirement, field in requirements_of(selector.model_dump(by_alias=True), ("spec", "selector")):
        _, operator, values = requirement
        at, regex = field if "matchLabels" in field[:3] else (*field, "values"), ""
        if operator not in WITH_VALUES and values:
            notes.warn(at, f"{operator} ignores values; remove them, or use In or NotIn")
        elif patterns := [value for value in values if not LABEL_VALUE.fullmatch(value)]:
            notes.warn(at, f"{quote(patterns[0])} is not a label value, so it is read as a regex")
            regex = notes.regex(
                "|".join(literal(value) if LABEL_VALUE.fullmatch(value) else value for value in values), at
            )
        elif (
            len(values) > 1
        ):  # Literal values need no check, but thousands of them cost a collector as much as a regex.
            notes.regex_cost += len(_any_of(values))
        yield _rule(requirement, role, regex)


def _rule(requirement: Requirement, role: str, regex: str = "") -> Json:
    """`regex` takes the place of the requirement's values."""
    key, operator, values = requirement
    make = keep if operator in ("In", "Exists") else drop
    if operator not in WITH_VALUES:
        return make([meta_label(role, key, "labelpresent")], "true")
    if "" in values and not regex:  # To relabeling, an absent label is an empty one.
        return make([meta_label(role, key, "labelpresent"), meta_label(role, key)], f"true;(?:{_any_of(values)})")
    return make([meta_label(role, key)], regex or _any_of(values))


def _any_of(values: tuple[str, ...]) -> str:
    return "|".join(map(literal, values))
