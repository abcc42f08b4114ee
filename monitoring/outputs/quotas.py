"""Rejects monitors until a config is within the limits on jobs, static targets, regexes and uncompressed size."""

from collections.abc import Callable, Iterator, Mapping
from typing import TypeVar

from monitoring.common.problems import Problem, format_bytes
from monitoring.limits.fairness import Rejections, by_namespace, reject_until_it_fits
from monitoring.outputs.rendered import Rendered
from monitoring.outputs.rendered_config import RenderedConfig
from monitoring.outputs.usage import plain_costs
from monitoring.scrape.limits import LIMITS, TARGETS, ScrapeLimits, how_to_raise

C = TypeVar("C", bound=RenderedConfig)


def within_limits(config: C, rejected: Rejections, limits: ScrapeLimits | None = None) -> C:
    """`rejected` has the monitors that were rejected for their Secrets."""
    rendered = config.cache.rendered
    config = config.without({key: why for key, why in rejected.items() if key in rendered and rendered[key].text})
    config = config.without(_over_target_quota(config, limits) if limits else {})
    for over_limit in (_over_job_quota, _over_regex_quota, _over_regex_limit, _over_size_limit):
        config = config.without(over_limit(config))
    return config


def _over_job_quota(config: RenderedConfig) -> Rejections:
    limit = config.options.max_namespace_jobs
    cause = f"this namespace has reached its limit of {limit} jobs, one for each endpoint; delete or merge monitors"
    problem = Problem(("spec", "endpoints"), cause, "LimitExceeded")
    return dict.fromkeys(_over_quota(config, config.cache.namespace_jobs, limit, lambda each: len(each.jobs)), problem)


def _over_target_quota(config: RenderedConfig, limits: ScrapeLimits) -> Rejections:
    """A job's own limit on targets would not do: Prometheus still keeps every target of a job that is past it."""
    rejected = Rejections()
    for namespace, total in config.cache.namespace_static_targets.items():
        if limit := limits.of(namespace).highest[TARGETS]:
            fix = how_to_raise(LIMITS[TARGETS].setting, namespace)
            cause = f"with this monitor, the namespace has more than its limit of {limit} static targets; {fix}"
            over = _over_quota(config, {namespace: total}, limit, lambda each: each.static_targets)
            rejected |= dict.fromkeys(over, Problem(("spec",), cause, "LimitExceeded"))
    return rejected


def _over_regex_quota(config: RenderedConfig) -> Rejections:
    limit, totals = config.options.max_namespace_regex_cost, config.cache.namespace_regex_cost
    cause = (
        f"this namespace's regexes have reached its limit of {limit} instructions; use fewer, or smaller repeat counts"
    )
    problem = Problem(("spec",), cause, "LimitExceeded")
    return dict.fromkeys(_over_quota(config, totals, limit, lambda each: each.regex_cost), problem)


def _over_quota(
    config: RenderedConfig, totals: Mapping[str, int], limit: int, cost: Callable[[Rendered], int]
) -> Iterator[str]:
    """Yield the keys of the monitors that need some of a quota which their namespace's older monitors have used."""
    over = {name for name, total in totals.items() if total > limit}
    if not over:
        return
    for group in by_namespace(each for each in config.accepted() if each.monitor.namespace in over).values():
        used = 0
        for rendered in group:
            used += cost(rendered)
            if used > limit and cost(rendered):
                yield rendered.monitor.key


def _over_regex_limit(config: RenderedConfig) -> Rejections:
    limit, cache = config.options.max_regex_cost, config.cache

    def excess(more: Rejections) -> int:
        left_out = sum(cache.rendered[key].regex_cost for key in config.left_out.keys() | more.keys())
        return cache.namespace_regex_cost.total() - left_out - limit

    def costs(group: tuple[Rendered, ...]) -> Iterator[int]:
        return (each.regex_cost for each in group)

    full = f"the regexes of all monitors have reached their limit of {limit} instructions"
    return reject_until_it_fits((each for each in config.accepted() if each.regex_cost), costs, excess, full)


def _over_size_limit(config: RenderedConfig) -> Rejections:
    limit = config.options.max_config_bytes

    def excess(more: Rejections) -> int:
        return config.without(more).jobs_file.size - limit

    full = f"the config is full at {format_bytes(limit)} unpacked"
    return reject_until_it_fits(config.accepted(), plain_costs, excess, full)
