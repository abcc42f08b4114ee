"""Finds the Services of a query, and the queries of a Service, without a walk through all of either."""

from collections import defaultdict
from collections.abc import Collection, Iterator

from monitoring.common.labels import LabelSelector
from monitoring.common.service import Service, ServiceQuery

_Label = tuple[str, str]


class ServiceIndex:
    def __init__(self) -> None:
        self._namespaces: dict[str, _Namespace] = {}
        self._queries: dict[str, ServiceQuery] = {}
        self._selectors: defaultdict[str | None, dict[str, LabelSelector]] = defaultdict(dict)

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
        for namespace in _scopes(query):
            self._selectors[namespace][key] = query.selector
        names = self._namespaces.keys() if query.namespaces is None else query.namespaces
        searched = (self._namespaces[name] for name in sorted(names) if name in self._namespaces)
        return tuple(service for namespace in searched for service in namespace.find(query.selector))

    def forget(self, key: str) -> None:
        if query := self._queries.pop(key, None):
            for namespace in _scopes(query):
                del self._selectors[namespace][key]
                if not self._selectors[namespace]:
                    del self._selectors[namespace]

    def followers(self, service: Service) -> Iterator[str]:
        for namespace in (service.namespace, None):
            selectors = self._selectors.get(namespace, {})
            yield from (key for key, selector in selectors.items() if selector.matches(service.labels))


def _scopes(query: ServiceQuery) -> Collection[str | None]:
    return (None,) if query.namespaces is None else set(query.namespaces)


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
        equal = (each for each in selector.requirements if each.operator == "In" and len(each.values) == 1)
        narrowed: list[Collection[str]] = [self._names.get((each.key, each.values[0]), ()) for each in equal]
        fewest = min([self.services, *narrowed], key=len)
        candidates = (self.services[name] for name in sorted(fewest))
        return [service for service in candidates if selector.matches(service.labels)]
