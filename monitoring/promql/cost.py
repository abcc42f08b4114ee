"""What an expression costs a store, as far as its text tells."""

from monitoring.common.durations import LONGEST_MS
from monitoring.promql.parser import parse
from monitoring.promql.tree import Selector, Timed


def lookback_ms(text: str) -> int:
    """How long before the evaluation time an expression starts to read. Raises `SourceError`.

    Ranges, subqueries and offsets add up. The store's lookback delta is not included. A fixed `@` time may lie
    anywhere in the past, so it counts as the longest duration.
    """
    longest, pending = 0.0, [(parse(text).root, 0.0)]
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
