"""Parses and writes a series selector."""

from monitoring.common.models import LABEL_NAME
from monitoring.common.text import inline
from monitoring.promql.functions import VECTOR
from monitoring.promql.syntax import Cursor, SourceError, unquote
from monitoring.promql.tree import Matcher, Selector

NEEDS_VERSION_3 = "needs Prometheus 3, and Google's rule evaluator reads the PromQL of version 2"


def parse_selector(cursor: Cursor, version: int) -> Selector:
    first = cursor.take()
    name = first.text if first.kind == "name" else ""
    if name and not cursor.take_if("{"):
        return Selector(VECTOR, first, first, [], name, [], first, None)
    matchers = []
    while cursor.peek().text != "}":
        matchers.append(_matcher(cursor, version))
        if not cursor.take_if(",") and cursor.peek().text != "}":
            raise cursor.unexpected('"," or "}"')
    if name and any(matcher.label == "__name__" for matcher in matchers):
        raise SourceError(first, "the metric's name is given twice; remove one")
    tail, brace = cursor.last, cursor.take()
    return Selector(VECTOR, first, brace, [], name, matchers, tail, brace)


def selector_text(selector: Selector, **more: str) -> str:
    """The selector without its range and offset, and with an equality matcher for each of `more`."""
    matchers = [f"{inline(each.label)}{each.operator}{inline(each.value)}" for each in selector.matchers]
    matchers += (f"{label}={inline(value)}" for label, value in more.items())
    return f"{selector.name}{{{','.join(matchers)}}}"


def parse_label(cursor: Cursor, version: int) -> str:
    token = cursor.peek()
    if token.kind == "string" and version < 3:
        raise SourceError(token, f"a name in quotes {NEEDS_VERSION_3}")
    name = unquote(token) if token.kind == "string" else token.text
    if token.kind != "string" and not LABEL_NAME.fullmatch(name):
        raise cursor.unexpected("the name of a label")
    cursor.take()
    return name


def _matcher(cursor: Cursor, version: int) -> Matcher:
    first = cursor.peek()
    label = parse_label(cursor, version)
    if first.kind == "string" and cursor.peek().text in (",", "}"):
        return Matcher("__name__", "=", label, first, first)
    operator = cursor.take_if("=", "!=", "=~", "!~")
    if not operator:
        raise cursor.unexpected("one of =, !=, =~ and !~")
    if cursor.peek().kind != "string":
        raise cursor.unexpected("a value in quotes")
    return Matcher(label, operator.text, unquote(cursor.take()), first, cursor.last)
