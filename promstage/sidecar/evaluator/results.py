"""Checks the size of a query's results, before Thanos Rule makes series and alerts of them."""

from monitoring.common.models import Json
from monitoring.common.problems import format_bytes
from monitoring.common.sizes import LABEL_VALUE_BYTES, LABELS_OF_A_SERIES
from promstage.sidecar.evaluator.budgets import Budget
from promstage.sidecar.evaluator.errors import LimitError
from promstage.sidecar.evaluator.rules import Rule

# A rule that reads its own results can double a label at each evaluation.
_MOST_LABEL_BYTES = 16 * 2**10
_MOST_TEMPLATE_RESULTS = 1000
# `Rule.result_bytes` holds for results of this size.
_ORDINARY_BYTES = 3200


def check_of_rule(rule: Rule, data: Json, time: str, most: int, budget: Budget) -> None:
    """With 0 for `most`, their number has no limit."""
    series = _series(data)
    if 0 < most < len(series):
        limit = f"{most} (evaluator.resultsLimit)"
        raise LimitError(f"it has {len(series)} results, which exceeds the limit of {limit}; aggregate them")
    size = sum(map(_relative_size, series))
    budget.reserve(rule.result_seconds * size)
    budget.hold(rule.id, rule.result_bytes * size)
    identity = rule.series_key, time if rule.labels_change else ""
    budget.add_series(hash((identity, frozenset(each.items()))) for each in series)


def check_of_template(rule: Rule, data: Json, budget: Budget) -> None:
    series = _series(data)
    if len(series) > _MOST_TEMPLATE_RESULTS:
        raise LimitError(f"a template's query has more than {_MOST_TEMPLATE_RESULTS} results; use topk")
    excess = max(0, sum(map(_relative_size, series)) - 1)  # The rule's cost counts one result of each query.
    budget.reserve(rule.result_seconds * excess)
    budget.hold_more(rule.id, rule.result_bytes * excess)


def _series(data: Json) -> list[dict[str, str]]:
    return [each["metric"] for each in data["result"]] if data["resultType"] == "vector" else [{}]


def _relative_size(labels: dict[str, str]) -> float:
    lengths = [len(name) + len(value) for name, value in labels.items()]
    if sum(lengths) > _MOST_LABEL_BYTES:
        raise LimitError(f"a result has more than {format_bytes(_MOST_LABEL_BYTES)} of labels; drop the long ones")
    longest = max(lengths, default=0)
    return max(1, longest / LABEL_VALUE_BYTES, len(lengths) / LABELS_OF_A_SERIES, sum(lengths) / _ORDINARY_BYTES)
