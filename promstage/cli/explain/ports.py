"""The link `port`. No fix that it suggests removes a target that works."""

import re
from collections.abc import Iterator
from dataclasses import replace

from monitoring.common.problems import quote
from monitoring.node.discovery import Candidate
from monitoring.node.meta_labels import PORT_NUMBER
from monitoring.scrape.targets import ScrapeJob
from promstage.cli.explain.links import Finding, Link, Pair, warning_of
from promstage.cli.explain.observations import Observations
from promstage.cli.installation.monitors import MonitorState
from promstage.cli.terminal.printing import first_few

_PORT_ANNOTATION = "prometheus.io/port"
_NUMBER_IN_FIX = re.compile(r"write port: (\d+)\b")
_METRICS_PORT_NAME = re.compile(r"metric|prom|monitor|telemetry|exporter")


def check_ports(pairs: list[Pair], monitor: MonitorState, seen: Observations) -> tuple[Link, list[Pair]]:
    kept, lost = list[Pair](), list[Pair]()
    for job, pod in pairs:
        (lost if job.failed_filters(pod, "port") else kept).append((job, pod))
    if kept:  # A ServiceMonitor that names no port has a job for "any other port", which a pod need not have.
        lost = [(job, pod) for job, pod in lost if _port_name(job) not in ("", ".+") and not pod.absence]
    if lost:
        return _with_pod_monitor_fields(_missing(kept, lost, monitor, seen), monitor), kept
    ok = Link("port", "ok", "; ".join(first_few(_declared(job) for job in dict(pairs))))
    suspect = None if monitor.uses_services else warning_of("port", _suspect_numbers(kept, seen))
    return suspect or ok, kept


def _with_pod_monitor_fields(link: Link, monitor: MonitorState) -> Link:
    """A PodMonitor has a field of its own for a number, and the pod must declare that number."""
    if not (monitor.kind and monitor.kind.source):
        return link
    return replace(
        link, fix=_NUMBER_IN_FIX.sub(r"declare the port \1 on the container and write portNumber: \1", link.fix)
    )


def _port_name(job: ScrapeJob) -> str:
    return next((rule.regex for rule in job.filters("port") if rule.action == "keep"), "")


def _is_number(job: ScrapeJob) -> bool:
    return next((rule.source_labels for rule in job.filters("port") if rule.action == "keep"), ()) == (PORT_NUMBER,)


def _wanted(job: ScrapeJob) -> str:
    return f"numbered {_port_name(job)}" if _is_number(job) else f"named {quote(_port_name(job))}"


def _declared(job: ScrapeJob) -> str:
    return f"{quote(_port_name(job))} is declared" if _port_name(job) else "a number needs no declaration"


def _missing(kept: list[Pair], lost: list[Pair], monitor: MonitorState, seen: Observations) -> Link:
    names = " or ".join(first_few(map(_wanted, dict(lost))))
    message = f"{'not every' if kept else 'no'} selected pod has a port {names}"
    details = first_few(
        f"{pod} has no port {_port_name(job) if _is_number(job) else quote(_port_name(job))}, {_ports_of(pod)}"
        for job, pod in lost
    )
    fix = _service_fix(*lost[0], monitor) if monitor.uses_services else _fix(*lost[0], kept, seen)
    link = Link("port", "warning" if kept else "broken", message, details, fix)
    injected = [(pod, seen.unknowns.injection(pod, _port_name(job))) for job, pod in lost]
    if kept or not any(cause for _, cause in injected):
        return link
    causes = first_few(f"{pod} may get it when it is created: {cause}" for pod, cause in injected if cause)
    return replace(link, result="unknown", details=[*details, *causes], fix=f"if nothing injects it: {link.fix}")


def _ports_of(pod: Candidate) -> str:
    ports = ", ".join(f"{port.name or 'an unnamed one'} ({port.number})" for port in pod.ports)
    return f"but {ports}" if ports else "and declares none"


def _service_fix(job: ScrapeJob, pod: Candidate, monitor: MonitorState) -> str:
    name = _port_name(job)
    for port in (each for service in monitor.services for each in service.ports):
        if name in (str(port.port), port.name) and name != str(port.target) and (real := _number(port.target, pod)):
            by_name = f"port: {port.name}, or " if port.name else ""
            return f"{name} is the Service's port; write {by_name}targetPort: {real}"
    if _is_number(job):
        return "declare that port on the container, or write port: with the name of the Service's port"
    return "make the Service's targetPort and the name of the container's port agree"


