"""The evaluator's store lacks a function or an operator that some other stores have."""

from collections.abc import Iterator

from monitoring.common.problems import Problem
from monitoring.kinds.rules.checks.parsed_rule import ParsedRule
from monitoring.promql.functions import TRIMS
from monitoring.promql.tree import Binary, Call
from monitoring.settings.options import CollectorName


def check(rule: ParsedRule) -> Iterator[Problem]:
    for node in () if rule.options.collector == CollectorName.GOOGLE else rule.nodes:
        if isinstance(node, Call) and node.function == "holt_winters":
            cause = "Prometheus 3 and the built-in store have no holt_winters, so the rule fails there"
            yield Problem(("expr",), f"{cause}; use predict_linear or avg_over_time")
        elif isinstance(node, Binary) and node.operator in TRIMS:
            cause = f"the built-in store has no operator {node.operator} yet, so the rule fails there"
            yield Problem(("expr",), f"{cause}; use histogram_fraction")
