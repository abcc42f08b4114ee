"""Label selectors, as the API server evaluates them."""

import re
from collections.abc import Iterator, Mapping
from sys import intern
from typing import NamedTuple, Self

from monitoring.common.models import Json
from monitoring.common.problems import Invalid, Path, quote
from monitoring.common.values import OBJECT_NAME

LABEL_VALUE = re.compile(r"([a-zA-Z0-9]([-_.a-zA-Z0-9]{0,61}[a-zA-Z0-9])?)?")
WITH_VALUES, _WITHOUT_VALUES = ("In", "NotIn"), ("Exists", "DoesNotExist")


class Requirement(NamedTuple):
    key: str
    operator: str
    values: tuple[str, ...] = ()

    def holds(self, labels: Mapping[str, str]) -> bool:
        is_there = labels.get(self.key) in self.values if self.values else self.key in labels
        return is_there == (self.operator in ("In", "Exists"))

    def __str__(self) -> str:
        if not self.values:
            return self.key if self.operator == "Exists" else f"!{self.key}"
        if self.operator == "In" and len(self.values) == 1:
            return f"{self.key}={self.values[0]}"
        return f"{self.key} {self.operator.lower()} ({','.join(self.values)})"


class LabelSelector(NamedTuple):
    """With no requirement, it selects everything. As text, it is in kubectl's syntax."""

    requirements: tuple[Requirement, ...] = ()

    @classmethod
    def of(cls, selector: Json, at: Path = ()) -> Self:
        """Raises `Invalid` for what Kubernetes refuses in a selector. The fields must have the right types."""
        return cls(tuple(_checked(requirement, field) for requirement, field in requirements_of(selector, at)))

    @classmethod
    def equal_to(cls, labels: Mapping[str, str]) -> Self:
        return cls(tuple(Requirement(key, "In", (value,)) for key, value in sorted(labels.items())))

    def matches(self, labels: Mapping[str, str]) -> bool:
        return all(requirement.holds(labels) for requirement in self.requirements)

    def __str__(self) -> str:
        return ",".join(map(str, self.requirements))


def interned(labels: Mapping[str, str] | None) -> dict[str, str]:
    """Share the strings, since thousands of objects repeat the same few keys and values."""
    return {intern(key): intern(value) for key, value in labels.items()} if labels else {}


def is_label_key(key: str) -> bool:
    prefix, slash, name = key.rpartition("/")
    return bool(name and LABEL_VALUE.fullmatch(name) and (not slash or OBJECT_NAME.fullmatch(prefix)))


def requirements_of(selector: Json, at: Path) -> Iterator[tuple[Requirement, Path]]:
    """Yield each requirement with its field. Only what every kind refuses is checked here."""
    for key, value in sorted((selector.get("matchLabels") or {}).items()):
        yield Requirement(key, "In", (value,)), (*at, "matchLabels", key)
    for index, each in enumerate(selector.get("matchExpressions") or ()):
        field, operator, values = (*at, "matchExpressions", index), each["operator"], each.get("values") or ()
        if operator not in (*WITH_VALUES, *_WITHOUT_VALUES):
            raise Invalid((*field, "operator"), f"{quote(operator)} is not one of In, NotIn, Exists, DoesNotExist")
        if operator in WITH_VALUES and not values:
            raise Invalid((*field, "values"), f"{operator} needs at least one value; to test for the key, use Exists")
        yield Requirement(each["key"], operator, tuple(values)), field


def _checked(requirement: Requirement, at: Path) -> Requirement:
    key, operator, values = requirement
    if not is_label_key(key):
        raise Invalid(at, f"{quote(key)} is not a label's key; check the spelling")
    if operator in _WITHOUT_VALUES and values:
        raise Invalid((*at, "values"), f"{operator} takes no values; remove them, or use In or NotIn")
    for value in values:
        if not LABEL_VALUE.fullmatch(value):
            raise Invalid(at, f"{quote(value)} is not a label's value; give the value in full, not a pattern")
    return Requirement(intern(key), intern(operator), tuple(map(intern, values)))
