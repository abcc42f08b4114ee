"""Limits that several packages share, and the warning that comes before any limit."""

from monitoring.common.problems import Problem, format_bytes

STORED_LIMIT = 2**20
"""The largest size in bytes that Kubernetes allows for one ConfigMap or Secret."""

WARN_AT = 0.8

MAX_SUBQUERY_POINTS = 100_000
MAX_EXPRESSION_TERMS = 1000


def nearly_full(what: str, used: int, limit: int) -> list[Problem]:
    if used < limit * WARN_AT:
        return []
    return [Problem((), f"{what} is at {used * 100 // limit}% of its limit of {format_bytes(limit)}")]
