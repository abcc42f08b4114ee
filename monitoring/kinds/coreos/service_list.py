"""The limit on the Services that one job of the cluster collector lists by name."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from monitoring.common.monitor import Monitor
from monitoring.common.problems import Problem, format_bytes
from monitoring.common.service import Service
from monitoring.limits.fairness import Rejections, reject_until_it_fits
from monitoring.outputs.context import RenderContext


class _Listed(NamedTuple):
    monitor: Monitor


def over_list_limit(
    monitor: Monitor, services: Sequence[Service], jobs: int, context: RenderContext
) -> dict[tuple[str, str], Problem]:
    """The Services to leave out, by namespace and name. The lists may take half of the monitor's size."""
    limit = context.options.max_monitor_bytes // (2 * max(jobs, 1))
    if _size(services) <= limit:
        return {}
    listed = [_Listed(monitor.selected(service)) for service in services]

    def costs(group: tuple[_Listed, ...]) -> Iterator[int]:
        return (len(each.monitor.name) + 1 for each in group)

    def excess(left_out: Rejections) -> int:
        return _size([each.monitor.services[0] for each in listed if each.monitor.key not in left_out]) - limit

    full = f"the monitor's list of Services for the cluster collector is full at {format_bytes(limit)}"
    left_out = reject_until_it_fits(listed, costs, excess, full, context.is_tenant)
    return {(each.namespace, each.name): left_out[each.key] for (each,) in listed if each.key in left_out}


def _size(services: Sequence[Service]) -> int:
    """A namespace is named twice: in the job's discovery and in its regex."""
    namespaces = {each.namespace for each in services}
    return sum(len(each.name) + 1 for each in services) + sum(2 * len(name) + 10 for name in namespaces)
