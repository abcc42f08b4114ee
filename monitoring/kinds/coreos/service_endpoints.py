"""The jobs of one endpoint of a ServiceMonitor."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby

from monitoring.common.models import Json
from monitoring.common.regexes import matches
from monitoring.common.service import Service, ServicePort
from monitoring.kinds.coreos import discovery, service_labels, service_ports
from monitoring.kinds.coreos.job import JobMaker, JobTemplate, label_copies, label_names
from monitoring.kinds.coreos.kubelets import TARGET_LABELS, is_kubelets, node_rules
from monitoring.kinds.coreos.models import Endpoint, SelectingSpec
from monitoring.kinds.coreos.service_labels import ENDPOINTS, PORT_PREFIX
from monitoring.kinds.coreos.service_ports import TargetSet
from monitoring.kinds.coreos.service_warnings import (
    warn_of_no_port,
    warn_of_target_port,
)
from monitoring.kinds.coreos.twin_services import older_neighbours, without_pods_of
from monitoring.node.meta_labels import NAMESPACE, SERVICE_NAME, meta_label
from monitoring.relabel.builders import constant, keep, write
from monitoring.scrape.discovery import LOCAL_NODE, LOCAL_PODS, NOT_FINISHED
from monitoring.scrape.notes import Notes
from monitoring.scrape.series import JobRule

_LOCAL = {"kubernetes_sd_configs": LOCAL_PODS}


class ServiceMonitorSpec(SelectingSpec):
    endpoints: tuple[Endpoint, ...]
    target_labels: tuple[str, ...] = ()
    service_discovery_role: str = ""


@dataclass
class EndpointJobs:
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
        make = self._kubelet_job if is_kubelets(service) else self._local_job
        return (make(service, targets) for targets in self._target_sets(service))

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
        if is_kubelets(service) and not self._container_filter:
            yield from (TargetSet(port, []) for port in service.ports if self._matches_port(port.name))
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
        filters, labels = self._pod_rules(service, targets, self.maker.notes)
        twins = map(without_pods_of, self._twins(service, targets)) if self.template.erases("service") else ()
        filters = [*service_ports.pods_of(service), *twins, *self._only_endpoints(service, targets), *filters]
        return self.template.job(self._job_name(service, targets), _LOCAL, filters, labels)

    def _kubelet_job(self, service: Service, targets: TargetSet) -> Json:
        filters = self._facts(service, self.maker.notes)
        filters += node_rules(service, targets.port or service.ports[0], self.role, self.template.reads)
        local = {"kubernetes_sd_configs": LOCAL_NODE}
        return self.template.job(self._job_name(service, targets), local, filters, self._labels(service, TARGET_LABELS))

    def _pod_rules(self, service: Service, targets: TargetSet, notes: Notes) -> tuple[list[Json], list[Json]]:
        """The filters and the labels of a job, apart from the Service's selector."""
        filters = [*self._container_filter, *targets.rules, *self._facts(service, notes)]
        if targets.port:
            filters += service_labels.port_rules(service, targets.port, self.role, self.template.reads)
        return filters, self._labels(service, discovery.POD_LABELS, self._pod_copies)

    def _facts(self, service: Service, notes: Notes) -> list[Json]:
        return service_labels.service_rules(service, self.role, self.template.reads, self.maker.context, notes)

    def _labels(self, service: Service, of_target: list[Json], pod_copies: Sequence[Json] = ()) -> list[Json]:
        own = service_labels.discovered(service.labels) if self._copied else {}
        copies = [constant(name, own[name]) for name in self._copied if own.get(name)]
        job = constant("job", self._job_of(service))
        return [constant("service", service.name), *of_target, *copies, *pod_copies, job, *self._endpoint_label]

    def _only_endpoints(self, service: Service, targets: TargetSet) -> list[Json]:
        """Without a `port`, Prometheus's discovery also gives the ports of the containers after the first."""
        name = targets.port.target if targets.port and not self._matches_port("") else ""
        return service_ports.only_endpoints(service, name, self.maker.context, in_slices=self.role != ENDPOINTS)

    def _twins(self, service: Service, targets: TargetSet) -> Iterator[Service]:
        def kept_rules(service: Service, targets: TargetSet) -> list[Json]:
            filters, labels = self._pod_rules(service, targets, Notes())
            return [*filters, *(rule for rule in labels if not self.template.erases(rule["target_label"]))]

        own = kept_rules(service, targets)
        for other in older_neighbours(service, self.maker.monitor.services):
            has_all_pods = other.publishes_not_ready or not service.publishes_not_ready
            if has_all_pods and any(kept_rules(other, each) == own for each in self._target_sets(other)):
                yield other

    def _job_name(self, service: Service, targets: TargetSet) -> str:
        is_foreign = service.namespace != self.maker.monitor.namespace
        return targets.job_name(f"{self.name}/{service.name}{f'.{service.namespace}' * is_foreign}")

    def _job_of(self, service: Service) -> str:
        return service_labels.value_of(service, self.spec.job_label) or service.name
