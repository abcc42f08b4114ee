"""The nodes of a parsed expression. Parentheses and a unary plus have no node. Durations and times are in seconds."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from monitoring.common.problems import quote
from monitoring.common.regexes import matches
from monitoring.promql.syntax import Token


@dataclass(eq=False)
class Node:
    """`type` is one of those in `functions`. The node's text runs from the token `first` to the token `last`."""

    type: str
    first: Token = field(repr=False)
    last: Token = field(repr=False)
    operands: "list[Node]" = field(repr=False)


@dataclass(eq=False)
class Literal(Node):
    value: float | str


@dataclass(eq=False, kw_only=True)
class Timed(Node):
    """`range` is 0 for an instant vector. `at` is a Unix time, `start` or `end`."""

    range: float = 0.0
    offset: float = 0.0
    at: float | str | None = None


@dataclass(order=True)
class Matcher:
    """`last` is the token of its value."""

    label: str
    operator: str
    value: str
    first: Token = field(repr=False, compare=False)
    last: Token = field(repr=False, compare=False)

    def matches(self, value: str) -> bool:
        return is_match(self.operator, self.value, value)

    def __str__(self) -> str:
        return f"{self.label}{self.operator}{quote(self.value)}"


@dataclass(eq=False)
class Selector(Timed):
    """`name` is the metric name before the braces. `tail` is the last token before the closing brace, or the name."""

    name: str
    matchers: list[Matcher]
    tail: Token = field(repr=False)
    closing_brace: Token | None = field(repr=False)

    @property
    def metric(self) -> str:
        """The one metric that it selects, or else an empty name."""
        named = (each.value for each in self.matchers if (each.label, each.operator) == ("__name__", "="))
        return self.name or next(named, "")


@dataclass(eq=False)
class Subquery(Timed):
    """A `step` of 0 means the evaluation interval."""

    step: float


@dataclass(eq=False)
class Call(Node):
    function: str
    opening_parenthesis: Token = field(repr=False)


@dataclass(eq=False)
class Aggregation(Node):
    """`labels` are sorted. They are those of `without` if that is set, and otherwise those of `by`."""

    operator: str
    without: bool
    labels: list[str]


@dataclass(eq=False)
class Negation(Node):
    pass


@dataclass
class Matching:
    """`labels` are those of `on` if that is set, and otherwise those of `ignoring`. Both lists are sorted.

    `group` is `group_left`, `group_right` or empty, and `included` has the labels that follow it.
    """

    on: bool
    labels: list[str]
    group: str
    included: list[str]


@dataclass(eq=False)
class Binary(Node):
    operator: str
    returns_bool: bool
    matching: Matching


def is_match(operator: str, wanted: str, value: str) -> bool:
    """For a matcher whose regex has been checked."""
    return (matches(wanted, value) if "~" in operator else wanted == value) != operator.startswith("!")


def strings_of(node: Node) -> list[str]:
    """Its arguments that are strings."""
    return [each.value for each in node.operands if isinstance(each, Literal) and isinstance(each.value, str)]


def walk(root: Node) -> Iterator[Node]:
    """Yield each node before its operands, from left to right.

    The parser limits nesting, but a chain such as `a or b or c` can still make a tree too deep for recursion.
    """
    pending = [root]
    while pending:
        node = pending.pop()
        yield node
        pending += reversed(node.operands)


def normal_form(root: Node) -> list[tuple[str, int]]:
    """A value that is equal for all spellings of one expression."""
    nodes = (
        replace(each, matchers=sorted(each.matchers)) if isinstance(each, Selector) else each for each in walk(root)
    )
    return [(repr(node), len(node.operands)) for node in nodes]
