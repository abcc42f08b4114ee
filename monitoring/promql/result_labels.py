"""Which labels the results of an expression can have, as far as its text tells."""

from collections.abc import Collection

from monitoring.promql.functions import ABSENCES, LABEL_FUNCTIONS, MATRIX, SCALAR, VECTOR
from monitoring.promql.tree import Aggregation, Binary, Call, Node, Selector, strings_of, walk


def dropped_by(root: Node, label: str, added: Collection[str] = ()) -> Node | None:
    """The node that keeps `label` from every result, if there is one. Each selector gets a matcher for `added`."""
    found: dict[Node, Node | None] = {}
    for node in reversed(list(walk(root))):
        found[node] = _dropped_by(node, label, [found[each] for each in series_operands(node)], label in added)
    return found[root]


def series_operands(node: Node) -> list[Node]:
    return [each for each in node.operands if each.type in (VECTOR, MATRIX)]


def _dropped_by(node: Node, label: str, below: list[Node | None], is_added: bool) -> Node | None:
    if isinstance(node, Selector):
        return None
    if node.type == SCALAR or not below:
        return node
    if isinstance(node, Aggregation) and node.operator not in ("topk", "bottomk"):
        is_kept = (label in node.labels) != node.without
        return None if label in strings_of(node) else below[0] if is_kept else node
    if isinstance(node, Call):
        return _by_call(node, label, below[0], is_added)
    return _by_matching(node, label, *below) if isinstance(node, Binary) and len(below) == 2 else below[0]


def _by_call(call: Call, label: str, below: Node | None, is_added: bool) -> Node | None:
    if call.function in ABSENCES:
        [operand] = call.operands
        is_copied = isinstance(operand, Selector) and (
            is_added or any((each.label, each.operator) == (label, "=") for each in operand.matchers)
        )
        return None if is_copied else call
    if call.function in LABEL_FUNCTIONS and strings_of(call)[0] == label:
        return None
    return call if (call.function, label) == ("histogram_quantile", "le") else below


def _by_matching(node: Binary, label: str, left: Node | None, right: Node | None) -> Node | None:
    matching = node.matching
    if node.operator == "or":
        return right and left
    if node.operator in ("and", "unless"):
        return left
    if matching.group:
        many, one = (left, right) if matching.group == "group_left" else (right, left)
        return one if label in matching.included else many
    return left or right if (label in matching.labels) == matching.on else left or node
