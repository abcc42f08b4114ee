"""Parses JSON into a model, and turns pydantic's errors into a field, a cause and a fix."""

from difflib import get_close_matches
from typing import Any, TypeVar, get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from monitoring.common.models import ADMISSION, Model
from monitoring.common.problems import Invalid, Path, quote

M = TypeVar("M", bound=Model)

_EXPECTED = {
    "string_type": "text; put it in quotes",
    "int_type": "a whole number, without quotes",
    "bool_type": "true or false, without quotes",
    "list_type": "a list",
    "dict_type": "a mapping",
    "model_type": "a mapping",
}


def parse(model: type[M], data: bytes, at: Path = (), *, known_fields_only: bool = False, admit: bool = False) -> M:
    try:
        extra = "forbid" if known_fields_only else None
        return model.model_validate_json(data, extra=extra, context=ADMISSION if admit else None)  # type: ignore[arg-type]
    except ValidationError as error:
        # A misspelt field is also a missing one, and the spelling is the cause.
        first = min(error.errors(include_url=False), key=lambda details: details["type"] != "extra_forbidden")
        raise Invalid((*at, *first["loc"]), _cause(model, first)) from None


def unknown_field(name: str, known: list[str]) -> str:
    by_lower_case = {field.lower(): field for field in known}
    if nearest := get_close_matches(name.lower(), by_lower_case, n=1):
        return f'unknown field; did you mean "{by_lower_case[nearest[0]]}"?'
    return f"unknown field; the fields here are {', '.join(sorted(known))}"


def fields_of(model: type[Model]) -> dict[str, Any]:
    return {field.alias or name: field.annotation for name, field in model.model_fields.items()}


def _cause(model: type[Model], error: ErrorDetails) -> str:
    kind, value = error["type"], error["input"]
    if kind == "missing":
        return "is required"
    if kind == "extra_forbidden":
        return unknown_field(str(error["loc"][-1]), fields_beside(model, error["loc"]))
    if kind == "string_type" and isinstance(value, dict | list | None):
        return f"must be text, not {quote(value)}"
    if kind in _EXPECTED:
        return f"{quote(value)} must be {_EXPECTED[kind]}"
    return error["msg"].removeprefix("Value error, ")


def fields_beside(model: type[Model], path: Path) -> list[str]:
    """The fields of the model that `path` ends in."""
    for part in path[:-1]:
        if (annotation := fields_of(model).get(str(part))) is not None:
            model = _model_in(annotation) or model
    return list(fields_of(model))


def _model_in(annotation: Any) -> type[Model] | None:
    if isinstance(annotation, type) and issubclass(annotation, Model):
        return annotation
    return next(filter(None, map(_model_in, get_args(annotation))), None)
