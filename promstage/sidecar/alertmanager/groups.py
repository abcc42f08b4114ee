"""The groups into which the AlertmanagerConfigs of a namespace may put an alert."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, Self

from monitoring.common.models import Json
from monitoring.outputs.alertmanager.entries import NOTIFICATIONS, TEXT, Entry
from monitoring.outputs.alertmanager.matchers import Matcher, read_matchers

ALL_LABELS = ("...",)
_LIST_OF_TEXTS = re.compile(r"[\w|-]*")
Labels = Mapping[str, str]


class _Test(NamedTuple):
    """A matcher that takes the texts in `values`, or all the others."""

    name: str
    values: frozenset[str]
    is_positive: bool

    @classmethod
    def of(cls, matcher: Matcher) -> Self | None:
        """None for a regex other than a list such as `a|b`. To run those for each alert could take too long."""
        is_regex = "~" in matcher.operator
        if is_regex and not _LIST_OF_TEXTS.fullmatch(matcher.value):
            return None
        values = matcher.value.split("|") if is_regex else [matcher.value]
        return cls(matcher.name, frozenset(values), matcher.operator.startswith("="))


class Route:
    """`notifications` and `text` are what one alert costs at its receiver. It adds `key_bytes` to a group's key."""

    def __init__(
        self, fields: Json, entry: Entry, group_by: Sequence[str], receiver: str = "", key_bytes: int = 0
    ) -> None:
        """The last three arguments are those of the parent route."""
        texts = fields.get("matchers", ())
        tests = [_Test.of(each) for text in texts for each in read_matchers(text)]
        self._tests, self._is_certain = list(filter(None, tests)), None not in tests
        self._continues = fields.get("continue", False)
        self.receiver, self._group_by = fields.get("receiver", receiver), tuple(fields.get("group_by", group_by))
        self.key_bytes = key_bytes + sum(len(each.encode()) for each in texts)
        self.notifications, self.text = (entry.receivers[self.receiver].get(each, 0) for each in (NOTIFICATIONS, TEXT))
        inherited = self._group_by, self.receiver, self.key_bytes
        self._children = [Route(each, entry, *inherited) for each in fields.get("routes", ())]

    def may_match(self, labels: Labels) -> bool:
        return all((labels.get(name, "") in values) == is_positive for name, values, is_positive in self._tests)

    def taken(self, labels: Labels) -> Iterator["Route"]:
        """Of a route that may match, the routes that may get the alert."""
        has_matched = False
        for child in (each for each in self._children if each.may_match(labels)):
            yield from child.taken(labels)
            has_matched |= child._is_certain
            if child._is_certain and not child._continues:
                return
        if not has_matched:
            yield self

    def group_of(self, labels: Labels) -> int:
        names = sorted(labels) if self._group_by == ALL_LABELS else self._group_by
        return hash((id(self), *((name, labels[name]) for name in names if name in labels)))
