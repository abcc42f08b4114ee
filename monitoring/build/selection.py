"""From the objects of a cluster, or of files, to the monitors that the outputs render.

An object that no source takes is neither accepted nor rejected. One that is taken gets its trust and its Services, so
that a monitor's text depends on the monitor alone, and a change of a Service renders only those that select it.
"""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import replace
from operator import attrgetter

from monitoring.build.service_index import ServiceIndex
from monitoring.common.monitor import Monitor
from monitoring.common.service import SERVICE, Service
from monitoring.kinds.coreos.kubelets import with_kubelets
from monitoring.kinds.registry import KINDS
from monitoring.settings.annotated_pods import PREFIX
from monitoring.settings.sources import EnabledSources

_SERVICE_KIND = KINDS[SERVICE.name]
_NAME = attrgetter("namespace", "name")


class Selection:
    """`monitors` is as of the last `take_changes`."""

    def __init__(self) -> None:
        self.sources = EnabledSources()
        self.monitors: dict[str, Monitor] = {}
        self._objects: dict[str, Monitor] = {}
        self._services = ServiceIndex()
        self._stale: set[str] = set()
        self._stale_with_services: set[str] = set()
        self._new_services: dict[str, tuple[Service, ...]] = {}

    def configure(self, sources: EnabledSources) -> None:
        if sources != self.sources:
            self.sources = sources
            for obj in self._objects.values():
                self._mark_stale(obj)

    def replace_object(self, old: Monitor | None, new: Monitor | None) -> None:
        if new:
            self._objects[new.key] = new
            if not (old and self._is_same_but_for_labels(old, new)):
                self._mark_stale(new)
        elif old:
            del self._objects[old.key]
            self._mark_stale(old)

    def replace_service(self, old: Service | None, new: Service | None) -> None:
        self._services.replace(old, new)
        of_old, of_new = (set(self._services.followers(each) if each else ()) for each in (old, new))
        for key in of_old | of_new:
            before, after = old if key in of_old else None, new if key in of_new else None
            monitor = self.monitors[key]
            may_read_all = self.sources.has_class_relabelings
            if not (before and after) or may_read_all or KINDS[monitor.kind].is_affected(monitor, before, after):
                services = _replaced(self._new_services.get(key, monitor.services), before, after)
                self._new_services[key] = services
        self.replace_object(_as_object(old), _as_object(new))

    def take_changes(self, *, services_listed: bool = True) -> dict[str, Monitor | None]:
        """None stands for a monitor that is gone. Those that select Services wait until the Services are listed."""
        stale, self._stale = self._stale, set()
        found: dict[str, Monitor | None] = {}
        if services_listed:
            stale, self._stale_with_services = stale | self._stale_with_services, set()
            found = {key: self._with_services(self.monitors[key], each) for key, each in self._new_services.items()}
            self._new_services = {}
        for key in stale:
            self._services.forget(key)
            found[key] = self._resolved(self._objects[key]) if key in self._objects else None
        changes = {key: found[key] for key in sorted(found) if found[key] != self.monitors.get(key)}
        for key, monitor in changes.items():
            if monitor:
                self.monitors[key] = monitor
            else:
                del self.monitors[key]
        return changes

    def _is_same_but_for_labels(self, old: Monitor, new: Monitor) -> bool:
        """An object's labels only decide whether a source takes it."""
        is_taken_alike = why_passed_over(old, self.sources) == why_passed_over(new, self.sources)
        return is_taken_alike and replace(old, labels=new.labels) == new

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
        return self._with_services(monitor, self._services.follow(obj.key, query)) if query else monitor

    def _with_services(self, monitor: Monitor, services: tuple[Service, ...]) -> Monitor:
        if query := self._services.query_of(monitor.key):
            services = with_kubelets(monitor, query, services)
        is_twice = self.sources.is_on(_SERVICE_KIND.source) and any(map(_is_object, services))
        return replace(monitor, services=services, beside_annotations=is_twice)


def _replaced(services: tuple[Service, ...], old: Service | None, new: Service | None) -> tuple[Service, ...]:
    [name, *_] = (_NAME(each) for each in (old, new) if each)
    start = bisect_left(services, name, key=_NAME)
    return services[:start] + ((new,) if new else ()) + services[start + bool(old) :]


def _is_object(service: Service) -> bool:
    return bool(_SERVICE_KIND.of_service and _SERVICE_KIND.of_service(service))


def _as_object(service: Service | None) -> Monitor | None:
    """A Service whose annotations ask for scrapes is a monitor of its own."""
    if not service or not _is_object(service):
        return None
    name = (SERVICE.name, service.namespace, service.name)
    read = {key: value for key, value in service.annotations.items() if key.startswith(PREFIX)}
    return Monitor(*name, b"{}", service.uid, created=service.created, services=(replace(service, annotations=read),))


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
