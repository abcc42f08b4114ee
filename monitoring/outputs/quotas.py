"""Rejects monitors until a config is within the limits on jobs, static targets, regexes and uncompressed size."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import accumulate
from operator import attrgetter
from typing import TypeVar

from monitoring.common.problems import Problem, format_bytes
from monitoring.limits.fairness import Rejections, reject_until_it_fits
from monitoring.outputs.rendered import Rendered
from monitoring.outputs.rendered_config import RenderedConfig
from monitoring.outputs.usage import plain_costs
from monitoring.scrape.limits import LIMITS, TARGETS, ScrapeLimits, how_to_raise

C = TypeVar("C", bound=RenderedConfig)
_Judge = Callable[[list[Rendered], int], list[str]]


def within_limits(config: C, rejected: Rejections, limits: ScrapeLimits | None = None) -> C:
    """`rejected` has the monitors that were rejected for their Secrets."""
    rendered = config.cache.rendered
    config = config.without({key: why for key, why in rejected.items() if key in rendered and rendered[key].is_in_use})
    config = config.without(_over_target_quota(config, limits) if limits else {})
    for over_limit in (_over_job_quota, _over_regex_quota, _over_regex_limit, over_size_limit):
        config = config.without(over_limit(config))
    return config


def _over_job_quota(config: RenderedConfig) -> Rejections:
    limit = config.options.max_namespace_jobs
    cause = f"this namespace has reached its limit of {limit} jobs, one for each endpoint; delete or merge monitors"
    problem = Problem(("spec", "endpoints"), cause, "LimitExceeded")
    return dict.fromkeys(_over_quota(config, config.cache.namespace_jobs, limit, _over_jobs), problem)


def _over_target_quota(config: RenderedConfig, limits: ScrapeLimits) -> Rejections:
    """A job's own limit on targets would not do: Prometheus still keeps every target of a job that is past it."""
    rejected = Rejections()
    for namespace, total in config.cache.namespace_static_targets.items():
        if limit := limits.of(namespace).highest[TARGETS]:
            fix = how_to_raise(LIMITS[TARGETS].setting, namespace)
            cause = f"with this monitor, the namespace has more than its limit of {limit} static targets; {fix}"
            over = _over_quota(config, {namespace: total}, limit, _over_targets)
            rejected |= dict.fromkeys(over, Problem(("spec",), cause, "LimitExceeded"))
    return rejected


def _over_regex_quota(config: RenderedConfig) -> Rejections:
    limit, totals = config.options.max_namespace_regex_cost, config.cache.namespace_regex_cost
    cause = (
        f"this namespace's regexes have reached its limit of {limit} instructions; use fewer, or smaller repeat counts"
    )
    problem = Problem(("spec",), cause, "LimitExceeded")
    return dict.fromkeys(_over_quota(config, totals, limit, _over_regex_cost), problem)


def _over_quota(config: RenderedConfig, totals: Mapping[str, int], limit: int, over: _Judge) -> Iterator[str]:
    return (key for name, total in totals.items() if total > limit for key in config.of_namespace(name, over, limit))


def _past_limit(cost: Callable[[Rendered], int], group: list[Rendered], limit: int) -> list[str]:
    """The keys of the monitors that need some of a quota which their namespace's older monitors have used."""
    in_use = [each for each in group if each.is_in_use and cost(each)]
    totals = accumulate(map(cost, in_use))
    return [each.monitor.key for each, used in zip(in_use, totals, strict=True) if used > limit]


_over_jobs, _over_targets, _over_regex_cost = (
    partial(_past_limit, attrgetter(name)) for name in ("own_jobs", "static_targets", "regex_cost")
)


def _over_regex_limit(config: RenderedConfig) -> Rejections:
    limit, cache = config.options.max_regex_cost, config.cache

    def excess(more: Rejections) -> int:
        left_out = sum(cache.rendered[key].regex_cost for key in config.without(more).hidden)
        return cache.namespace_regex_cost.total() - left_out - limit

    def costs(group: tuple[Rendered, ...]) -> Iterator[int]:
        return (each.regex_cost for each in group)

    full = f"the regexes of all monitors have reached their limit of {limit} instructions"
    users = (each for key, each in cache.rendered.items() if each.regex_cost and key not in config.hidden)
    return reject_until_it_fits((each for each in users if each.is_in_use), costs, excess, full, cache.is_tenant)


def over_size_limit(config: RenderedConfig, message: str = "the config is full at {} unpacked") -> Rejections:
    limit = config.options.max_config_bytes

    def excess(more: Rejections) -> int:
        return config.without(more).size - limit

    full = message.format(format_bytes(limit))
    return reject_until_it_fits(config.accepted(), plain_costs, excess, full, config.cache.is_tenant)
