"""Checks what a caller's expression costs, and holds it to a namespace. It does no I/O."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from monitoring.common.notes import CheckNotes
from monitoring.common.problems import format_bytes
from monitoring.promql.cost import Limits, TooCostly, check_cost, lookback_of
from monitoring.promql.parser import Expression, parse
from monitoring.promql.scoping import Scope, Scoper
from monitoring.promql.selectors import selector_text
from monitoring.promql.syntax import SourceError
from monitoring.promql.tree import Selector, Timed, walk
from promstage.gateway.errors import Refusal

_MAX_BYTES = 64 * 2**10
_ASSUMED_SCRAPE_SECONDS = 15


class ScopedQuery(NamedTuple):
    """`points` is how many it makes of a series at one step. It reads `lookback` seconds before each step.

    With `is_shifted`, it has an `@` or a negative offset, and so may read at any time.
    """

    text: str
    selectors: frozenset[str]
    points: int
    lookback: float
    is_shifted: bool


def scoped_query(text: str, namespace: str, span: float, limits: Limits) -> ScopedQuery:
    """`span` is the length of a range query in seconds."""
    with _refusing("query", text):
        expression, notes = _parsed(text), CheckNotes()
        points = check_cost(expression.root, limits, notes, round(span * 1000))
        if isinstance(expression.root, Selector):  # With a range, it returns every sample.
            points += int(expression.root.range // _ASSUMED_SCRAPE_SECONDS)
        timed = [node for node in walk(expression.root) if isinstance(node, Timed)]
        return ScopedQuery(
            _scoped(text, expression, namespace, notes),
            frozenset(selector_text(node, namespace=namespace) for node in timed if isinstance(node, Selector)),
            points,
            lookback_of(expression.root) / 1000,
            any(node.at is not None or node.offset < 0 for node in timed),
        )


def scoped_selectors(texts: list[str], namespace: str) -> list[str]:
    """The values of `match[]`. No value stands for every series of the namespace."""
    scoped, notes = [], CheckNotes()
    for text in texts or [f'{{namespace="{namespace}"}}']:
        with _refusing("match[]", text):
            expression = _parsed(text)
            if not isinstance(expression.root, Selector):
                raise SourceError(expression.root.first, 'this is not a selector; write it like up{job="web"}')
            scoped.append(_scoped(text, expression, namespace, notes))
    return scoped


def check_query(text: str, span: float, limits: Limits) -> None:
    """For the whole cluster. The store judges what this parser does not know, such as an experimental function."""
    expression = None
    with suppress(SourceError, Refusal):
        expression = _parsed(text)
    with _refusing("query", text):
        if expression:
            check_cost(expression.root, limits, CheckNotes(), round(span * 1000))


def _parsed(text: str) -> Expression:
    if len(text) > _MAX_BYTES:
        raise Refusal(400, f"the expression is longer than {format_bytes(_MAX_BYTES)}; shorten it")
    return parse(text)


def _scoped(text: str, expression: Expression, namespace: str, notes: CheckNotes) -> str:
    """A dashboard may name other namespaces too, so such a matcher finds nothing and is no error."""
    return Scoper(Scope({"namespace": namespace}, rejects_conflicts=False), 3, notes).restricted(text, expression, ())


@contextmanager
def _refusing(parameter: str, text: str) -> Iterator[None]:
    try:
        yield
    except SourceError as error:
        raise Refusal(422 if isinstance(error, TooCostly) else 400, f"{parameter}: {error.located_in(text)}") from None
