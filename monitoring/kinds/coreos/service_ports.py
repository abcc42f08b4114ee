"""A Service's endpoints, found among the pods of one node.

Prometheus's discovery of endpoints gives a target for each port of the Service, and one for each other port that the
pods declare. Here each of those sets becomes rules for the discovery of pods.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from monitoring.common.labels import LabelSelector
from monitoring.common.models import Json
from monitoring.common.service import Service, ServicePort
from monitoring.kinds.coreos.discovery import scope_rules
from monitoring.node.declared_ports import PORT_CONTAINER, PORT_DECLARED, port_placeholder
from monitoring.node.endpoints import endpoints_placeholder
from monitoring.node.meta_labels import CONTAINER, PORT_NAME, PORT_NUMBER
from monitoring.outputs.context import ScrapeContext
from monitoring.relabel.builders import drop, keep, write
from monitoring.relabel.rule import LabelsRead
from monitoring.scrape.discovery import NOT_FINISHED, address_rules

_CONTAINER_FACTS = [
    f"__meta_kubernetes_pod_container_{name}"
    for name in ("image", "id", "init", "port_name", "port_number", "port_protocol")
]


class TargetSet(NamedTuple):
    """`port` is None for the pods' ports that the Service does not name."""

    port: ServicePort | None
    rules: list[Json]

    def job_name(self, prefix: str) -> str:
        return f"{prefix}/{self.port.name or self.port.port}" if self.port else prefix


def pods_of(service: Service) -> list[Json]:
    """A pod that has finished is in no Service, whatever `filterRunning` says."""
    return [*scope_rules([service.namespace], LabelSelector.equal_to(service.selector), "pod"), NOT_FINISHED]


def only_endpoints(service: Service, port: int | str, context: ScrapeContext, *, in_slices: bool) -> list[Json]:
    """EndpointSlices list the pods that terminate, and Endpoints do not.

    The OpenTelemetry Collector keeps them too, since a change of its config restarts all of its scrapes.
    """
    has_terminating = in_slices or service.publishes_not_ready or context.options.collector == "otel"
    rules = endpoints_placeholder(port if isinstance(port, str) else "", has_terminating=has_terminating)
    return rules if context.collector.has_sidecar else []


def of_ports(
    ports: Sequence[ServicePort], numeric: Callable[[int], list[Json]], *, tells_apart: bool
) -> Iterator[TargetSet]:
    """`numeric` makes the rules for a target port that is a number.

    Unless the user's rules tell the ports apart, two that lead to the same port of a pod are scraped once.
    """
    numbers = [] if tells_apart else sorted({port.target for port in ports if isinstance(port.target, int)})
    seen: set[int | str] = set()
    for port in ports:
        if tells_apart or port.target not in seen:
            seen.add(port.target)
            if isinstance(port.target, str):
                yield TargetSet(port, [keep([PORT_NAME], port.target), *_without(PORT_NUMBER, numbers)])
            else:
                yield TargetSet(port, numeric(port.target))


def of_other_ports(ports: Sequence[ServicePort]) -> TargetSet:
    names = sorted({port.target for port in ports if isinstance(port.target, str)})
    numbers = sorted({port.target for port in ports if isinstance(port.target, int)})
    return TargetSet(None, [*_without(PORT_NAME, names), *_without(PORT_NUMBER, numbers), keep([PORT_NUMBER], ".+")])


def declared_port_rules(number: int) -> list[Json]:
    return [keep([PORT_NUMBER], str(number))]


def address_and_container_rules(number: int, reads: LabelsRead) -> list[Json]:
    """Discovery offers a pod once for each declared port. All get the same labels here, so Prometheus keeps one."""
    container = write(CONTAINER, [PORT_DECLARED, PORT_CONTAINER], regex="container;(.*)|.*")
    rules = [port_placeholder(number), container, *address_rules(number)]
    if facts := [name for name in _CONTAINER_FACTS if name in reads]:
        undeclared = "(?:init|none|unknown:.*)"
        rules.append(keep([PORT_DECLARED, PORT_NUMBER], f"container;{number}|{undeclared};.*"))
        rules += (write(name, [PORT_DECLARED], regex=undeclared) for name in facts)  # With no group, `$1` is empty.
    return rules


def _without(label: str, values: Sequence[int | str]) -> list[Json]:
    return [drop([label], "|".join(map(str, values)))] if values else []
