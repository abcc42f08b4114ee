"""The declarations of the kinds. Their renderers are imported on first use, as many clusters have none of them."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from importlib import import_module

from monitoring.common.models import Json
from monitoring.common.monitor import Monitor
from monitoring.common.problems import Invalid
from monitoring.common.service import SERVICE
from monitoring.credentials.references import MOUNT, SecretUse
from monitoring.kinds.base import EntriesByService, Kind, Renderer
from monitoring.kinds.coreos import placement
from monitoring.kinds.coreos.service_changes import is_affected
from monitoring.outputs.cluster.output import CLUSTER
from monitoring.outputs.context import ScrapeContext
from monitoring.outputs.nodes.settings import NODES
from monitoring.scrape.notes import Notes

COREOS_GROUP = "monitoring.coreos.com"


def _jobs(module: str, monitor: Monitor, context: ScrapeContext, notes: Notes) -> Iterator[Json]:
    yield from import_module(f"{__package__}.{module}").jobs(monitor, context, notes)
    _check_credentials(monitor, context, notes)


def _jobs_by_service(monitor: Monitor, context: ScrapeContext, notes: Notes) -> EntriesByService:
    entries: EntriesByService = import_module(f"{__package__}.service_monitors").by_service(monitor, context, notes)
    _check_credentials(monitor, context, notes)
    return entries


def _check_credentials(monitor: Monitor, context: ScrapeContext, notes: Notes) -> None:
    context.check_access(monitor, notes.secrets)
    if f'"{MOUNT}/'.encode() in monitor.spec:  # The sidecar would take it for a file to wait for.
        raise Invalid(
            ("spec",), f"no value may begin with {MOUNT}/, where the collectors keep credentials", "Forbidden"
        )


def _secrets(module: str, monitor: Monitor, context: ScrapeContext) -> list[SecretUse]:
    notes = Notes()
    has_class_keys = any(each.tls_config or each.authorization for each in context.scrape_classes)
    if b'"name"' in monitor.spec or has_class_keys:  # Most name no Secret, and need not be rendered twice.
        deque(_jobs(module, replace(monitor, services=(), beside_annotations=False), context, notes), maxlen=0)
    return notes.secrets


def _renderers(module: str, outputs: Mapping[str, Callable[[Monitor], bool]]) -> tuple[Renderer, ...]:
    jobs, secrets = partial(_jobs, module), partial(_secrets, module)
    return tuple(Renderer(output, jobs, secrets, takes) for output, takes in outputs.items())


_coreos_kind = partial(
    Kind,
    group=COREOS_GROUP,
    namespaced=True,
    source="prometheusOperator",
    verdict="event",
    may_be_absent=True,
    field_names={"metricRelabeling": "metricRelabelings", "tls": "tlsConfig"},
)
_BY_SERVICE = {NODES: placement.needs_nodes, CLUSTER: placement.needs_cluster}

COREOS_MONITORS = (
    _coreos_kind(
        name="ServiceMonitor",
        plural="servicemonitors",
        short_name="smon",
        counterpart="PodMonitoring",
        renderers=tuple(
            replace(each, by_service=_jobs_by_service) for each in _renderers("service_monitors", _BY_SERVICE)
        ),
        services=placement.service_query,
        is_affected=is_affected,
    ),
    _coreos_kind(
        name="PodMonitor",
        plural="podmonitors",
        short_name="pmon",
        counterpart="PodMonitoring",
        renderers=_renderers(
            "pod_monitors",
            {NODES: lambda monitor: not placement.reads_node_metadata(monitor), CLUSTER: placement.reads_node_metadata},
        ),
        target_role="pod",
    ),
    _coreos_kind(
        name="Probe", plural="probes", short_name="prb", renderers=_renderers("probes", {CLUSTER: lambda monitor: True})
    ),
    _coreos_kind(
        name="ScrapeConfig",
        plural="scrapeconfigs",
        short_name="scfg",
        versions=("v1alpha1",),
        renderers=_renderers("scrape_configs", {CLUSTER: lambda monitor: True}),
    ),
    Kind(
        name=SERVICE.name,
        group=SERVICE.group,
        plural=SERVICE.plural,
        short_name="svc",
        namespaced=True,
        source="annotations",
        verdict="event",
        renderers=_renderers("annotated_services", _BY_SERVICE),
        of_service=placement.is_annotated,
    ),
)
