"""Warnings of a ServiceMonitor that does not fit the Services which it selects."""

from collections.abc import Sequence
from difflib import get_close_matches

from monitoring.common.monitor import Monitor
from monitoring.common.problems import Path, Problem, quote
from monitoring.common.service import NO_SERVICE, Service
from monitoring.kinds.coreos.placement import is_annotated
from monitoring.kinds.coreos.service_labels import value_of
from monitoring.scrape.models import Selector
from monitoring.scrape.notes import Notes


def warn_of_services(monitor: Monitor, written: Selector, namespaces: list[str] | None, notes: Notes) -> None:
    if not monitor.services:  # An invalid selector selects no Service, so it is rejected here.
        selector = str(written.checked(("spec", "selector")))
        where = ", ".join(namespaces) if namespaces else "any namespace"
        cause = (
            f"no Service in {where} has the labels {selector}; it must match the Service's own labels, not its pods'"
        )
        cause = cause if selector else f"there is no Service in {where}"
        notes.warnings.append(Problem(("spec", "selector"), cause, NO_SERVICE))
    if monitor.beside_annotations:
        twice = next(filter(is_annotated, monitor.services))
        notes.warn((), f"{twice} is also scraped for its prometheus.io annotations; remove those, or this monitor")


def warn_of_job_label(services: Sequence[Service], label: str, notes: Notes) -> None:
    """Many charts write the job that they want there. That does no harm where it is the Service's name too."""
    if label and services and not any(each.name == label or value_of(each, label) for each in services):
        nearest = get_close_matches(label[:100], services[0].labels, n=1)
        fix = f"did you mean {quote(nearest[0])}?" if nearest else "name one of its labels, or remove jobLabel"
        cause = f"names a label of the Service, and {services[0]} has none called {quote(label)}"
        notes.warn(("spec", "jobLabel"), f"{cause}, so job is {quote(services[0].name)}; {fix}")


def warn_of_no_port(service: Service, port: str, at: Path, notes: Notes) -> None:
    cause, fix = why_no_port(service, port)
    notes.warn((*at, "port"), f"{cause}; {fix}")


def why_no_port(service: Service, port: str) -> tuple[str, str]:
    """The cause and the fix, for a Service in which an endpoint's `port` finds nothing."""
    if service.is_external_name:
        return f"{service} is an ExternalName, which has no endpoints", "use a ScrapeConfig for the host that it names"
    if not service.ports:
        return f"{service} has no ports, and so no endpoints", "add one"
    if own := next(
        (each for each in service.ports if port in (str(each.port), str(each.target)) and port.isdecimal()), None
    ):
        fix = f"write port: {own.name}" if own.name else f"name that port, or write targetPort: {own.target}"
        return f"port takes a name, and {port} is the number of a port of {service}", fix
    names = ", ".join(each.name for each in service.ports if each.name)
    fix = f"use one of its own: {names}" if names else "give its port that name"
    return f"{service} has no port named {quote(port)}", fix


def warn_of_target_port(services: Sequence[Service], wanted: int | str, at: Path, notes: Notes) -> None:
    """A port whose target is a name may lead to any number, so only `explain`, which sees the pods, can judge it."""
    ports = [each for service in services for each in service.ports] if isinstance(wanted, int) and wanted else []
    if all(isinstance(each.target, int) and each.target != wanted for each in ports):
        for port in [each for each in ports if each.port == wanted][:1]:
            by_name = f"port: {port.name}, or " if port.name else ""
            notes.warn((*at, "targetPort"), f"{wanted} is the Service's port; write {by_name}targetPort: {port.target}")
