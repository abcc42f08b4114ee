"""Reads a spec that no API server may have checked or pruned."""

from typing import Any, TypeVar

import orjson
from pydantic import ValidationError

from monitoring.common.models import Model
from monitoring.common.monitor import Monitor, compact
from monitoring.common.parse import fields_beside, parse, unknown_field
from monitoring.common.problems import Invalid, Path
from monitoring.common.values import check_one_of, has_variable, refuse_variables
from monitoring.scrape.notes import Notes

M = TypeVar("M", bound=Model)
_MAX_UNKNOWN_FIELDS = 5


def read_spec(model: type[M], monitor: Monitor, notes: Notes) -> M:
    """An unknown field only warns, since prometheus-operator's own CRD would have pruned it."""
    data = monitor.spec
    if b"null" in data:
        data = compact(_without_nulls(orjson.loads(data), ("spec",), notes))
    if has_variable(data.decode()):
        refuse_variables(orjson.loads(data), ("spec",))
    try:
        return model.model_validate_json(data, extra="forbid")
    except ValidationError as error:
        unknown = [each["loc"] for each in error.errors(include_url=False) if each["type"] == "extra_forbidden"]
    for path in unknown[:_MAX_UNKNOWN_FIELDS]:
        notes.warn(("spec", *path), f"ignored: {unknown_field(str(path[-1]), fields_beside(model, path))}")
    try:
        return parse(model, data, ("spec",))
    except Invalid as invalid:
        # pydantic names each alternative of a union in the path.
        path = tuple(part for part in invalid.problem.path if part not in ("int", "float", "str"))
        raise Invalid(path, invalid.problem.cause) from None


def _without_nulls(value: Any, at: Path, notes: Notes) -> Any:
    if isinstance(value, list):
        return [_without_nulls(child, (*at, index), notes) for index, child in enumerate(value)]
    if not isinstance(value, dict):
        return value
    if at[-1] == "matchLabels":
        for key in (key for key, child in value.items() if child is None):
            notes.warn(
                (*at, key), 'has no value, so the selector ignores this label; give it one, or "" for an empty one'
            )
    return {key: _without_nulls(child, (*at, key), notes) for key, child in value.items() if child is not None}


def choice(value: str, choices: tuple[str, ...], at: Path) -> str:
    """Return the choice that equals `value` in any letter case, or an empty string if `value` is empty."""
    found = next((each for each in choices if each.lower() == value.lower()), value)
    return value and check_one_of(found, choices, at)
