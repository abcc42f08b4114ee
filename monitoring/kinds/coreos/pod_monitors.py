"""The jobs of a PodMonitor: one for each endpoint."""

from collections.abc import Iterator

from monitoring.common.models import Json
from monitoring.common.monitor import Monitor
from monitoring.kinds.coreos.discovery import POD_LABELS, cluster_discovery, container_port_filter, scope_rules
from monitoring.kinds.coreos.job import JobMaker, label_copies
from monitoring.kinds.coreos.models import Endpoint, SelectingSpec
from monitoring.kinds.coreos.spec import read_spec
from monitoring.kinds.coreos.tenancy import namespaces_of
from monitoring.node.meta_labels import meta_label
from monitoring.outputs.context import ScrapeContext
from monitoring.outputs.nodes.settings import NODES
from monitoring.relabel.builders import constant, write
from monitoring.scrape.discovery import LOCAL_PODS, NOT_FINISHED
from monitoring.scrape.notes import Notes


class PodEndpoint(Endpoint):
    port_number: int = 0


class PodMonitorSpec(SelectingSpec):
    pod_metrics_endpoints: tuple[PodEndpoint, ...] = ()


def jobs(monitor: Monitor, context: ScrapeContext, notes: Notes) -> Iterator[Json]:
    spec = read_spec(PodMonitorSpec, monitor, notes)
    selector = spec.selector.checked(("spec", "selector"))
    namespaces = namespaces_of(monitor, spec.namespace_selector, ("spec", "namespaceSelector"), notes)
    scope, labels = scope_rules(namespaces, selector, "pod"), _labels(monitor, spec)
    local = {"kubernetes_sd_configs": LOCAL_PODS}
    discovery = local if context.output == NODES else cluster_discovery("pod", namespaces, with_nodes=True)
    maker = JobMaker(monitor, spec, context, notes)
    if not spec.pod_metrics_endpoints:
        notes.warn(("spec", "podMetricsEndpoints"), "is empty, so nothing is scraped; add an endpoint")
    for index, endpoint in enumerate(spec.pod_metrics_endpoints):
        at = ("spec", "podMetricsEndpoints", index)
        ports: dict[str, int | str] = {
            "port": endpoint.port,
            "portNumber": endpoint.port_number,
            "targetPort": endpoint.target_port,
        }
        field, port = next((each for each in ports.items() if each[1]), ("port", ports["port"]))
        if isinstance(port, str) and port.isdecimal():
            notes.warn((*at, field), f'"{port}" is read as a name, and no port can have it; use portNumber: {port}')
        filters = [*scope, *container_port_filter(port, (*at, field), notes)]
        filters += [NOT_FINISHED] if endpoint.filter_running else []
        named = [constant("endpoint", str(name))] if (name := endpoint.port or endpoint.target_port) else []
        yield maker.of_request(endpoint, at).job(f"{monitor.key}/{index}", discovery, filters, [*labels, *named])


def _labels(monitor: Monitor, spec: PodMonitorSpec) -> list[Json]:
    rules = [*POD_LABELS, *label_copies(spec.pod_target_labels, "pod", ("spec", "podTargetLabels"))]
    rules.append(constant("job", f"{monitor.namespace}/{monitor.name}"))
    if spec.job_label:
        rules.append(write("job", [meta_label("pod", spec.job_label)], regex="(.+)"))
    return rules
