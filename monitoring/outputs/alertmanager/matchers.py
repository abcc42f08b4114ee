"""Reads the matchers of Alertmanager's routes."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from monitoring.common.text import inline

_QUOTED = r'"(?:[^"\\]|\\.)*"'
_MATCHER = re.compile(rf"({_QUOTED}|[^\s,{{=!~]+)\s*(=~|!~|!=|=)\s*({_QUOTED}|[^,]*)", re.DOTALL)
_ESCAPE = re.compile(r'\\([\\"n])')


class Matcher(NamedTuple):
    name: str
    operator: str
    value: str

    def __str__(self) -> str:
        return f"{self.name}{self.operator}{inline(self.value)}"


def read_matchers(text: str) -> Iterator[Matcher]:
    """`text` is one item of a route's `matchers`, which may hold several."""
    inner = text[1:].removesuffix("}") if text.startswith("{") else text
    for name, operator, value in _MATCHER.findall(inner):
        yield Matcher(_unquoted(name), operator, _unquoted(value.strip()))


def _unquoted(text: str) -> str:
    return _ESCAPE.sub(lambda match: match[1].replace("n", "\n"), text[1:-1]) if text.startswith('"') else text
