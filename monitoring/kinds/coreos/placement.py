"""Which Services a ServiceMonitor selects, and which collector has to run a monitor's jobs.

This runs before rendering, on a spec that may be invalid. Such a monitor goes to the nodes' output, which rejects it.
"""

from collections.abc import Iterator
from contextlib import suppress

import orjson

from monitoring.common.containers import without_nulls
from monitoring.common.labels import LabelSelector
from monitoring.common.models import Json
from monitoring.common.monitor import Monitor
from monitoring.common.problems import Invalid
from monitoring.common.service import Service, ServiceQuery
from monitoring.kinds.coreos.kubelets import is_kubelets
from monitoring.settings.annotated_pods import SCRAPE, SCRAPE_SLOW

_MALFORMED = (Invalid, LookupError, TypeError, AttributeError)


def service_query(monitor: Monitor) -> ServiceQuery | None:
    with suppress(*_MALFORMED):
        spec = orjson.loads(monitor.spec)
        selector = LabelSelector.of(without_nulls(spec["selector"]))
        scope = (spec.get("namespaceSelector") or {}) if monitor.trusted else {}
        names = tuple({str(name) for name in scope.get("matchNames") or [monitor.namespace]})
        return ServiceQuery(None if scope.get("any") or "" in names else names, selector)
    return None


def is_annotated(service: Service) -> bool:
    return "true" in (service.annotations.get(SCRAPE), service.annotations.get(SCRAPE_SLOW))


def reads_node_metadata(monitor: Monitor) -> bool:
    """For `attachMetadata.node`, Prometheus watches every node, which only one collector can afford to do."""
    if b'"attachMetadata"' in monitor.spec:
        with suppress(*_MALFORMED):
            spec = orjson.loads(monitor.spec)
            return spec["attachMetadata"].get("node") is True and any(map(_may_read_node, relabelings(spec)))
    return False


def placed(monitor: Monitor, *, on_nodes: bool) -> Iterator[Service]:
    """Its Services for the nodes' collectors, or the others. An ExternalName has no endpoints, and so no job."""
    pods_are_local = not reads_node_metadata(monitor)
    for service in monitor.services:
        has_pods = bool(service.selector) or service.is_external_name
        if on_nodes == (pods_are_local if has_pods else is_kubelets(service)):
            yield service


def needs_nodes(monitor: Monitor) -> bool:
    """A monitor that selects no Service goes to the nodes' output, so that it is accepted or rejected there."""
    return not monitor.services or any(placed(monitor, on_nodes=True))


def needs_cluster(monitor: Monitor) -> bool:
    return any(placed(monitor, on_nodes=False))


def relabelings(spec: Json) -> Iterator[Json]:
    for endpoint in spec.get("endpoints") or spec.get("podMetricsEndpoints") or ():
        yield from endpoint.get("relabelings") or ()


def _may_read_node(rule: Json) -> bool:
    if (rule.get("action") or "").lower() == "labelmap":
        return not (rule.get("regex") or "").startswith(("__meta_kubernetes_pod_", "__meta_kubernetes_service_"))
    names = [*(rule.get("sourceLabels") or ()), rule.get("targetLabel") or ""]
    return any(name.startswith("__meta_kubernetes_node_") for name in names)
