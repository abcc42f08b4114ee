"""The kubelets' Service, which prometheus-operator maintains and kube-prometheus's ServiceMonitor selects.

promstage needs no such object: each collector discovers its own node. One that prometheus-operator has left behind is
scraped in that way too, as its endpoints no longer follow the nodes.
"""

from operator import attrgetter

from monitoring.common.models import Json
from monitoring.common.monitor import Monitor
from monitoring.common.service import Service, ServicePort, ServiceQuery
from monitoring.kinds.coreos.service_labels import PORT_PREFIX
from monitoring.node.meta_labels import ADDRESS, META, NAMESPACE
from monitoring.relabel.builders import constant, write
from monitoring.relabel.rule import LabelsRead

_NAMES = {"k8s-app": "kubelet", "app.kubernetes.io/name": "kubelet"}
_OWN_PORT = ServicePort("https-metrics", 10250, 10250, "TCP")
_NODE = f"{META}node_name"
_ASSUMED = Service(
    "kube-system",
    "kubelet",
    _NAMES | {"app.kubernetes.io/managed-by": "prometheus-operator"},
    {},
    {},
    (_OWN_PORT, ServicePort("http-metrics", 10255, 10255, "TCP"), ServicePort("cadvisor", 4194, 4194, "TCP")),
    is_headless=True,
)
TARGET_LABELS = [constant("namespace", _ASSUMED.namespace), write("node", [_NODE])]


def is_kubelets(service: Service) -> bool:
    is_named = service.namespace == _ASSUMED.namespace and not _NAMES.items().isdisjoint(service.labels.items())
    return is_named and not service.selector and not service.is_external_name


def with_kubelets(monitor: Monitor, query: ServiceQuery, services: tuple[Service, ...]) -> tuple[Service, ...]:
    """A trusted monitor that asks for the kubelets' Service by its label, and finds none, gets one."""
    if not (monitor.trusted and _asks_for_kubelets(query)):
        return services
    real = tuple(each for each in services if each is not _ASSUMED)
    if any(each.namespace == _ASSUMED.namespace for each in real):
        return real
    return tuple(sorted((*real, _ASSUMED), key=attrgetter("namespace", "name")))


def _asks_for_kubelets(query: ServiceQuery) -> bool:
    names_them = any(each.key in _NAMES and each.operator == "In" for each in query.selector.requirements)
    searches = query.namespaces is None or _ASSUMED.namespace in query.namespaces
    return names_them and searches and query.selector.matches(_ASSUMED.labels)


def node_rules(service: Service, port: ServicePort, role: str, reads: LabelsRead) -> list[Json]:
    """Rules that give the discovered node the address and the discovery labels of an endpoint."""
    prefix = PORT_PREFIX[role]
    facts = [
        constant(NAMESPACE, service.namespace),
        constant(f"{prefix}port_name", port.name),
        constant(f"{prefix}port_protocol", port.protocol),
        constant(f"{prefix}address_target_kind", "Node"),
        write(f"{prefix}address_target_name", [_NODE]),
        write(f"{META}endpoint_node_name", [_NODE]),
        write(f"{META}endpointslice_endpoint_node_name", [_NODE]),
    ]
    moved = write(ADDRESS, [ADDRESS], regex="(.+):[0-9]+", replacement=f"$1:{port.port}")
    return [
        *([] if port.name == _OWN_PORT.name else [moved]),
        *(rule for rule in facts if rule["target_label"] in reads),
        {"action": "labeldrop", "regex": "instance"},
    ]
