"""Checks a label's or an annotation's template, and adds the scope's matchers to its queries."""

from monitoring.common.problems import Path
from monitoring.common.text import inline
from monitoring.kinds.rules.templates.cost import Budget
from monitoring.kinds.rules.templates.functions import FUNCTIONS, FUNCTIONS_OF_VERSION_2
from monitoring.kinds.rules.templates.lexer import tokenize
from monitoring.kinds.rules.templates.parser import Parser
from monitoring.promql.cost import TooCostly
from monitoring.promql.scoping import Scoper
from monitoring.promql.syntax import Edit, SourceError, Token, edited, unquote


def scoped_template(template: str, scoper: Scoper, budget: Budget, at: Path) -> str:
    """Raises `SourceError`."""
    if "{{" not in template:
        return template
    tokens = tokenize(template)
    parser = Parser(tokens, FUNCTIONS if scoper.version >= 3 else FUNCTIONS_OF_VERSION_2)
    actions = parser.parse()
    edits = []
    for call, literal in parser.queries:
        if not scoper.scope.labels:
            _check_unscoped_query(literal, scoper, at)
        elif literal:
            edits.append(Edit(literal.start, literal.end, inline(_scoped_query(literal, scoper, at))))
        elif "namespace" in scoper.scope.labels:
            cause = "a query that is built at run time cannot be held to this namespace"
            raise SourceError(call, f'{cause}; write query "EXPRESSION", or {scoper.scope.way_out}')
        else:
            scoper.notes.warn(at, "builds a query at run time, which may read every cluster in the store")
    budget.add_actions(actions)
    return edited(template, edits)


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
