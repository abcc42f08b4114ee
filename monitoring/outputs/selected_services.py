"""Renders the Services that monitors select one by one, as far as the limits of each Service's namespace allow.

Monitors times Services can be millions of jobs, so what is past a limit is never rendered.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from operator import add, attrgetter, sub
from typing import NamedTuple, Self

from monitoring.common.monitor import Monitor
from monitoring.common.problems import Problem, format_bytes
from monitoring.common.service import Service
from monitoring.limits.fairness import oldest_first
from monitoring.outputs.context import RenderContext
from monitoring.outputs.rendered import Rendered, SelectedServices
from monitoring.settings.options import Options

MOST_NAMED = 1000
"""How many Services past a namespace's limit are reported one by one. The others are only counted."""
_OBJECTS_OF_TEXT, _SERVICES_PER_JOB = 64, 5


class _Account(NamedTuple):
    """Other namespaces' monitors have a quota of their own in a namespace, so that they displace none of its own."""

    namespace: str
    is_from_outside: bool


class _Usage(NamedTuple):
    services: int = 0
    jobs: int = 0
    size: int = 0


@dataclass(slots=True)
class _Share:
    """One monitor's Services in one namespace, oldest first. `rendered` is by their names.

    `usage` is known while all of them are rendered, and are within the limits.
    """

    listed: tuple[Service, ...] = ()
    services: list[Service] = field(default_factory=list)
    rendered: dict[str, Rendered] = field(default_factory=dict)
    is_outdated: bool = False
    unnamed: int = 0
    usage: _Usage | None = None


@dataclass(slots=True)
class _Selector:
    monitor: Monitor
    selected: SelectedServices
    context: RenderContext
    shares: dict[str, _Share] = field(default_factory=dict)


class _Budget:
    def __init__(self, options: Options, account: _Account) -> None:
        self._jobs, self._size = options.max_namespace_jobs, options.max_monitor_bytes
        self.usage, self.named = _Usage(), 0
        self._subject = "this namespace"
        if account.is_from_outside:
            self._subject = "the part of this namespace that other namespaces' monitors select"
        self.problem: Problem | None = None

    def takes(self, rendered: Rendered) -> bool:
        """A Service that is too large counts with the size at which its rendering was given up."""
        is_too_large = rendered.rejection and rendered.rejection.reason == "LimitExceeded"
        if limit := self._add(_Usage(1, len(rendered.jobs), self._size if is_too_large else len(rendered.text))):
            self._end(limit)
        return not self.problem

    def takes_all(self, share: _Share) -> bool:
        return bool(share.usage and not self.problem and not self._add(share.usage))

    def _add(self, more: _Usage) -> str:
        """Returns the limit that it would pass, and then adds nothing."""
        services, jobs, size = usage = _Usage._make(map(add, self.usage, more))
        if jobs > self._jobs:
            return f"{self._jobs} jobs (--max-namespace-jobs)"
        if services > self._jobs * _SERVICES_PER_JOB:
            return f"{self._jobs * _SERVICES_PER_JOB} selected Services"
        if size > self._size * _OBJECTS_OF_TEXT:
            return f"{format_bytes(self._size * _OBJECTS_OF_TEXT)} of jobs for Services"
        self.usage = usage
        return ""

    def _end(self, limit: str) -> None:
        fix = "delete or merge Services, or ask the cluster's administrator"
        self.problem = Problem((), f"{self._subject} has reached its limit of {limit}; {fix}", "LimitExceeded")


