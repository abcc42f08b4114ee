"""Finds the Services of a query, and the queries of a Service, without a walk through all of either."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import product

from monitoring.common.labels import LabelSelector
from monitoring.common.service import Service, ServiceQuery

_Label = tuple[str, str]
_Slot = tuple[str | None, _Label | None]
"""A namespace, or None for all, and a label that a selector requires, or None if it requires none."""


class ServiceIndex:
    def __init__(self) -> None:
        self._namespaces: dict[str, _Namespace] = {}
        self._queries: dict[str, ServiceQuery] = {}
        self._selectors: defaultdict[_Slot, dict[str, LabelSelector]] = defaultdict(dict)

    def replace(self, old: Service | None, new: Service | None) -> None:
        if old:
            self._namespaces[old.namespace].remove(old)
            if not self._namespaces[old.namespace].services:
                del self._namespaces[old.namespace]
        if new:
            if new.namespace not in self._namespaces:
                self._namespaces[new.namespace] = _Namespace()
            self._namespaces[new.namespace].add(new)

    def follow(self, key: str, query: ServiceQuery) -> tuple[Service, ...]:
        """The Services of `query`, by namespace and name. From now on, `followers` gives `key` for any that match."""
        self._queries[key] = query
        for slot in _slots(query):
            self._selectors[slot][key] = query.selector
        names = self._namespaces.keys() if query.namespaces is None else query.namespaces
        searched = (self._namespaces[name] for name in sorted(names) if name in self._namespaces)
        return tuple(service for namespace in searched for service in namespace.find(query.selector))

    def query_of(self, key: str) -> ServiceQuery | None:
        return self._queries.get(key)

    def forget(self, key: str) -> None:
        if query := self._queries.pop(key, None):
            for slot in _slots(query):
                del self._selectors[slot][key]
                if not self._selectors[slot]:
                    del self._selectors[slot]

    def followers(self, service: Service) -> Iterator[str]:
        for slot in product((service.namespace, None), (*service.labels.items(), None)):
            selectors = self._selectors.get(slot, {})
            yield from (key for key, selector in selectors.items() if selector.matches(service.labels))


def _slots(query: ServiceQuery) -> Iterator[_Slot]:
    label = next(_required_labels(query.selector), None)
    return ((each, label) for each in ((None,) if query.namespaces is None else set(query.namespaces)))


def _required_labels(selector: LabelSelector) -> Iterator[_Label]:
    return (
        (each.key, each.values[0]) for each in selector.requirements if each.operator == "In" and len(each.values) == 1
    )


class _Namespace:
    def __init__(self) -> None:
        self.services: dict[str, Service] = {}
        self._names: dict[_Label, list[str]] = {}

    def add(self, service: Service) -> None:
        self.services[service.name] = service
        for label in service.labels.items():
            self._names.setdefault(label, []).append(service.name)

    def remove(self, service: Service) -> None:
        del self.services[service.name]
        for label in service.labels.items():
            self._names[label].remove(service.name)
            if not self._names[label]:
                del self._names[label]

    def find(self, selector: LabelSelector) -> list[Service]:
        narrowed: list[Collection[str]] = [self._names.get(each, ()) for each in _required_labels(selector)]
        fewest = min([self.services, *narrowed], key=len)
        candidates = (self.services[name] for name in sorted(fewest))
        return [service for service in candidates if selector.matches(service.labels)]
