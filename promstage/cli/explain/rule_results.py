"""The link `result`: what a rule's expression gives now, or which of its operators leaves nothing."""

from collections.abc import Sequence
from typing import NamedTuple

from monitoring.common.problems import quote
from monitoring.common.text import inline
from monitoring.promql.functions import ABSENCES, COMPARISONS, SET_OPERATORS, VECTOR
from monitoring.promql.tree import Binary, Call, Node, walk
from promstage.cli.explain.links import Link
from promstage.cli.explain.rule_queries import LiveRule, Queries
from promstage.cli.terminal.printing import first_few
from status.wording import counted

_MOST_STEPS = 20
_MISMATCH_FIX = "name the labels that both sides share in on (), or those that differ in ignoring ()"


class Result(NamedTuple):
    rule: str
    text: str
    has_any: bool = False
    is_mistake: bool = False


async def result_of(rule: LiveRule, queries: Queries) -> Result:
    count = await queries.count(rule.listed["query"]) if rule.root.type == VECTOR else 1
    if count:
        return Result(rule.name, counted(count, "result"), has_any=True)
    node = await _innermost_empty(rule, queries)
    if isinstance(node, Binary) and (difference := await _mismatch(rule, node, queries)):
        text = f"both sides of {node.operator} have series, and no two match, as they differ in {difference}"
        return Result(rule.name, text, is_mistake=True)
    if isinstance(node, Binary) and node.operator in COMPARISONS:
        return Result(rule.name, f"the condition is false now{await _values(rule, node, queries)}")
    return Result(rule.name, f"{quote(' '.join(rule.text_of(node).split()))} gives nothing now")


def result_link(results: Sequence[Result]) -> Link:
    in_order = sorted(results, key=lambda each: (not each.is_mistake, not each.has_any))
    message = f"{sum(each.has_any for each in results)} of {counted(len(results), 'rule')} give a result now"
    details = first_few(f"{each.rule}: {each.text}" for each in in_order)
    if any(each.is_mistake for each in results):
        return Link("result", "warning", message, details, _MISMATCH_FIX)
    return Link("result", "ok", message, details)


async def _innermost_empty(rule: LiveRule, queries: Queries) -> Node:
    node = rule.root
    for _ in range(_MOST_STEPS):
        for operand in _needed_operands(node):
            if not await queries.count(rule.text_of(operand)):
                node = operand
                break
        else:
            break
    return node


def _needed_operands(node: Node) -> list[Node]:
    """The operands without whose series the node has none."""
    if isinstance(node, Call) and node.function in ABSENCES:
        return []
    operands = node.operands[:1] if isinstance(node, Binary) and node.operator == "unless" else node.operands
    return [each for each in operands if each.type == VECTOR]


async def _mismatch(rule: LiveRule, node: Binary, queries: Queries) -> str:
    """The labels in which two series of the sides differ. Sides that hold conditions may rightly have no pair."""
    sides, matching = [rule.text_of(each) for each in node.operands], node.matching
    below = (each for side in node.operands for each in walk(side) if isinstance(each, Binary))
    has_condition = any(each.operator in (*COMPARISONS, *SET_OPERATORS) for each in below)
    if node.operator in SET_OPERATORS or has_condition or any(each.type != VECTOR for each in node.operands):
        return ""
    clause = f"{'on' if matching.on else 'ignoring'} ({', '.join(map(inline, matching.labels))})"
    if await queries.count(f"({sides[0]}) and {clause} ({sides[1]})"):
        return ""
    samples = [each for side in sides for each in await queries.samples(f"topk(1, {side})")]
    names = {name for name, _ in samples[0].labels.items() ^ samples[1].labels.items()} if samples[1:] else set()
    compared = (name for name in names if name != "__name__" and (name in matching.labels) == matching.on)
    return ", ".join(sorted(compared)) or "their labels"


async def _values(rule: LiveRule, node: Binary, queries: Queries) -> str:
    side = next(each for each in node.operands if each.type == VECTOR)
    ends = [each.value for name in ("min", "max") for each in await queries.samples(f"{name}({rule.text_of(side)})")]
    values = " to ".join(dict.fromkeys(f"{each:g}" for each in ends))
    return values and f"; the {'left' if side is node.operands[0] else 'right'} side of {node.operator} is {values}"