class ServiceCache:
    """`replace` gets the old and the new text of each Service that changes. The oldest monitors are served first."""

    def __init__(self, replace: Callable[[Rendered | None, Rendered | None], None]) -> None:
        self._replace = replace
        self._selectors: dict[str, _Selector] = {}
        self._accounts: dict[_Account, dict[str, _Selector]] = {}
        self._waiting: set[_Account] = set()

    @property
    def is_waiting(self) -> bool:
        return bool(self._waiting)

    def of(self, key: str) -> Iterator[Rendered]:
        """The texts of one monitor's Services."""
        return (each for share in self._shares(key) for each in share.rendered.values())

    def unnamed(self, key: str) -> int:
        return sum(share.unnamed for share in self._shares(key))

    def put(self, key: str, rendered: Rendered | None, context: RenderContext) -> None:
        """Takes each new text of any monitor, or None for a deleted one."""
        selector, listed, is_outdated = self._selectors.get(key), {}, False
        if rendered and rendered.selected:
            selector = self._selectors.setdefault(key, _Selector(rendered.monitor, rendered.selected, context))
            is_outdated = context != selector.context or not rendered.monitor.differs_only_in_services(selector.monitor)
            selector.monitor, selector.selected, selector.context = rendered.monitor, rendered.selected, context
            listed = {name: tuple(each) for name, each in groupby(selector.selected.services, attrgetter("namespace"))}
        if not selector:
            return
        for namespace in selector.shares.keys() - listed.keys():
            self._drop(selector, namespace)
        for namespace, services in listed.items():
            share = selector.shares.get(namespace) or selector.shares.setdefault(namespace, _Share())
            if is_outdated or services != share.listed:
                share.listed, share.services = services, sorted(services, key=attrgetter("created"))
                share.is_outdated |= is_outdated or selector.selected.are_linked
                share.usage = None
                account = _account(selector, namespace)
                self._accounts.setdefault(account, {})[key] = selector
                self._waiting.add(account)
        if not listed:
            del self._selectors[key]

    def render(self, options: Options) -> Iterator[None]:
        """Yields after each Service that it renders. It is safe to stop part-way."""
        for account in list(self._waiting):
            budget, selectors = _Budget(options, account), self._accounts.get(account, {}).values()
            for selector in oldest_first(selectors):
                if not budget.takes_all(share := selector.shares[account.namespace]):
                    yield from self._render_share(selector, share, budget)
            self._waiting.remove(account)

    def _shares(self, key: str) -> list[_Share]:
        return list(self._selectors[key].shares.values()) if key in self._selectors else []

    def _drop(self, selector: _Selector, namespace: str) -> None:
        account = _account(selector, namespace)
        for rendered in selector.shares.pop(namespace).rendered.values():
            self._replace(rendered, None)
        del self._accounts[account][selector.monitor.key]
        if not self._accounts[account]:
            del self._accounts[account]
        self._waiting.add(account)

    def _render_share(self, selector: _Selector, share: _Share, budget: _Budget) -> Iterator[None]:
        kept, before, share.usage = set[str](), budget.usage, None
        for service in share.services:
            if budget.named >= MOST_NAMED:
                break
            old = share.rendered.get(service.name)
            current = old if old and not share.is_outdated and old.monitor.services == (service,) else None
            new = None if isinstance(current, _OverQuota) else current
            if not new and not budget.problem:
                new = selector.selected.render(service)
                yield
            if not new or budget.problem or not budget.takes(new):
                budget.named += 1
                is_known = current and current.rejection == budget.problem
                new = current if current and is_known else _OverQuota.of(selector.monitor, service, budget.problem)
            kept.add(service.name)
            if new is not old:
                share.rendered[service.name] = new
                self._replace(old, new)
        for name in share.rendered.keys() - kept:
            self._replace(share.rendered.pop(name), None)
        share.is_outdated, share.unnamed = False, len(share.services) - len(kept)
        share.usage = None if budget.problem else _Usage._make(map(sub, budget.usage, before))


class _OverQuota(Rendered):
    """A Service that is left out for no fault of its own, and is rendered once its namespace has room."""

    __slots__ = ()

    @classmethod
    def of(cls, monitor: Monitor, service: Service, problem: Problem | None) -> Self:
        return cls(monitor.selected(service), rejection=problem)


def _account(selector: _Selector, namespace: str) -> _Account:
    return _Account(namespace, namespace != selector.monitor.namespace)
