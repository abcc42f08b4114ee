"""What a rule reads and writes, in little memory. Other objects are compared with this, and not with the tree."""

from collections.abc import Iterator, Mapping
from sys import intern
from typing import NamedTuple

from monitoring.common.problems import Path, quote
from monitoring.promql.functions import ABSENCES, COMPARISONS, LABEL_FUNCTIONS, SET_OPERATORS
from monitoring.promql.result_labels import dropped_by
from monitoring.promql.tree import Aggregation, Binary, Call, Node, Selector, is_match, normal_form, strings_of, walk

_MOST_LABELS = 20


class LabelMatcher(NamedTuple):
    label: str
    operator: str
    value: str

    def matches(self, value: str) -> bool:
        return is_match(self.operator, self.value, value)

    def __str__(self) -> str:
        return f"{self.label}{self.operator}{quote(self.value)}"


class Read(NamedTuple):
    """One selector. `function` is the one that takes its `range`, in seconds.

    With `is_absence`, the rule asks whether it has no series. With `is_optional`, it stands beside an `or` or after
    an `unless`, so the rule may work without it.
    """

    metric: str
    matchers: tuple[LabelMatcher, ...]
    function: str
    range: float
    is_absence: bool
    is_optional: bool

    def matchers_on(self, label: str) -> list[LabelMatcher]:
        return [each for each in self.matchers if each.label == label]


class RuleFacts(NamedTuple):
    """`at` is the rule's field, and `interval` that of its group in seconds.

    Two recording rules with the same `name` and `shape` give their results the same labels.
    """

    name: str
    is_alert: bool
    at: Path
    interval: float
    reads: tuple[Read, ...]
    shape: int


def facts_of(alert: str, record: str, labels: Mapping[str, str], root: Node, interval: float, at: Path) -> RuleFacts:
    reads = tuple(dict.fromkeys(read for _, read in reads_of(root)))
    shape = hash((frozenset(labels.items()), frozenset(_what_decides_labels(root)))) if record else 0
    return RuleFacts(alert or record, bool(alert), at, interval, reads, shape)


def reads_of(root: Node) -> Iterator[tuple[Selector, Read]]:
    """Each selector, from left to right."""
    places = {root: Read("", (), "", 0.0, is_absence=False, is_optional=False)}
    for node in walk(root):
        place = places.pop(node)
        if isinstance(node, Selector):
            matchers = tuple(LabelMatcher(intern(m.label), intern(m.operator), intern(m.value)) for m in node.matchers)
            function = intern(place.function) if node.range else ""
            yield node, Read(intern(node.metric), matchers, function, node.range, place.is_absence, place.is_optional)
        if isinstance(node, Call):
            place = place._replace(function=node.function, is_absence=place.is_absence or node.function in ABSENCES)
        operator = node.operator if isinstance(node, Binary) else ""
        for index, operand in enumerate(node.operands):
            is_optional = operator == "or" or (operator, index) == ("unless", 1)
            places[operand] = place._replace(is_optional=True) if is_optional else place


def _what_decides_labels(root: Node) -> Iterator[object]:
    """The parts of an expression that could make its results differ from another's in a label, or exclude them."""
    nodes = list(walk(root))
    matchers = [each for node in nodes if isinstance(node, Selector) for each in node.matchers]
    dropped = {name for name in sorted({each.label for each in matchers})[:_MOST_LABELS] if dropped_by(root, name)}
    yield from (repr(each) for each in matchers if each.label not in dropped)
    for node in nodes:
        if isinstance(node, Aggregation):
            yield node.without, *node.labels
        elif isinstance(node, Call) and node.function in LABEL_FUNCTIONS:
            yield tuple(strings_of(node))
        elif isinstance(node, Binary) and (node.operator in (*COMPARISONS, *SET_OPERATORS) or node.matching.included):
            yield tuple(normal_form(root))
            return
