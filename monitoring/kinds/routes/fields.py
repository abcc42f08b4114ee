"""The converters that declare a spec's fields.

A converter checks one value and returns it as Alertmanager spells it, or None for a value that counts as absent.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from monitoring.common.durations import milliseconds
from monitoring.common.models import Json
from monitoring.common.monitor import Monitor
from monitoring.common.parse import unknown_field
from monitoring.common.problems import Invalid, Path, quote
from monitoring.common.values import check_one_of
from monitoring.kinds.routes import anchors
from monitoring.kinds.routes.templates import Budget
from monitoring.scrape.notes import Notes
from monitoring.settings.options import Options

T = TypeVar("T")
MAX_NAME_LENGTH = 128
_MOST_WARNINGS = 5
_TYPES = {
    str: "text; put it in quotes",
    int: "a whole number, without quotes",
    bool: "true or false, without quotes",
    list: "a list",
    dict: "a mapping",
}


@dataclass
class Conversion:
    """The work on one object. `budget` is that of the integration that is being converted."""

    obj: Monitor
    options: Options
    notes: Notes
    budget: Budget


Converter = Callable[[Any, Path, Conversion], Any]


def typed(kind: type[T], value: Any, at: Path) -> T:
    """The message leaves the value out, since people write a password where its Secret should be named."""
    if type(value) is not kind:
        raise Invalid(at, f"must be {_TYPES[kind]}")
    return value


def text(value: Any, at: Path, _: Conversion) -> str | None:
    return typed(str, value, at) or None


def flag(value: Any, at: Path, _: Conversion) -> bool:
    return typed(bool, value, at)


def short_name(value: Any, at: Path, _: Conversion) -> str | None:
    if len(typed(str, value, at)) > MAX_NAME_LENGTH or not value.isprintable():
        raise Invalid(at, f"{quote(value)} cannot be a name; use at most {MAX_NAME_LENGTH} printable characters")
    return value or None


def template(value: Any, at: Path, conversion: Conversion) -> str | None:
    return template_or_empty(value, at, conversion) or None


def template_or_empty(value: Any, at: Path, conversion: Conversion) -> str:
    """For a field where the empty text turns Alertmanager's default off."""
    conversion.budget.add_template(typed(str, value, at), at)
    return str(value)


def go_duration(value: Any, at: Path, conversion: Conversion) -> str | None:
    """For the fields that Alertmanager reads in Go's syntax, which has no days."""
    return text(value, at, conversion) and f"{milliseconds(value, at)}ms"


def number(lowest: int = -(2**63)) -> Converter:
    def convert(value: Any, at: Path, _: Conversion) -> int | None:
        if not lowest <= typed(int, value, at) < 2**63:
            raise Invalid(at, f"{value} is out of range; use {lowest} or more, below 2^63")
        return value or None

    return convert


def one_of(*choices: str) -> Converter:
    return lambda value, at, conversion: text(value, at, conversion) and check_one_of(value, choices, at)


def matching(pattern: str, example: str) -> Converter:
    def convert(value: Any, at: Path, _: Conversion) -> str:
        if not re.fullmatch(pattern, typed(str, value, at), re.IGNORECASE | re.ASCII):
            raise Invalid(at, f"{quote(value)} is not valid here; write it as in {example}")
        return str(value)

    return convert


def list_of(item: Converter) -> Converter:
    def convert(value: Any, at: Path, conversion: Conversion) -> list[Any] | None:
        items = [item(each, (*at, index), conversion) for index, each in enumerate(typed(list, value, at))]
        if None in items:
            raise Invalid((*at, items.index(None)), "is empty; fill it in, or remove it")
        return items or None

    return convert


def map_of(item: Converter) -> Converter:
    """Alertmanager expands the keys of some maps as templates too."""

    def convert(value: Any, at: Path, conversion: Conversion) -> Json | None:
        for key in typed(dict, value, at):
            template_or_empty(short_name(key, at, conversion) or "", at, conversion)
        return {key: item(each, (*at, key), conversion) or "" for key, each in value.items()} or None

    return convert


@dataclass(frozen=True)
class Section:
    """A mapping. Alertmanager's name of a field is the field's in snake case, unless `names` has another.

    `required` has the fields that must be set, where `a|b` asks for either. `finish` checks or changes the result.
    """

    fields: Mapping[str, Converter]
    required: str = ""
    names: Mapping[str, str] = field(default_factory=dict)
    finish: Callable[[Json, Path, Conversion], Any] = lambda converted, at, conversion: converted

    def __call__(self, value: Any, at: Path, conversion: Conversion) -> Any:
        converted = dict(self._converted(typed(dict, value, at), at, conversion))
        for first, *others in (each.split("|") for each in self.required.split()):
            if not any(self.name_of(each) in converted for each in (first, *others)):
                raise Invalid((*at, first), f"is required; set {' or '.join(['it', *others])}")
        return self.finish(converted, at, conversion)

    def name_of(self, field: str) -> str:
        return self.names.get(field) or re.sub("(?<=[a-z0-9])(?=[A-Z])", "_", field).lower()

    def _converted(self, value: Json, at: Path, conversion: Conversion) -> Iterator[tuple[str, Any]]:
        """An unknown field only warns, since prometheus-operator's own CRD would have pruned it."""
        for name in (each for each in value if each not in self.fields):
            if value[name] and name.lower().endswith("file"):
                cause = "no file may be named, as Alertmanager's pod holds others' credentials; use a Secret"
                raise Invalid((*at, name), cause, "Forbidden")
            if len(conversion.notes.warnings) < _MOST_WARNINGS:
                conversion.notes.warn((*at, name), f"ignored: {unknown_field(name[:80], list(self.fields))}")
        for name, convert in self.fields.items():
            if name in value and (converted := convert(value[name], (*at, name), conversion)) is not None:
                yield self.name_of(name), converted


def each_of(convert: Converter, names: str) -> dict[str, Converter]:
    return dict.fromkeys(names.split(), convert)


def yaml_template(value: Any, at: Path, conversion: Conversion) -> str | None:
    """For a template whose result Alertmanager parses as YAML."""
    conversion.budget.add_template(typed(str, value, at), at, steps_per_value=anchors.STEPS_PER_VALUE)
    return anchors.without_anchors(value) or None


def pairs_of(item: Converter) -> Converter:
    """A list of keys with their values, which Alertmanager takes as a map."""
    listed = list_of(Section({"key": short_name, "value": item}, required="key"))

    def convert(value: Any, at: Path, conversion: Conversion) -> Json | None:
        converted = {}
        for index, pair in enumerate(listed(value, at, conversion) or ()):
            converted[template_or_empty(pair["key"], (*at, index, "key"), conversion)] = pair.get("value", "")
        return converted or None

    return convert


pairs = pairs_of(template)
