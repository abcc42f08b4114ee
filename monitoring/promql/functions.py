"""The types of PromQL, and its operators, stable functions and aggregations.

Experimental functions are left out, since an evaluator refuses them by default. One of them, `info`, must never be
added: it reads series that no selector names, so no scope could restrict it.
"""

from typing import NamedTuple

VECTOR, MATRIX, SCALAR, STRING = "an instant vector", "a range vector", "a scalar", "a string"
COMPARISONS, SET_OPERATORS = ("==", "!=", "<", "<=", ">", ">="), ("or", "and", "unless")
ABSENCES = ("absent", "absent_over_time")
NEED_TWO_SAMPLES = (
    "changes",
    "delta",
    "deriv",
    "holt_winters",
    "idelta",
    "increase",
    "irate",
    "predict_linear",
    "rate",
    "resets",
)
LABEL_FUNCTIONS = ("label_replace", "label_join")
TRIMS = ("</", ">/")
"""These operators cut off the observations of a native histogram above or below a value."""


class Signature(NamedTuple):
    """The last parameter may be left out when it is `optional`, and repeated when it is `variadic`."""

    parameters: tuple[str, ...]
    result: str = VECTOR
    optional: bool = False
    variadic: bool = False


def _each(names: str, signature: Signature) -> dict[str, Signature]:
    return dict.fromkeys(names.split(), signature)


FUNCTIONS = {
    **_each(
        "abs absent acos acosh asin asinh atan atanh ceil cos cosh deg exp floor histogram_avg histogram_count"
        " histogram_stddev histogram_stdvar histogram_sum ln log10 log2 rad sgn sin sinh sort sort_desc sqrt tan tanh"
        " timestamp",
        Signature((VECTOR,)),
    ),
    **_each(
        "absent_over_time avg_over_time changes count_over_time delta deriv idelta increase irate last_over_time"
        " max_over_time min_over_time present_over_time rate resets stddev_over_time stdvar_over_time sum_over_time",
        Signature((MATRIX,)),
    ),
    **_each(
        "day_of_month day_of_week day_of_year days_in_month hour minute month year",
        Signature((VECTOR,), optional=True),
    ),
    **_each("clamp_max clamp_min", Signature((VECTOR, SCALAR))),
    **_each("pi time", Signature((), SCALAR)),
    "clamp": Signature((VECTOR, SCALAR, SCALAR)),
    "histogram_fraction": Signature((SCALAR, SCALAR, VECTOR)),
    "histogram_quantile": Signature((SCALAR, VECTOR)),
    "holt_winters": Signature((MATRIX, SCALAR, SCALAR)),
    "label_join": Signature((VECTOR, STRING, STRING, STRING), optional=True, variadic=True),
    "label_replace": Signature((VECTOR, STRING, STRING, STRING, STRING)),
    "predict_linear": Signature((MATRIX, SCALAR)),
    "quantile_over_time": Signature((SCALAR, MATRIX)),
    "round": Signature((VECTOR, SCALAR), optional=True),
    "scalar": Signature((VECTOR,), SCALAR),
    "vector": Signature((SCALAR,)),
}

AGGREGATIONS = {
    **_each("avg count group max min stddev stdvar sum", Signature((VECTOR,))),
    **_each("bottomk quantile topk", Signature((SCALAR, VECTOR))),
    "count_values": Signature((STRING, VECTOR)),
}
