"""The jobs of ClusterNodeMonitorings."""

from collections.abc import Iterator

from monitoring.common.models import Json
from monitoring.common.monitor import Monitor
from monitoring.kinds.google.models import NodeSpec
from monitoring.outputs.context import ScrapeContext
from monitoring.relabel.builders import constant
from monitoring.scrape.discovery import kubelet_access, node_labels
from monitoring.scrape.endpoint import endpoint_settings, limit_settings
from monitoring.scrape.notes import Notes
from monitoring.scrape.selectors import google_selector_rules
from monitoring.scrape.series import DEFAULT_PATH


def node_jobs(monitor: Monitor, spec: NodeSpec, context: ScrapeContext, notes: Notes) -> Iterator[Json]:
    scope = list(google_selector_rules(spec.selector, "node", notes))
    identity = [constant(name, value) for name, value in context.identity.items()]
    bounds = context.limits.of(monitor.namespace)
    limits = limit_settings(spec.limits, bounds, notes)
    for index, endpoint in enumerate(spec.endpoints):
        path = (endpoint.path or DEFAULT_PATH).removeprefix("/")
        at = ("spec", "endpoints", index)
        if not endpoint.scheme:
            notes.warn((*at, "scheme"), "is http when left out, but the kubelet's port speaks TLS; set scheme: https")
        yield {
            "job_name": f"{monitor.key}/{path}",
            **endpoint_settings(endpoint, bounds, at, notes, utf8_names=context.utf8_names),
            **limits,
            **kubelet_access(skip_verify=endpoint.tls.insecure_skip_verify),
            "relabel_configs": [*scope, *node_labels(monitor.name, path), *identity],
        }
