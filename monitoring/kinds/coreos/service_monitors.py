"""The jobs of a ServiceMonitor.

On the nodes there is one for each endpoint, Service and port, and it discovers pods. The cluster collector has one for
each endpoint, which discovers the endpoints of the remaining Services as prometheus-operator's job does.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import filterfalse, groupby

from monitoring.common.models import Json
from monitoring.common.monitor import Monitor
from monitoring.common.problems import Invalid
from monitoring.common.regexes import matches
from monitoring.common.service import SERVICE_LEFT_OUT, Service, ServicePort
from monitoring.kinds.base import EntriesByService
from monitoring.kinds.coreos import discovery, service_labels, service_ports
from monitoring.kinds.coreos.job import JobMaker, JobTemplate, label_copies, label_names
from monitoring.kinds.coreos.models import Endpoint, SelectingSpec
from monitoring.kinds.coreos.placement import is_on_nodes, reads_node_metadata
from monitoring.kinds.coreos.service_labels import ENDPOINTS, PORT_PREFIX
from monitoring.kinds.coreos.service_list import over_list_limit
from monitoring.kinds.coreos.service_ports import TargetSet
from monitoring.kinds.coreos.service_warnings import (
    warn_of_job_label,
    warn_of_no_port,
    warn_of_services,
    warn_of_target_port,
)
from monitoring.kinds.coreos.spec import choice, read_spec
from monitoring.kinds.coreos.tenancy import namespaces_of
from monitoring.node.meta_labels import NAMESPACE, meta_label
from monitoring.outputs.context import ScrapeContext
from monitoring.outputs.nodes.settings import NODES
from monitoring.relabel.builders import constant, keep, write
from monitoring.scrape.discovery import LOCAL_PODS, NOT_FINISHED
from monitoring.scrape.notes import Notes
from monitoring.scrape.series import JobRule

SERVICE_NAME = "__meta_kubernetes_service_name"
_LOCAL = {"kubernetes_sd_configs": LOCAL_PODS}


class ServiceMonitorSpec(SelectingSpec):
    endpoints: tuple[Endpoint, ...]
    target_labels: tuple[str, ...] = ()
    service_discovery_role: str = ""


def jobs(monitor: Monitor, context: ScrapeContext, notes: Notes) -> Iterator[Json]:
    endpoints, services = _endpoints(monitor, context, notes), _services_of_output(monitor, context)
    if context.output != NODES:
        yield from _cluster_jobs(monitor, endpoints, services, context).shared
        return
    for endpoint in endpoints:
        endpoint.warn_unless_served(services)
        for service in services:
            yield from endpoint.on_nodes(service)


def by_service(monitor: Monitor, context: ScrapeContext, notes: Notes) -> EntriesByService:
    endpoints, services = _endpoints(monitor, context, notes), _services_of_output(monitor, context)
    if context.output != NODES:
        return _cluster_jobs(monitor, endpoints, services, context)
    for endpoint in endpoints:
        endpoint.warn_unless_served(services)

    def of_service(service: Service, own_notes: Notes) -> Iterator[Json]:
        for endpoint in endpoints:
            endpoint.maker.notes = own_notes
            yield from endpoint.on_nodes(service)

    return EntriesByService((), [each.sample() for each in endpoints], services, of_service)


def _endpoints(monitor: Monitor, context: ScrapeContext, notes: Notes) -> list["_EndpointJobs"]:
    spec = read_spec(ServiceMonitorSpec, monitor, notes)
    namespaces = namespaces_of(monitor, spec.namespace_selector, ("spec", "namespaceSelector"), notes)
    role = choice(spec.service_discovery_role, ("Endpoints", "EndpointSlice"), ("spec", "serviceDiscoveryRole"))
    maker, endpoints = JobMaker(monitor, spec, context, notes), []
    warn_of_services(monitor, spec.selector, namespaces, notes)
    warn_of_job_label(monitor.services, spec.job_label, notes)
    if not spec.endpoints:
        notes.warn(("spec", "endpoints"), "is empty, so nothing is scraped; add an endpoint")
    for index, endpoint in enumerate(spec.endpoints):
        template, name = maker.of_request(endpoint, ("spec", "endpoints", index)), f"{monitor.key}/{index}"
        endpoints.append(_EndpointJobs(maker, spec, role.lower() or ENDPOINTS, endpoint, template, name))
    return endpoints


def _services_of_output(monitor: Monitor, context: ScrapeContext) -> Sequence[Service]:
    if reads_node_metadata(monitor):
        return () if context.output == NODES else monitor.services
    return tuple((filter if context.output == NODES else filterfalse)(is_on_nodes, monitor.services))


def _cluster_jobs(
    monitor: Monitor, endpoints: list["_EndpointJobs"], services: Sequence[Service], context: ScrapeContext
) -> EntriesByService:
    """Each job lists its Services by name. Only those that do not fit in the list are reported one by one."""
    left_out = over_list_limit(monitor, services, len(endpoints), context)
    kept = [each for each in services if (each.namespace, each.name) not in left_out]
    with_nodes = reads_node_metadata(monitor)
    shared = [each.on_cluster(kept, with_nodes=with_nodes) for each in endpoints]

    def refuse(service: Service, notes: Notes) -> Iterator[Json]:
        raise Invalid((), left_out[service.namespace, service.name].cause, SERVICE_LEFT_OUT)

    return EntriesByService(shared, (), [each for each in services if (each.namespace, each.name) in left_out], refuse)


@dataclass
class _EndpointJobs:
    maker: JobMaker
    spec: ServiceMonitorSpec
    role: str
    endpoint: Endpoint
    template: JobTemplate
    name: str

    def __post_init__(self) -> None:
        endpoint, at, notes = self.endpoint, self.template.at, self.maker.notes
        self._port = endpoint.port and discovery.port_regex(endpoint.port, (*at, "port"), notes)
        target_port = 0 if endpoint.port else endpoint.target_port
        self._container_filter = discovery.container_port_filter(target_port, (*at, "targetPort"), notes)
        self._copied = label_names(self.spec.target_labels, ("spec", "targetLabels"))
        self._pod_copies = label_copies(self.spec.pod_target_labels, "pod", ("spec", "podTargetLabels"))
        self._endpoint_label = [constant("endpoint", str(port))] if (port := endpoint.port or target_port) else []

    def on_nodes(self, service: Service) -> Iterator[Json]:
        return (self._local_job(service, targets) for targets in self._target_sets(service))

    def sample(self) -> Json:
        return self.template.job(self.name, _LOCAL, self._container_filter, self._pod_copies)

    def warn_unless_served(self, services: Sequence[Service]) -> None:
        if services and not any(True for service in services for _ in self._target_sets(service)):
            warn_of_no_port(services[0], self.endpoint.port, self.template.at, self.maker.notes)
        elif not self.endpoint.port:
            warn_of_target_port(services, self.endpoint.target_port, self.template.at, self.maker.notes)

    def on_cluster(self, services: Sequence[Service], *, with_nodes: bool) -> Json:
        names = {ns: [each.name for each in group] for ns, group in groupby(services, lambda each: each.namespace)}
        wanted = "|".join(f"{namespace};(?:{'|'.join(each)})" for namespace, each in names.items())
        prefix = PORT_PREFIX[self.role]
        filters = [keep([NAMESPACE, SERVICE_NAME], wanted), *self._container_filter]
        filters += [keep([f"{prefix}port_name"], self._port)] if self._port else []
        filters += [NOT_FINISHED] if self.endpoint.filter_running else []
        target = [f"{prefix}address_target_kind", f"{prefix}address_target_name"]
        labels = [write("node", target, regex="Node;(.*)"), write("service", [SERVICE_NAME]), *discovery.POD_LABELS]
        labels += label_copies(self._copied, "service", ())
        known = sorted({self._job_of(each) for each in services})
        labels += [*self._pod_copies, JobRule(write("job", [SERVICE_NAME]), known)]
        if self.spec.job_label:
            labels.append(JobRule(write("job", [meta_label("service", self.spec.job_label)], regex="(.+)"), known))
        configs = discovery.cluster_discovery(self.role, list(names), with_nodes=with_nodes)
        return self.template.job(self.name, configs, filters, [*labels, *self._endpoint_label])

    def _target_sets(self, service: Service) -> Iterator[TargetSet]:
        if not (service.selector and service.ports):
            return
        reads = self.template.reads
        tells_apart = service_labels.reads_ports(self.role, reads)
        if not self._container_filter:
            ports = [port for port in service.ports if self._matches_port(port.name)]
            numeric = partial(service_ports.address_and_container_rules, reads=reads)
            yield from service_ports.of_ports(ports, numeric, tells_apart=tells_apart)
            if self._matches_port(""):
                yield service_ports.of_other_ports(service.ports)
        elif tells_apart or service_labels.port_rules(service, service.ports[0], self.role, reads):
            ports = list(filter(self._may_be_target, service.ports))
            yield from service_ports.of_ports(ports, service_ports.declared_port_rules, tells_apart=tells_apart)
            yield service_ports.of_other_ports(service.ports)
        else:
            yield TargetSet(None, [])

    def _matches_port(self, port_name: str) -> bool:
        port = self._port
        return not port or (port == port_name if discovery.is_plain_name(port) else matches(port, port_name))

    def _may_be_target(self, port: ServicePort) -> bool:
        wanted = self.endpoint.target_port
        return not (isinstance(wanted, int) and isinstance(port.target, int)) or wanted == port.target

    def _local_job(self, service: Service, targets: TargetSet) -> Json:
        reads, own = self.template.reads, service_labels.discovered(service.labels) if self._copied else {}
        filters = [*service_ports.pods_of(service), *self._container_filter, *targets.rules]
        filters += service_labels.service_rules(service, self.role, reads, self.maker.notes)
        filters += service_labels.port_rules(service, targets.port, self.role, reads) if targets.port else []
        labels = [constant("service", service.name), *discovery.POD_LABELS]
        labels += [constant(name, own[name]) for name in self._copied if own.get(name)]
        labels += [*self._pod_copies, constant("job", self._job_of(service)), *self._endpoint_label]
        is_foreign = service.namespace != self.maker.monitor.namespace
        name = f"{self.name}/{service.name}.{service.namespace}" if is_foreign else f"{self.name}/{service.name}"
        return self.template.job(targets.job_name(name), _LOCAL, filters, labels)

    def _job_of(self, service: Service) -> str:
        return service_labels.value_of(service, self.spec.job_label) or service.name
