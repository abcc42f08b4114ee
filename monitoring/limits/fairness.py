"""Which monitors are rejected when all of them together pass a limit.

The tenant that uses most loses its newest monitors. Trusted namespaces, and the cluster scope as one more, lose theirs
only once no tenant has any left. The choice depends only on the monitors that exist now, so a restart repeats it.
"""

import heapq
from collections.abc import Callable, Iterable, Iterator
from operator import attrgetter
from typing import Protocol, TypeVar

from monitoring.common.containers import grouped
from monitoring.common.monitor import Monitor
from monitoring.common.problems import Problem


class HasMonitor(Protocol):
    @property
    def monitor(self) -> Monitor: ...


T = TypeVar("T", bound=HasMonitor)
Rejections = dict[str, Problem]
Costs = Callable[[tuple[T, ...]], Iterable[int]]
"""Takes the monitors of one namespace, oldest first, and gives how much of the limit each one uses."""
IsTenant = Callable[[str], bool]


def oldest_first(items: Iterable[T]) -> list[T]:
    return sorted(items, key=attrgetter("monitor.created", "monitor.key"))


def by_namespace(items: Iterable[T]) -> dict[str, list[T]]:
    """Each list has its oldest monitor first."""
    return grouped(oldest_first(items), lambda each: each.monitor.namespace)


def reject_until_it_fits(
    items: Iterable[T], costs: Costs[T], excess: Callable[[Rejections], int], what: str, is_tenant: IsTenant
) -> Rejections:
    """`excess` measures how far the remaining monitors are over the limit. `costs` may be estimates."""
    fix = "shrink or delete objects here, or ask the cluster's administrator"
    of_tenant = Problem(
        ("spec",), f"{what}, and this namespace uses most of it among the tenants; {fix}", "LimitExceeded"
    )
    of_trusted = Problem(("spec",), f"{what}, and this namespace uses most of it; {fix}", "LimitExceeded")
    rejected = Rejections()
    candidates = _in_order_of_rejection(items, costs, is_tenant)
    while (over := excess(rejected)) > 0:
        for item, cost in candidates:
            rejected[item.monitor.key] = of_tenant if is_tenant(item.monitor.namespace) else of_trusted
            over -= cost
            if over <= 0:
                break
        else:
            break
    return rejected


def _in_order_of_rejection(items: Iterable[T], costs: Costs[T], is_tenant: IsTenant) -> Iterator[tuple[T, int]]:
    """This is a generator, so that the monitors are sorted only when a limit is passed."""
    groups = by_namespace(items)
    for names in ([name for name in groups if is_tenant(name)], [name for name in groups if not is_tenant(name)]):
        queues = (_newest_first(name, groups[name], costs) for name in names)
        for _, item, cost in heapq.merge(*queues, key=lambda entry: entry[0]):
            yield item, cost


def _newest_first(namespace: str, group: list[T], costs: Costs[T]) -> Iterator[tuple[tuple[int, str], T, int]]:
    """Yields a sort key from the namespace's remaining usage, the newest remaining monitor, and its cost.

    A monitor's gzipped cost depends on its neighbours, so the rest are measured again whenever the usage has halved.
    """
    while group:
        stack = list(costs(tuple(group)))
        usage = measured = sum(stack)
        while group and usage * 2 >= measured:
            yield (-usage, namespace), group.pop(), stack[-1]
            usage -= stack.pop()
