"""What an expression costs a store, as far as its text tells.

A store limits the series and samples that a query reads. These checks bound what the engine makes from them, and from
nothing: points, series and labels. Each selector counts as one series.
"""

from dataclasses import dataclass, field
from math import ceil
from typing import NamedTuple

from monitoring.common import regexes
from monitoring.common.durations import LONGEST_MS
from monitoring.common.notes import CheckNotes
from monitoring.common.problems import Invalid, format_bytes
from monitoring.common.sizes import LABEL_VALUE_BYTES
from monitoring.limits.sizes import MAX_EXPRESSION_TERMS, MAX_SUBQUERY_POINTS
from monitoring.promql.functions import LABEL_FUNCTIONS
from monitoring.promql.syntax import SourceError, Token
from monitoring.promql.tree import Aggregation, Binary, Call, Node, Selector, Subquery, Timed, strings_of, walk

_DEFAULT_STEP_MS = 60_000
# The engine copies a result under @ to every step of a subquery, and cannot be cancelled meanwhile.
_MAX_POINTS_AROUND_AT = 100
_MAX_LABEL_BYTES = 16 * 2**10
# An operation is one node's work for one series at one step. Each of the three amounts below takes about as long.
_RANGE_SECONDS_PER_OPERATION = 600
_LABEL_BYTES_PER_OPERATION = 256
_REGEX_STEPS_PER_OPERATION = 20
_OPERATIONS_PER_POINT = 50


class TooCostly(SourceError):
    """The text is valid, but passes a limit."""


class Limits(NamedTuple):
    subquery_points: int = MAX_SUBQUERY_POINTS
    terms: int = MAX_EXPRESSION_TERMS


class _Steps(NamedTuple):
    """How often the subqueries around a node evaluate it, and over how long a time."""

    number: int = 1
    span_ms: int = 0


@dataclass
class _Result:
    """`labels` has the size of each value that the expression sets."""

    series: int = 1
    labels: dict[str, int] = field(default_factory=dict)

    def size_of(self, label: str) -> int:
        return self.labels.get(label, LABEL_VALUE_BYTES)

    @property
    def label_bytes(self) -> int:
        return sum(self.labels.values()) + sum(map(len, self.labels))


def check_cost(root: Node, limits: Limits, notes: CheckNotes, span_ms: int = 0) -> int:
    """Raises `SourceError`. Returns the points of its largest subquery. `span_ms` is the length of a range query."""
    nodes = list(walk(root))
    if len(nodes) > limits.terms:
        cause = f"this has {len(nodes):,} terms, and the limit is {limits.terms:,} (--max-expression-terms)"
        raise TooCostly(root.first, f"{cause}; split it into recording rules")
    steps = _steps(nodes, limits.subquery_points, span_ms)
    estimate = _Estimate(notes)
    for node in reversed(nodes):
        estimate.add(node, steps[node])
        if estimate.operations > limits.subquery_points * _OPERATIONS_PER_POINT:
            cause = f"this takes more than {limits.subquery_points * _OPERATIONS_PER_POINT:,} operations for a series"
            fix = "use a longer step in its subquery" if steps[node].span_ms else "use fewer series or simpler regexes"
            raise TooCostly(node.first, f"{cause}; {fix}, or move a part into a recording rule")
    return max(each.number for each in steps.values())


def _steps(nodes: list[Node], limit: int, span_ms: int) -> dict[Node, _Steps]:
    """`nodes` has each node before its operands."""
    steps, points = {nodes[0]: _Steps(1, span_ms)}, 0
    for node in nodes:
        inner = steps[node]
        if isinstance(node, Timed) and node.at is not None and inner.number > _MAX_POINTS_AROUND_AT:
            cause = f"@ may not stand inside a subquery of more than {_MAX_POINTS_AROUND_AT} points"
            raise TooCostly(node.first, f"{cause}; move this part out of the subquery, or put @ after the subquery")
        if isinstance(node, Subquery):
            inner = _inside(node, inner)
            points += inner.number
        if points > limit:
            cause = f"the subqueries up to here have {points:,} points (range / step; nested ones multiply)"
            fix = "use a longer step, a shorter range or a recording rule"
            raise TooCostly(node.first, f"{cause}, and the limit is {limit:,} (--max-subquery-points); {fix}")
        steps |= dict.fromkeys(node.operands, inner)
    return steps


def _inside(subquery: Subquery, outer: _Steps) -> _Steps:
    """The engine runs an inner subquery over the whole range of the outer one, however few steps the outer one has."""
    range_ms, step_ms = _ms(subquery.range), _ms(subquery.step) or _DEFAULT_STEP_MS
    span_ms = outer.span_ms + range_ms
    return _Steps(max(outer.number * ceil(range_ms / step_ms), ceil(span_ms / step_ms)), span_ms)


