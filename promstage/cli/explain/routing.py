"""Which receivers an alert would reach. Only some of its labels are known, since the others come from its query."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple, Self

import yaml

from monitoring.common import regexes
from monitoring.outputs.alertmanager.matchers import Matcher, read_matchers
from monitoring.outputs.alertmanager.merge import Fields, continues, fields_of, items_of, text_of


class Reach(NamedTuple):
    """`conditions` are the matchers on unknown labels. With `is_fallback`, an earlier route may take the alert."""

    receiver: str
    conditions: tuple[Matcher, ...] = ()
    is_fallback: bool = False

    def __str__(self) -> str:
        condition = f" if {' and '.join(map(str, self.conditions))}" if self.conditions else ""
        return f"{self.receiver}{' otherwise' * self.is_fallback}{condition}"


class Route(NamedTuple):
    receiver: str
    matchers: list[Matcher]
    continues: bool
    children: "list[Route]"

    @classmethod
    def of(cls, node: yaml.Node | None, inherited: str = "") -> Self:
        """Raises `Invalid` for a bad regex."""
        fields = fields_of(node)
        receiver, matchers = text_of(fields.get("receiver")) or inherited, list(_matchers(fields))
        for each in (each for each in matchers if "~" in each.operator):
            regexes.cost(each.value, ())
        children = [Route.of(each, receiver) for each in items_of(fields.get("routes"))]
        return cls(receiver, matchers, continues(fields), children)

    def reaches(self, labels: Mapping[str, str]) -> list[Reach]:
        if not all(_holds(each, labels[each.name]) for each in self.matchers if each.name in labels):
            return []
        own = self._open(labels)
        return [each._replace(conditions=own + each.conditions) for each in self._below(labels)]

    def _open(self, labels: Mapping[str, str]) -> tuple[Matcher, ...]:
        return tuple(each for each in self.matchers if each.name not in labels)

    def _below(self, labels: Mapping[str, str]) -> Iterator[Reach]:
        """A route's own receiver gets an alert only if none of its children matches."""
        may_have_stopped = may_have_matched = has_matched = False
        for child in self.children:
            if not (found := child.reaches(labels)):
                continue
            yield from (each._replace(is_fallback=each.is_fallback or may_have_stopped) for each in found)
            may_have_matched, has_matched = True, has_matched or not child._open(labels)
            if not child.continues and not child._open(labels):
                return
            may_have_stopped |= not child.continues
        if not has_matched:
            yield Reach(self.receiver, is_fallback=may_have_matched)


def _matchers(route: Fields) -> Iterator[Matcher]:
    for field, operator in (("match", "="), ("match_re", "=~")):
        yield from (Matcher(name, operator, text_of(value)) for name, value in fields_of(route.get(field)).items())
    for item in items_of(route.get("matchers")):
        yield from read_matchers(text_of(item).strip())


def _holds(matcher: Matcher, value: str) -> bool:
    is_match = regexes.matches(matcher.value, value) if "~" in matcher.operator else matcher.value == value
    return is_match != matcher.operator.startswith("!")
