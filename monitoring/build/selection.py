"""From the objects of a cluster, or of files, to the monitors that the outputs render.

An object that no source takes is neither accepted nor rejected. One that is taken gets its trust and its Services, so
that a monitor's text depends on the monitor alone, and a change of a Service renders only those that select it.
"""

from collections.abc import Iterable
from dataclasses import replace

from monitoring.build.service_index import ServiceIndex
from monitoring.common.monitor import Monitor
from monitoring.common.service import SERVICE, Service
from monitoring.kinds.registry import KINDS
from monitoring.settings.sources import EnabledSources

_SERVICE_KIND = KINDS[SERVICE.name]


class Selection:
    """`monitors` is as of the last `take_changes`."""

    def __init__(self) -> None:
        self.sources = EnabledSources()
        self.monitors: dict[str, Monitor] = {}
        self._objects: dict[str, Monitor] = {}
        self._services = ServiceIndex()
        self._stale: set[str] = set()
        self._stale_with_services: set[str] = set()

    def configure(self, sources: EnabledSources) -> None:
        if sources != self.sources:
            self.sources = sources
            for obj in self._objects.values():
                self._mark_stale(obj)

    def replace_object(self, old: Monitor | None, new: Monitor | None) -> None:
        if new:
            self._objects[new.key] = new
            self._mark_stale(new)
        elif old:
            del self._objects[old.key]
            self._mark_stale(old)

    def replace_service(self, old: Service | None, new: Service | None) -> None:
        self._services.replace(old, new)
        for service in filter(None, (old, new)):
            self._stale_with_services.update(self._services.followers(service))
        self.replace_object(_as_object(old), _as_object(new))

    def take_changes(self, *, services_listed: bool = True) -> dict[str, Monitor | None]:
        """None stands for a monitor that is gone. Those that select Services wait until the Services are listed."""
        stale, self._stale = self._stale, set()
        if services_listed:
            stale, self._stale_with_services = stale | self._stale_with_services, set()
        changes = {}
        for key in sorted(stale):
            self._services.forget(key)
            monitor = self._resolved(self._objects[key]) if key in self._objects else None
            if monitor != self.monitors.get(key):
                changes[key] = monitor
                if monitor:
                    self.monitors[key] = monitor
                else:
                    del self.monitors[key]
        return changes

    def _mark_stale(self, obj: Monitor) -> None:
        (self._stale_with_services if KINDS[obj.kind].services else self._stale).add(obj.key)

    def _resolved(self, obj: Monitor) -> Monitor | None:
        kind = KINDS[obj.kind]
        if not kind.source:
            return obj
        if why_passed_over(obj, self.sources):
            return None
        monitor = replace(obj, trusted=True) if self.sources.trusts(obj.namespace) else obj
        query = kind.services(monitor) if kind.services else None
        if not query:
            return monitor
        services = self._services.follow(obj.key, query)
        is_twice = self.sources.is_on(_SERVICE_KIND.source) and any(map(_as_object, services))
        return replace(monitor, services=services, beside_annotations=is_twice)


def _as_object(service: Service | None) -> Monitor | None:
    """A Service whose annotations ask for scrapes is a monitor of its own."""
    if not service or not _SERVICE_KIND.of_service or not _SERVICE_KIND.of_service(service):
        return None
    name = (SERVICE.name, service.namespace, service.name)
    return Monitor(*name, b"{}", service.uid, created=service.created, services=(service,))


def select(objects: Iterable[Monitor], services: Iterable[Service], sources: EnabledSources) -> dict[str, Monitor]:
    """The monitors that the operator would render, by key, for a command that reads its objects once."""
    selection = Selection()
    selection.configure(sources)
    for service in services:
        selection.replace_service(None, service)
    for obj in objects:
        selection.replace_object(None, obj)
    selection.take_changes()
    return selection.monitors


def why_passed_over(obj: Monitor, sources: EnabledSources) -> str:
    """Why no source takes the object, or empty when one does."""
    source = KINDS[obj.kind].source
    if not source:
        return ""
    if not sources.is_on(source):
        return f"not read, as this source is off; set sources.{source}.enabled in the OperatorConfig"
    selector = sources.selectors[source]
    if not selector.matches(dict(obj.labels)):
        return f"not read, as its labels do not match {selector}, the OperatorConfig's sources.{source}.selector"
    return ""
