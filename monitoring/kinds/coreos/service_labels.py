"""The labels that the discovery of endpoints would give, made for the discovery of pods.

Only those that the user's rules may read are made, since every one is a rule in the config.
"""

from collections.abc import Iterator, Mapping
from itertools import accumulate

from monitoring.common.models import Json
from monitoring.common.problems import format_bytes
from monitoring.common.service import Service, ServicePort
from monitoring.node.meta_labels import CONTROLLER_KIND, META, POD_IP, POD_NAME, POD_NODE, PORT_NUMBER, discovered_name
from monitoring.outputs.context import ScrapeContext
from monitoring.relabel.builders import any_text, constant, write
from monitoring.relabel.rule import LabelsRead
from monitoring.scrape.notes import Notes

ENDPOINTS, ENDPOINT_SLICE = "endpoints", "endpointslice"
# The prefix of a port's labels, and that of an address's, for each role.
PORT_PREFIX = {ENDPOINTS: f"{META}endpoint_", ENDPOINT_SLICE: f"{META}endpointslice_"}
_ADDRESS_PREFIX = {ENDPOINTS: f"{META}endpoint_", ENDPOINT_SLICE: f"{META}endpointslice_endpoint_"}
_POD_READY = f"{META}pod_ready"
_MAX_TOTAL_LENGTH = 8 * 2**10


def discovered(labels: Mapping[str, str]) -> dict[str, str]:
    return {discovered_name(key): value for key, value in sorted(labels.items())}


def value_of(service: Service, label: str) -> str:
    """Discovery cannot tell the labels `a.b` and `a-b` apart."""
    return label and discovered(service.labels).get(discovered_name(label), "")


def constants(service: Service, labels: Mapping[str, str], context: ScrapeContext, notes: Notes) -> list[Json]:
    """A Service may be another tenant's, so a value that is left out only causes a warning. The shortest are kept."""
    takes_any_text = context.options.collector != "otel"
    sizes = {name: len(name) + len(value) for name, value in labels.items() if takes_any_text or value.isprintable()}
    names = sorted(sizes, key=sizes.__getitem__)
    totals = accumulate(map(sizes.__getitem__, names))
    usable = {name for name, total in zip(names, totals, strict=True) if total <= _MAX_TOTAL_LENGTH}
    if lost := min(labels.keys() - usable, default=""):
        too_long = f"the labels and annotations that are read may take {format_bytes(_MAX_TOTAL_LENGTH)} together"
        why = (
            too_long if lost in sizes else "the OpenTelemetry Collector cannot load a line break or a control character"
        )
        notes.warn((), f"{service} gives no {lost}, as {why}")
    return [any_text(name, value) for name, value in labels.items() if value and name in usable]


def service_rules(service: Service, role: str, reads: LabelsRead, context: ScrapeContext, notes: Notes) -> list[Json]:
    if not reads:
        return []
    inherited = service.labels | ({"service.kubernetes.io/headless": ""} if service.is_headless else {})
    facts = {f"{META}service_name": service.name}
    if role == ENDPOINTS:
        facts[f"{META}endpoints_name"] = service.name
    else:
        inherited["kubernetes.io/service-name"] = service.name
    facts |= _prefixed("service_label", service.labels) | _prefixed("service_annotation", service.annotations)
    facts |= _prefixed(f"{role}_label", inherited)
    return constants(service, {name: value for name, value in facts.items() if name in reads}, context, notes)


def port_rules(service: Service, port: ServicePort, role: str, reads: LabelsRead) -> list[Json]:
    return [rule for rule in _port_rules(service, port, role) if rule["target_label"] in reads] if reads else []


def reads_ports(role: str, reads: LabelsRead) -> bool:
    """Whether the rules can tell two ports of a Service apart that lead to the same port of a pod."""
    return any(f"{PORT_PREFIX[role]}{name}" in reads for name in ("port_name", "port_protocol"))


def _prefixed(prefix: str, labels: Mapping[str, str]) -> dict[str, str]:
    values = {f"{META}{prefix}_{name}": value for name, value in discovered(labels).items()}
    return values | {f"{META}{prefix}present_{name}": "true" for name in discovered(labels)}


def _port_rules(service: Service, port: ServicePort, role: str) -> Iterator[Json]:
    of_port, of_address = PORT_PREFIX[role], _ADDRESS_PREFIX[role]
    if port.name:
        yield constant(f"{of_port}port_name", port.name)
    yield constant(f"{of_port}port_protocol", port.protocol)
    yield constant(f"{of_port}address_target_kind", "Pod")
    yield write(f"{of_port}address_target_name", [POD_NAME])
    yield write(f"{of_address}node_name", [POD_NODE])
    if service.is_headless:  # Pod discovery does not show a pod's subdomain, so this assumes the usual case.
        yield write(f"{of_address}hostname", [CONTROLLER_KIND, POD_NAME], regex="StatefulSet;(.+)")
    ready = f"{of_address}ready" if role == ENDPOINTS else f"{of_address}conditions_ready"
    yield from [constant(ready, "true")] if service.publishes_not_ready else _readiness(ready)
    if role == ENDPOINT_SLICE:
        yield from _readiness(f"{of_address}conditions_serving")
        yield constant(f"{of_address}conditions_terminating", "false")
        number = f"{of_port}port"
        yield constant(number, str(port.target)) if isinstance(port.target, int) else write(number, [PORT_NUMBER])
        yield constant(f"{of_port}address_type", "IPv4")
        yield write(f"{of_port}address_type", [POD_IP], regex=".*:.*", replacement="IPv6")


def _readiness(label: str) -> list[Json]:
    return [constant(label, "false"), write(label, [_POD_READY], regex="(true)")]