def _ms(seconds: float) -> int:
    """The engine drops a fraction of a millisecond."""
    return round(seconds * 10**9) // 10**6


class _Estimate:
    """Takes each node after its operands."""

    def __init__(self, notes: CheckNotes) -> None:
        self.operations = 0
        self._notes = notes
        self._results: dict[Node, _Result] = {}

    def add(self, node: Node, steps: _Steps) -> None:
        result = self._results[node] = _merged([self._results.pop(each) for each in node.operands], node, steps)
        if isinstance(node, Selector):
            self._select(node, steps, result)
        elif isinstance(node, Call) and node.function in LABEL_FUNCTIONS:
            self._set_label(node, result)
        elif isinstance(node, Aggregation) and node.operator == "count_values":
            # Each step can have a new value, and so a new series.
            result.series *= steps.number
            result.labels[strings_of(node)[0]] = LABEL_VALUE_BYTES
        self.operations += steps.number * result.series * (1 + result.label_bytes // _LABEL_BYTES_PER_OPERATION)
        if isinstance(node, Aggregation) and node.operator not in ("count_values", "topk", "bottomk"):
            result.series = result.series if node.labels or node.without else 1

    def _select(self, selector: Selector, steps: _Steps, result: _Result) -> None:
        if steps.span_ms:
            self.operations += steps.number * int(selector.range // _RANGE_SECONDS_PER_OPERATION)
        # The function `absent` turns these matchers into labels.
        sizes = ((each.label, len(each.value.encode())) for each in selector.matchers if each.operator == "=")
        result.labels = {label: size for label, size in sizes if size > LABEL_VALUE_BYTES}

    def _set_label(self, call: Call, result: _Result) -> None:
        target, text, *sources = strings_of(call)
        if call.function == "label_join":
            size = sum(result.size_of(each) + len(text.encode()) for each in sources)
        else:
            source, regex = result.size_of(sources[0]), sources[1]
            size = len(text.encode()) + text.count("$") * source
            regex_steps = regex_instructions(regex, call.last, self._notes) * (regex.count("(") + 1) * source
            self.operations += result.series * regex_steps // _REGEX_STEPS_PER_OPERATION
        # The label keeps its old value if the regex does not match.
        result.labels[target] = max(size, result.size_of(target))
        if result.label_bytes > _MAX_LABEL_BYTES:
            cause = f"{call.function} can make more than {format_bytes(_MAX_LABEL_BYTES)} of labels for a series here"
            raise TooCostly(call.first, f"{cause}; repeat a label's value less often, or write shorter text")


def _merged(operands: list[_Result], node: Node, steps: _Steps) -> _Result:
    """Reuses the result with most labels, so that a long chain of operators copies little."""
    if not operands:
        return _Result()
    merged, *others = sorted(operands, key=lambda each: -len(each.labels))
    for other in others:
        merged.series = _series(node, steps, merged.series, other.series)
        merged.labels |= {label: max(size, merged.size_of(label)) for label, size in other.labels.items()}
    return merged


def _series(node: Node, steps: _Steps, one: int, other: int) -> int:
    if isinstance(node, Binary) and node.operator == "or":
        return one + other
    # At each step, group_left or group_right can copy labels from a different series.
    copies_labels = isinstance(node, Binary) and node.matching.included and steps.span_ms
    return one * other if copies_labels else max(one, other)


def regex_instructions(regex: str, token: Token, notes: CheckNotes) -> int:
    """Checks a function's regex, and counts it against the limit for all regexes of the object."""
    try:
        instructions = regexes.cost(regex, ())
    except Invalid as invalid:
        raise SourceError(token, invalid.problem.cause) from None
    notes.instructions += instructions
    if notes.instructions > regexes.MAX_COST:
        raise TooCostly(token, "the regexes up to here are too costly to compile; use fewer, or smaller repeat counts")
    return instructions


def lookback_of(root: Node) -> int:
    """How many milliseconds before the evaluation time an expression starts to read.

    Ranges, subqueries and offsets add up. The store's lookback delta is not included. A fixed `@` time may lie
    anywhere in the past, so it counts as the longest duration.
    """
    longest, pending = 0.0, [(root, 0.0)]
    while pending:
        node, seconds = pending.pop()
        if isinstance(node, Timed):
            if isinstance(node.at, float):
                return LONGEST_MS
            seconds = (0 if node.at else seconds) + node.range + node.offset
        if isinstance(node, Selector):
            longest = max(longest, seconds)
        pending += ((operand, seconds) for operand in node.operands)
    return round(longest * 1000)
