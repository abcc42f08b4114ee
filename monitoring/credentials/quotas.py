"""Limits on the number of Secrets that monitors name. Each costs the operator a watch. ConfigMaps count as Secrets."""

from collections.abc import Collection, Iterable, Iterator

from monitoring.common.problems import Problem
from monitoring.credentials.references import SecretUser, Source
from monitoring.limits.fairness import IsTenant, Rejections, by_namespace, reject_until_it_fits

MAX_SECRETS = 5000
"""The largest number of Secrets that all the monitors of one output may name."""


def sources_of(users: Iterable[SecretUser]) -> set[Source]:
    return {use.ref.source for user in users for use in user.secrets}


def over_namespace_quota(users: Iterable[SecretUser], limit: int) -> Rejections:
    """A namespace that is over its quota loses its newest monitors."""
    cause = f"the monitors of this namespace name more than {limit} Secrets; let several use one Secret"
    rejected = {}
    for group in by_namespace(users).values():
        named: set[Source] = set()
        for user in group:
            if len(named) + len(more := sources_of([user]) - named) > limit:
                rejected[user.monitor.key] = Problem(user.secrets[0].path, cause, "LimitExceeded")
            else:
                named |= more
    return rejected


def over_total_quota(users: Collection[SecretUser], is_tenant: IsTenant) -> Rejections:
    def costs(group: tuple[SecretUser, ...]) -> Iterator[int]:
        named: set[Source] = set()
        for user in group:
            more = sources_of([user]) - named
            named |= more
            yield len(more)

    def excess(left_out: Rejections) -> int:
        return len(sources_of(user for user in users if user.monitor.key not in left_out)) - MAX_SECRETS

    return reject_until_it_fits(
        users, costs, excess, f"the cluster's quota of {MAX_SECRETS} Secrets is full", is_tenant
    )
