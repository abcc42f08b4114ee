"""A label selector as relabel rules, so that all jobs of a role share one watch."""

import re
from collections.abc import Iterator

from monitoring.common.models import Json
from monitoring.common.problems import Invalid, Path, quote
from monitoring.common.regexes import literal
from monitoring.node.meta_labels import discovered_name, meta_label
from monitoring.relabel.builders import drop, keep
from monitoring.scrape.models import Requirement, Selector
from monitoring.scrape.notes import Notes

LABEL_VALUE = re.compile(r"([a-zA-Z0-9]([-_.a-zA-Z0-9]{0,61}[a-zA-Z0-9])?)?")


def selector_rules(selector: Selector, role: str, notes: Notes) -> Iterator[Json]:
    for key, value in sorted(selector.match_labels.items()):
        yield keep(*_one_of(role, key, [value], ("spec", "selector", "matchLabels", key), notes))
    for index, requirement in enumerate(selector.match_expressions):
        yield _requirement_rule(requirement, role, ("spec", "selector", "matchExpressions", index), notes)


def _requirement_rule(requirement: Requirement, role: str, at: Path, notes: Notes) -> Json:
    key, operator, values = requirement.key, requirement.operator, requirement.values
    if operator in ("In", "NotIn"):
        if not values:
            raise Invalid((*at, "values"), f"{operator} needs at least one value; to test for the key, use Exists")
        return (keep if operator == "In" else drop)(*_one_of(role, key, values, (*at, "values"), notes))
    if operator in ("Exists", "DoesNotExist"):
        if values:
            notes.warn((*at, "values"), f"{operator} ignores values; remove them, or use In or NotIn")
        return (keep if operator == "Exists" else drop)([_presence(role, key)], "true")
    raise Invalid((*at, "operator"), f"{quote(operator)} is not one of In, NotIn, Exists, DoesNotExist")


def _one_of(role: str, key: str, values: list[str], at: Path, notes: Notes) -> tuple[list[str], str]:
    """The source labels and the regex that match when the label has one of the values."""
    sources = [meta_label(role, key)]
    patterns = [value for value in values if not LABEL_VALUE.fullmatch(value)]
    regex = "|".join(literal(value) if LABEL_VALUE.fullmatch(value) else value for value in values)
    if patterns:
        notes.warn(at, f"{quote(patterns[0])} is not a label value, so it is read as a regex")
        return sources, notes.regex(regex, at)
    if len(values) > 1:  # Literal values need no check, but thousands of them cost a collector as much as a regex.
        notes.regex_cost += len(regex)
    if "" in values:  # To relabeling, an absent label is an empty one.
        return [_presence(role, key), *sources], f"true;(?:{regex})"
    return sources, regex


def _presence(role: str, key: str) -> str:
    return f"__meta_kubernetes_{role}_labelpresent_{discovered_name(key)}"
