"""A template reads a field that does not exist. Its whole text then becomes an error message."""

from collections.abc import Iterator

from monitoring.common.problems import Problem
from monitoring.kinds.rules.checks.parsed_rule import ParsedRule

_FIELDS = {"alert": ("Labels", "Value", "ExternalLabels", "ExternalURL"), "sample": ("Labels", "Value")}
_OWNERS = {"alert": "an alert's template", "sample": "a query's result"}


def check(rule: ParsedRule) -> Iterator[Problem]:
    for at, use in rule.uses:
        owner, *names = use.field
        if names and names[0] not in _FIELDS[owner]:
            known = ", ".join(f".{each}" for each in _FIELDS[owner])
            yield Problem(
                at, f"{_OWNERS[owner]} has no field {names[0]}, so this text becomes an error; use one of {known}"
            )
        elif len(names) > 2 and names[0].endswith("Labels"):
            fix = f'for a label with dots in its name, write index $labels "{".".join(names[1:])}"'
            yield Problem(at, f"the label {names[1]} has no field {names[2]}, so this text becomes an error; {fix}")
