"""Finds the field behind an error that names no line, by asking Alertmanager about changed copies of the config."""

from bisect import bisect_left
from collections.abc import Callable, Iterable

import yaml

from promstage.sidecar.alertmanager.document import Document, Field

_MOST_VALUES_TRIED = 20


def locate(text: bytes, error: str, error_of: Callable[[bytes], str]) -> Field | None:
    fields = Document(text).fields  # The search changes the nodes, so it has its own.

    def error_stays() -> bool:
        return error_of(yaml.serialize(fields[0].node, Dumper=yaml.CSafeDumper, encoding="utf-8")) == error

    if not fields or not error_stays():
        return None
    found = _value_in_error(fields, error, error_stays) or _last_needed(fields[0], error_stays)
    return found if found.path else None


def _value_in_error(fields: list[Field], error: str, error_stays: Callable[[], bool]) -> Field | None:
    """A value that the error quotes, and with whose change the error changes."""
    quoted = [each for each in reversed(fields) if len(each.text) > 2 and each.text in error]
    longest = sorted(quoted, key=lambda each: -len(each.text))[:_MOST_VALUES_TRIED]
    return next((each for each in longest if _value_matters(each, [f"{each.text}x"], error_stays)), None)


def _value_matters(field: Field, other_values: Iterable[str], error_stays: Callable[[], bool]) -> bool:
    text = field.text
    try:
        for value in other_values:
            field.node.value = value
            if not error_stays():
                return True
        return False
    finally:
        field.node.value = text


def _last_needed(field: Field, error_stays: Callable[[], bool]) -> Field:
    """Cuts the document from its end for as long as the error stays, and gives the innermost field that must remain."""
    children, items = field.children(), field.node.value
    if not children:
        return field

    def stays_with(count: int) -> bool:
        field.node.value = items[:count]
        return error_stays()

    if isinstance(field.node, yaml.SequenceNode):
        needed = bisect_left(range(len(items)), True, key=stays_with)
    else:  # A mapping that lacks an early key can give the same error for another reason, so it is cut key by key.
        needed = next((count + 1 for count in reversed(range(len(items))) if not stays_with(count)), 0)
    field.node.value = items[:needed]
    last = children[needed - 1]
    # A required key must remain whatever its value, and the fault is then in the mapping as a whole.
    is_cause = needed and (not last.text or _value_matters(last, ["x", "x://x"], error_stays))
    return _last_needed(last, error_stays) if is_cause else field
