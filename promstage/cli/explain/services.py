"""The links `service` and `port`, for a monitor that finds its pods through Services."""

from collections.abc import Iterator
from dataclasses import replace

from monitoring.common.problems import quote
from monitoring.common.service import Service, ServiceQuery
from monitoring.kinds.coreos.service_warnings import why_no_port
from monitoring.node.discovery import Candidate
from promstage.cli.explain.links import Finding, Link
from promstage.cli.explain.observations import Observations
from promstage.cli.explain.selection import other_namespace_fix
from promstage.cli.installation.monitors import MonitorState
from promstage.cli.terminal.printing import first_few


def check_services(monitor: MonitorState, seen: Observations) -> Link:
    if monitor.services:
        return Link("service", "ok", f"selects {', '.join(first_few(map(str, monitor.services)))}")
    kind = monitor.kind
    obj = replace(kind.object_of(monitor.obj), trusted=monitor.trusted) if kind and monitor.obj else None
    query = kind.services(obj) if kind and kind.services and obj else None
    if query is None or seen.services is None or (seen.unknowns.is_offline and not seen.services):
        return Link("service", "unknown", "the Services could not be seen")
    matching = [each for each in seen.services if query.selector.matches(each.labels)]
    for service in matching:
        if (monitor.key in seen.unknowns.unplaced) != (_key(service) in seen.unknowns.unplaced):
            namespace = service.namespace if monitor.key in seen.unknowns.unplaced else monitor.namespace
            message = f"the Service {service.name} matches, but it or the monitor names no namespace"
            return Link("service", "unknown", message, fix=f"pass -n {namespace} if it is installed there")
    mistakes = [*_labels_of_pods(monitor, query, seen), *(_not_selected(monitor, each) for each in matching)]
    message = f"{query.selector or 'the empty selector'} matches no Service in the selected namespaces"
    if mistakes:
        first = mistakes[0]
        return Link(
            "service", "broken", f"{message}: {first.message}", first_few(each.detail for each in mistakes), first.fix
        )
    nearby = first_few(f"{each} has {_labels(each)}" for each in seen.services if each.namespace == monitor.namespace)
    if makers := seen.unknowns.custom_objects.get(monitor.namespace):
        return Link("service", "unknown", message, [f"{makers[0]} may create Services", *nearby])
    if seen.unknowns.is_offline and not (nearby and monitor.namespace in (query.namespaces or [monitor.namespace])):
        return Link("service", "unknown", f"{message} among the files; the cluster may have one")
    return Link("service", "broken", message, nearby, "make spec.selector and the Service's metadata.labels agree")


def no_service_port(monitor: MonitorState, seen: Observations) -> Link:
    """For a monitor that selects Services, and yet has no job."""
    endpoints = monitor.obj.get("spec", {}).get("endpoints", [])
    names = [each.get("port") or "" for each in endpoints]
    for name in filter(None, names):
        for service in monitor.services:
            for pod in _pods_behind(service, seen):
                for port in (each for each in pod.ports if each.name == name):
                    own = next((each for each in service.ports if each.target in (port.name, port.number)), None)
                    fix = (
                        f"write port: {own.name}"
                        if own and own.name
                        else f"give the {service} a port named {quote(name)} with that targetPort"
                    )
                    message = f"{quote(name)} is the name of the container's port, not of the Service's"
                    return Link("port", "broken", message, [_ports(service)], fix)
    cause, fix = why_no_port(monitor.services[0], names[0] if names else "")
    return Link("port", "broken", cause, first_few(map(_ports, monitor.services)), fix)


def _labels_of_pods(monitor: MonitorState, query: ServiceQuery, seen: Observations) -> Iterator[Finding]:
    for service in (
        each for each in seen.services or () if each.namespace in (query.namespaces or [monitor.namespace])
    ):
        pods = (pod for pod in _pods_behind(service, seen) if query.selector.matches(pod.labels))
        if query.selector.matches(service.selector) or any(pods):
            fix = "a ServiceMonitor selects the Service's own labels; add them to its metadata.labels, or select those"
            yield Finding("it matches the labels of the pods", f"{service} has {_labels(service)}", fix)


def _not_selected(monitor: MonitorState, service: Service) -> Finding:
    message = f"the namespace {service.namespace} is not selected"
    return Finding(message, f"{service} has the labels", other_namespace_fix(monitor, service.namespace))


def _pods_behind(service: Service, seen: Observations) -> Iterator[Candidate]:
    pods = seen.candidates.in_namespace(service.namespace) if seen.candidates and service.selector else ()
    return (pod for pod in pods if service.selector.items() <= pod.labels.items())


def _key(service: Service) -> str:
    return f"Service/{service.namespace}/{service.name}"


def _labels(service: Service) -> str:
    return ", ".join(f"{key}={value}" for key, value in sorted(service.labels.items())) or "no labels"


def _ports(service: Service) -> str:
    ports = ", ".join(f"{port.name or 'an unnamed port'} ({port.port} to {port.target})" for port in service.ports)
    return f"{service} has {ports or 'no port'}"
