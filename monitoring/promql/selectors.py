"""Parses a series selector."""

from typing import NamedTuple

from monitoring.common.models import LABEL_NAME
from monitoring.promql.syntax import Cursor, SourceError, Token, unquote

NEEDS_VERSION_3 = "needs Prometheus 3, and Google's rule evaluator reads the PromQL of version 2"


class Matcher(NamedTuple):
    label: str
    operator: str
    value: str
    token: Token


class Selector(NamedTuple):
    """`last` is its closing brace, or its name when it has no braces."""

    first: Token
    last: Token
    matchers: list[Matcher]
    has_trailing_comma: bool = False

    @property
    def has_name(self) -> bool:
        return self.first.kind == "name"


def parse_selector(cursor: Cursor, version: int) -> Selector:
    first = cursor.take()
    if first.kind == "name" and not cursor.take_if("{"):
        return Selector(first, first, [])
    matchers, comma = [], None
    while cursor.peek().text != "}":
        matchers.append(_matcher(cursor, version))
        comma = cursor.take_if(",")
        if not comma and cursor.peek().text != "}":
            raise cursor.unexpected('"," or "}"')
    if first.kind == "name" and any(matcher.label == "__name__" for matcher in matchers):
        raise SourceError(first, "the metric's name is given twice; remove one")
    return Selector(first, cursor.take(), matchers, comma is not None)


def parse_label(cursor: Cursor, version: int) -> str:
    token = cursor.peek()
    if token.kind == "string" and version < 3:
        raise SourceError(token, f"a name in quotes {NEEDS_VERSION_3}")
    name = unquote(token) if token.kind == "string" else token.text
    if not (name if token.kind == "string" else LABEL_NAME.fullmatch(name)):
        raise cursor.unexpected("the name of a label")
    cursor.take()
    return name


def _matcher(cursor: Cursor, version: int) -> Matcher:
    first = cursor.peek()
    label = parse_label(cursor, version)
    if first.kind == "string" and cursor.peek().text in (",", "}"):
        return Matcher("__name__", "=", label, first)
    operator = cursor.take_if("=", "!=", "=~", "!~")
    if not operator:
        raise cursor.unexpected("one of =, !=, =~ and !~")
    if cursor.peek().kind != "string":
        raise cursor.unexpected("a value in quotes")
    return Matcher(label, operator.text, unquote(cursor.take()), first)