def _fix(job: ScrapeJob, pod: Candidate, kept: list[Pair], seen: Observations) -> str:
    name = _port_name(job)
    if any(other is job for other, _ in kept):
        narrow = f"if {pod} serves no metrics, narrow spec.selector or ignore this"
        return f"keep the port, which other pods have; {narrow}; otherwise name its metrics port {quote(name)}"
    for service in seen.services_of(pod):
        for target in (each.target for each in service.ports if str(each.port) == name != str(each.target)):
            real = _number(target, pod)
            if declared := next((each.name for each in pod.ports if each.number == real), "") or real:
                return f"{name} is the port of the {service}, and pods are scraped directly; write port: {declared}"
    if _is_number(job):
        return f"declare the port {name} on the container, or give the number of one that it declares"
    if name.isdecimal():
        return f"{quote(name)} in quotes is a name; write port: {name} without them"
    scraped = {target.port for other, each in kept if each is pod for target in other.targets(pod)}
    for port, reason in _likely_ports(name, pod, seen):
        if _number(port, pod) not in scraped:
            return f"write port: {port}, {reason}"
    if scraped:
        return f"remove the endpoint for {quote(name)}, or give that name to a container's port"
    usable = [port for port in pod.ports if not port.is_init_only]
    if len(usable) == 1:
        only = usable[0].name or usable[0].number
        return f"if the metrics are on {only}, write port: {only}; otherwise give the number of the port that has them"
    return "give the name of a container's port (a Service's port does not count), or the number, which needs none"


def _likely_ports(name: str, pod: Candidate, seen: Observations) -> Iterator[tuple[int | str, str]]:
    """The ports that were probably meant, the likeliest first, each with the reason."""
    for service in seen.services_of(pod):
        for port in (each for each in service.ports if each.name == name and _number(each.target, pod)):
            yield port.target, f"as {quote(name)} is the name of a port of the {service}, not of the container"
    if number := _annotated_port(pod):
        yield number, f"which the pod's {_PORT_ANNOTATION} gives"
    for each in pod.ports:
        if _METRICS_PORT_NAME.search(each.name) and not each.is_init_only:
            yield each.name, "which by its name serves metrics"


def _suspect_numbers(pairs: list[Pair], seen: Observations) -> Iterator[Finding]:
    """A number needs no declaration, so it gets a warning only when something suggests another port."""
    scraped = {(pod, target.port) for job, pod in pairs for target in job.targets(pod)}
    for pod, number in sorted(scraped, key=lambda each: (str(each[0]), each[1])):
        if any(port.number == number for port in pod.ports) or number == _annotated_port(pod):
            continue
        ports = [(service, port) for service in seen.services_of(pod) for port in service.ports]
        if any(port.target == number for _, port in ports):
            continue
        for service, port in ports:
            if port.port == number and (real := _number(port.target, pod)):
                detail = f"{service} forwards {number} to {real} of {pod}"
                message = f"{number} is the Service's port, and the container listens on {real}"
                yield Finding(message, detail, _use_instead(port.target, number, pod, scraped))
                break
        else:
            if (annotated := _annotated_port(pod)) and (pod, annotated) not in scraped:
                message = f"{number} is not declared, and the pod's {_PORT_ANNOTATION} gives {annotated}"
                yield Finding(message, str(pod), _use_instead(annotated, number, pod, scraped))


def _use_instead(port: int | str, number: int, pod: Candidate, scraped: set[tuple[Candidate, int]]) -> str:
    others = (each for each, used in scraped if used == number and each is not pod)
    if any(declared.number == number for other in others for declared in other.ports):
        return f"keep port {number}, which other pods declare, and give {pod} a monitor of its own with port: {port}"
    if (pod, _number(port, pod)) in scraped:
        return f"remove the endpoint for port {number}"
    return f"pods are scraped directly; write port: {port}"


def _annotated_port(pod: Candidate) -> int:
    text = pod.annotations.get(_PORT_ANNOTATION, "")
    return int(text) if text.isascii() and text.isdecimal() else 0


def _number(port: int | str, pod: Candidate) -> int:
    """Return 0 for a name that the pod does not have."""
    return port if isinstance(port, int) else next((each.number for each in pod.ports if each.name == port), 0)
