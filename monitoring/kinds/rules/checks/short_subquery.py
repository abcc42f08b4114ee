"""A function that compares samples gets fewer than two from a subquery."""

from collections.abc import Iterator

from monitoring.common.durations import duration_text
from monitoring.common.problems import Problem
from monitoring.kinds.rules.checks.parsed_rule import ParsedRule
from monitoring.promql.functions import NEED_TWO_SAMPLES
from monitoring.promql.tree import Call, Subquery


def check(rule: ParsedRule) -> Iterator[Problem]:
    for call in (each for each in rule.nodes if isinstance(each, Call) and each.function in NEED_TWO_SAMPLES):
        subquery = call.operands[0]
        if isinstance(subquery, Subquery) and subquery.range < 2 * subquery.step:
            written = f"[{duration_text(subquery.range)}:{duration_text(subquery.step)}]"
            yield Problem(("expr",), f"{call.function} over {written} has under two samples; use a shorter step")
