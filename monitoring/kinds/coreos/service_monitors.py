"""The jobs of a ServiceMonitor.

On the nodes there is one for each endpoint, Service and port, and it discovers pods. The cluster collector has one for
each endpoint, which discovers the endpoints of the remaining Services as prometheus-operator's job does.
"""

from collections.abc import Iterator, Sequence

from monitoring.common.models import Json
from monitoring.common.monitor import Monitor
from monitoring.common.problems import Invalid
from monitoring.common.service import SERVICE_LEFT_OUT, Service
from monitoring.kinds.base import EntriesByService
from monitoring.kinds.coreos.job import JobMaker
from monitoring.kinds.coreos.placement import placed, reads_node_metadata
from monitoring.kinds.coreos.service_endpoints import EndpointJobs, ServiceMonitorSpec
from monitoring.kinds.coreos.service_labels import ENDPOINTS
from monitoring.kinds.coreos.service_list import over_list_limit
from monitoring.kinds.coreos.service_warnings import (
    warn_of_job_label,
    warn_of_services,
)
from monitoring.kinds.coreos.spec import choice, read_spec
from monitoring.kinds.coreos.tenancy import namespaces_of
from monitoring.outputs.context import ScrapeContext
from monitoring.outputs.nodes.settings import NODES
from monitoring.scrape.notes import Notes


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

    are_linked = any(each.template.erases("service") for each in endpoints)
    return EntriesByService((), [each.sample() for each in endpoints], services, of_service, are_linked)


def _endpoints(monitor: Monitor, context: ScrapeContext, notes: Notes) -> list[EndpointJobs]:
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
        endpoints.append(EndpointJobs(maker, spec, role.lower() or ENDPOINTS, endpoint, template, name))
    return endpoints


def _services_of_output(monitor: Monitor, context: ScrapeContext) -> Sequence[Service]:
    return tuple(placed(monitor, on_nodes=context.output == NODES))


def _cluster_jobs(
    monitor: Monitor, endpoints: list[EndpointJobs], services: Sequence[Service], context: ScrapeContext
) -> EntriesByService:
    """Each job lists its Services by name. Only those that do not fit in the list are reported one by one."""
    left_out = over_list_limit(monitor, services, len(endpoints), context)
    kept = [each for each in services if (each.namespace, each.name) not in left_out]
    with_nodes = reads_node_metadata(monitor)
    shared = [each.on_cluster(kept, with_nodes=with_nodes) for each in endpoints]

    def refuse(service: Service, notes: Notes) -> Iterator[Json]:
        raise Invalid((), left_out[service.namespace, service.name].cause, SERVICE_LEFT_OUT)

    return EntriesByService(shared, (), [each for each in services if (each.namespace, each.name) in left_out], refuse)
