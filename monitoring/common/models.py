"""What the models share: naming, strictness, and rules that only admission enforces."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, GetCoreSchemaHandler, GetJsonSchemaHandler, PlainValidator
from pydantic import WithJsonSchema as Schema
from pydantic.alias_generators import to_camel
from pydantic_core import CoreSchema, core_schema

from monitoring.common.problems import quote

Json = dict[str, Any]
GROUP = "monitoring.googleapis.com"
ADMISSION = "admission"
LABEL_NAME = re.compile(r"[a-zA-Z_][a-zA-Z0-9_]*")


class Model(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, strict=True, frozen=True, defer_build=True)


def required(description: str, **options: Any) -> Any:
    return Field(description=description, **options)


def optional(description: str, default: Any = None, **options: Any) -> Any:
    """The code sees `default` for an absent field, and the API server stores nothing. Compare `defaulted`."""
    if isinstance(default, type):
        return Field(default_factory=default, description=description, **options)
    return Field(default, description=description, **options)


def defaulted(description: str, default: Any, stored: Any = None) -> Any:
    """A field whose default is in the CRD, so that the API server stores it."""
    return optional(description, default, json_schema_extra={"default": default if stored is None else stored})


def cel(*rules: tuple[str, str]) -> Json:
    return {"x-kubernetes-validations": [{"rule": rule, "message": message} for rule, message in rules]}


@dataclass(frozen=True, eq=False)
class Admitted:
    """A validation rule of the CRD. `render` has no API server, so it applies the rule itself.

    The operator does not apply it: objects stored through v1alpha1 or an older CRD were never checked, and may work.
    """

    schema: Json
    holds: Callable[[Any], object] = lambda _: True
    otherwise: str = ""

    def __get_pydantic_core_schema__(self, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        return core_schema.with_info_after_validator_function(self._check, handler(source))

    def __get_pydantic_json_schema__(self, schema: CoreSchema, handler: GetJsonSchemaHandler) -> Json:
        return {**handler(schema), **self.schema}

    def _check(self, value: Any, info: core_schema.ValidationInfo) -> Any:
        if info.context == ADMISSION and not self.holds(value):
            raise ValueError(self.otherwise.replace("{}", quote(value)))
        return value


def one_of(*values: str) -> Admitted:
    return Admitted({"enum": list(values)}, values.__contains__, f"{{}} is not one of {', '.join(values)}")


def at_most(count: int) -> Admitted:
    return Admitted({"maxItems": count}, lambda items: len(items) <= count, f"has more than {count} entries")


def no_longer_than(count: int) -> Admitted:
    return Admitted({"maxLength": count}, lambda text: len(text) <= count, f"is longer than {count} characters")


def _int_or_string(value: object) -> int | str:
    if isinstance(value, bool) or not isinstance(value, int | str):
        raise ValueError(f"{quote(value)} is neither a number nor a name")
    return value


Atomic = Admitted({"x-kubernetes-map-type": "atomic"})
AtomicList = Admitted({"x-kubernetes-list-type": "atomic"})
Duration = Annotated[
    str,
    Admitted(
        {"format": "duration"},
        re.compile(r"^0$|[0-9]\s*[nuµmshdw]", re.IGNORECASE).search,
        "{} is not a duration; use whole numbers with a unit from ms to w, as in 1m30s",
    ),
]
Timestamp = Annotated[str, Admitted({"format": "date-time"})]
Int64 = Annotated[int, Admitted({"format": "int64"})]
IntOrString = Annotated[
    int | str,
    PlainValidator(_int_or_string),
    Schema({"anyOf": [{"type": "integer"}, {"type": "string"}], "x-kubernetes-int-or-string": True}),
]
