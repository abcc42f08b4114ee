"""A template prints a label that no result of the expression has."""

from collections.abc import Iterator
from itertools import islice

from monitoring.common.problems import Problem, quote
from monitoring.kinds.rules.checks.parsed_rule import ParsedRule
from monitoring.kinds.rules.templates.uses import ALERT
from monitoring.promql.functions import ABSENCES
from monitoring.promql.result_labels import dropped_by
from monitoring.promql.tree import Aggregation, Binary, Call, Node

_MOST_LABELS = 20


def check(rule: ParsedRule) -> Iterator[Problem]:
    printed = (each for each in rule.uses if each[1].is_printed and each[1].field[:-1] == (*ALERT, "Labels"))
    fields = {use.field[-1]: at for at, use in reversed(list(printed))}
    for label, at in islice(reversed(fields.items()), _MOST_LABELS):
        if node := dropped_by(rule.root, label, rule.scope.labels):
            yield Problem(at, f"the label {label} is always empty here, as {_cause(node, label, rule)}")


def _cause(node: Node, label: str, rule: ParsedRule) -> str:
    if isinstance(node, Aggregation):
        clause = f"{'without' if node.without else 'by'} ({', '.join(node.labels)})" if node.labels else "with no by ()"
        fix = "remove it from that list" if node.without else f"add {label} to by ()"
        return f"{node.operator} {clause} drops it; {fix}, or remove it from the template"
    if isinstance(node, Binary) and (node.matching.on or node.matching.labels):
        clause = f"{'on' if node.matching.on else 'ignoring'} ({', '.join(node.matching.labels)})"
        return f"{node.operator} {clause} drops it; add group_left (), or remove it from the template"
    if isinstance(node, Call) and node.function in ABSENCES:
        return f"{node.function} keeps only the labels that a bare selector matches with =; remove it from the template"
    return f"{quote(rule.text_of(node), 60)} has no such label; remove it from the template"
