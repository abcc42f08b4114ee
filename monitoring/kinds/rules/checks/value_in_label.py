"""An alert is identified by its labels, so one whose label holds the value is a new alert at each evaluation."""

from collections.abc import Iterator

from monitoring.common.problems import Problem
from monitoring.kinds.rules.checks.parsed_rule import ParsedRule
from monitoring.kinds.rules.templates.uses import ALERT
from monitoring.promql.functions import ABSENCES, SCALAR
from monitoring.promql.tree import Binary, Call, Node


def check(rule: ParsedRule) -> Iterator[Problem]:
    for at, use in rule.uses:
        if at[0] == "labels" and use == ((*ALERT, "Value"), True) and not _has_one_value(rule.root):
            effect = "`for` never completes" if rule.spec.hold_for else "each change ends the alert and starts another"
            yield Problem(at, f"this label changes with $value at each evaluation, so {effect}; make it an annotation")


def _has_one_value(root: Node) -> bool:
    if isinstance(root, Binary):
        return root.operator == "==" and not root.returns_bool and any(each.type == SCALAR for each in root.operands)
    return isinstance(root, Call) and root.function in (*ABSENCES, "vector")
