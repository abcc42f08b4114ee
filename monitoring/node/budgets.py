"""How a config tells a collector's sidecar whose jobs it may pause, and how many series each namespace may have."""

import json
from collections.abc import Container, Mapping
from typing import NamedTuple, Self

EVERY_NAMESPACE = "*"
TENANT_COMMENT = "#tenant"
"""Before a job, this says that the second part of the job's name is the tenant that owns it."""
BUDGETS_COMMENT = "#budgets "
"""Before the jobs, this is followed by `Budgets` as JSON. A config without it has the defaults."""


def is_tenant(namespace: str, trusted: Container[str]) -> bool:
    return bool(namespace) and namespace not in trusted and EVERY_NAMESPACE not in trusted


class Budgets(NamedTuple):
    """`series` is the budget of a tenant that is not in `namespaces`. With 0, only the collector's memory limits it."""

    trusted: tuple[str, ...] = ()
    series: int = 0
    namespaces: Mapping[str, int] = {}

    @classmethod
    def of(cls, comment: str) -> Self:
        trusted, series, namespaces = json.loads(comment.removeprefix(BUDGETS_COMMENT))
        return cls(tuple(trusted), series, namespaces)

    def comment(self) -> str:
        return "" if self == Budgets() else f"{BUDGETS_COMMENT}{json.dumps(self, sort_keys=True)}\n"

    def of_namespace(self, namespace: str) -> int:
        return self.namespaces.get(namespace, self.series)
