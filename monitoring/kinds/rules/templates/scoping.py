"""Checks a label's or an annotation's template, and adds the scope's matchers to its queries."""

from collections.abc import Iterator, Mapping

from monitoring.common.identity import exported
from monitoring.common.problems import Path
from monitoring.common.text import inline
from monitoring.kinds.rules.templates.built_queries import scoping_edits
from monitoring.kinds.rules.templates.cost import Budget
from monitoring.kinds.rules.templates.functions import FUNCTIONS, FUNCTIONS_OF_VERSION_2
from monitoring.kinds.rules.templates.lexer import tokenize
from monitoring.kinds.rules.templates.parser import Parser, parse_template
from monitoring.kinds.rules.templates.tree import Query, commands_in
from monitoring.promql.cost import TooCostly
from monitoring.promql.scoping import Scoper
from monitoring.promql.syntax import Edit, SourceError, Token, edited, unquote


class Unscopable(SourceError):
    """The template builds a query that cannot be held to the scope."""


def scoped_template(template: str, scoper: Scoper, budget: Budget, at: Path) -> str:
    """Raises `SourceError`."""
    if "{{" not in template:
        return template
    parser = Parser(tokenize(template), FUNCTIONS if scoper.version >= 3 else FUNCTIONS_OF_VERSION_2)
    actions = parser.parse()
    edits = [edit for query in parser.queries for edit in _edits(query, scoper, at)]
    budget.add_actions(actions)
    return _with_own_labels(edited(template, edits), scoper.scope.own_labels)


def _edits(query: Query, scoper: Scoper, at: Path) -> list[Edit]:
    if not scoper.scope.labels:
        _check_unscoped_query(query.literal, scoper, at)
        return []
    if query.literal:
        return [Edit(query.literal.start, query.literal.end, inline(_scoped_query(query.literal, scoper, at)))]
    try:
        if not query.built:
            raise SourceError(query.call, "it is not made by printf or print right before")
        return scoping_edits(query.built, scoper, at)
    except SourceError as error:
        if "namespace" in scoper.scope.labels:
            raise Unscopable(query.call, f"this query cannot be held to the namespace ({error})") from None
    scoper.notes.warn(at, "builds a query at run time, which may read every cluster in the store")
    return []


def _scoped_query(literal: Token, scoper: Scoper, at: Path) -> str:
    try:
        return scoper.scoped(unquote(literal), at)
    except SourceError as error:
        raise type(error)(literal, f"in this query, {error}") from None


def _check_unscoped_query(literal: Token | None, scoper: Scoper, at: Path) -> None:
    """A query that needs no scope is published as it is, so it may use syntax that only the store knows."""
    try:
        if literal and scoper.limits:
            _scoped_query(literal, scoper, at)
    except TooCostly:
        raise
    except SourceError:
        return


def _with_own_labels(template: str, identity: Mapping[str, str]) -> str:
    """`$labels.cluster` gives the series' own label where it has one."""
    for label in (each for each in identity if each in template):
        template = edited(template, _own_label_edits(template, label))
    return template


def _own_label_edits(template: str, label: str) -> Iterator[Edit]:
    for command in commands_in(parse_template(template)):
        words = [template[each.first.start : each.end] for each in command]
        if words in (["index", "$labels", f'"{label}"'], ["index", ".Labels", f'"{label}"']):
            either = f"or {words[1]}.{exported(label)} {words[1]}.{label}"
            yield Edit(command[0].first.start, command[-1].end, either)
        for operand, word in zip(command, words, strict=True):
            if not operand.parenthesized and word.endswith((f"$labels.{label}", f".Labels.{label}")):
                yield Edit(operand.first.start, operand.end, f"(or {word.removesuffix(label)}{exported(label)} {word})")
