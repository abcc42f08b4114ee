"""The chart's scrapes of Kubernetes's components and exporters, which give way to a trusted monitor for the same one.

Two scrapes of one component would double every sum over its series.
"""

from collections.abc import Container, Iterator, Mapping, Sequence
from typing import NamedTuple

from monitoring.common.problems import Problem
from monitoring.common.service import Service
from monitoring.outputs.rendered import Rendered
from monitoring.scrape.series import SeriesSource

REPLACED = "Replaced"
"""The reason of the warning that a monitor of the chart gives way."""
_EXPORTERS = ("node-exporter", "kube-state-metrics")
_OF_PODS = ("kube-scheduler", "kube-controller-manager", "kube-etcd", "kube-proxy", *_EXPORTERS)
_OTHER_NAMES = {"etcd": "kube-etcd", "kube-dns": "coredns"}
_COMPONENTS = {each: each for each in ("apiserver", "kubelet", "coredns", *_OF_PODS)} | _OTHER_NAMES
"""The component behind each usual `job` label."""
_API_SERVER = ("default", "kubernetes")
_DNS_MONITORS = ("PodMonitoring/kube-system/coredns", "PodMonitoring/kube-system/kube-dns")


class Scrape(NamedTuple):
    component: str
    path: str


class Replacements(NamedTuple):
    """The key of the replacing monitor, for each scrape that one makes and for each of the chart's that gives way."""

    scrapes: Mapping[Scrape, str]
    monitors: Mapping[str, str]


def may_be_replaced(key: str, own_namespace: str) -> bool:
    """Whether it is one of the chart's monitors for a component."""
    own = f"ServiceMonitor/{own_namespace}/promstage-apiserver"
    return key in (own, *_DNS_MONITORS, *(f"PodMonitor/{own_namespace}/promstage-{each}" for each in _OF_PODS))


def replaced_by(other: str) -> Problem:
    return Problem((), f"is not used while {other} scrapes the same component", REPLACED)


def scrapes_component(rendered: Rendered) -> bool:
    return any(each.job in _COMPONENTS for each in rendered.sources)


def replacements(
    candidates: Mapping[str, Rendered], rendered: Mapping[str, Rendered], hidden: Container[str], own_namespace: str
) -> Replacements:
    """`candidates` are those of `rendered` for which `scrapes_component` holds."""
    scrapes, of_chart = dict[Scrape, str](), list[Rendered]()
    for key, each in sorted(candidates.items()):
        monitor = rendered[each.monitor.selected_by or key].monitor
        if key in hidden:
            continue
        if may_be_replaced(key, own_namespace):
            of_chart.append(each)
        elif monitor.trusted:
            scrapes = dict.fromkeys(_whole_scrapes(each, monitor.namespace), monitor.key) | scrapes
    found = ((each, scrapes.get(_scrape(each.sources[0]))) for each in of_chart)
    return Replacements(scrapes, {each.monitor.key: other for each, other in found if other})


def _whole_scrapes(rendered: Rendered, namespace: str) -> Iterator[Scrape]:
    """A monitor that keeps only some metrics replaces nothing. `namespace` is the monitor's."""
    for source in rendered.sources:
        is_whole = all(each.action != "keep" for each in source.name_filters)
        if source.job in _COMPONENTS and is_whole and _is_the_clusters(source, rendered.monitor.services, namespace):
            yield _scrape(source)


def _is_the_clusters(source: SeriesSource, services: Sequence[Service], namespace: str) -> bool:
    """A trusted monitor may also select a tenant's Service, whose name or labels can give it any `job`.

    An exporter must have a Service, since a monitor alone does not show that the cluster runs that exporter.
    """
    if source.job == "kube-state-metrics" and not source.is_open:  # Its series would lose their objects' namespaces.
        return False
    if source.job in _EXPORTERS:
        return bool(services) and all(each.namespace in ("kube-system", namespace) for each in services)
    if not services:
        return source.namespace == "kube-system"
    return all(each.namespace == "kube-system" or (each.namespace, each.name) == _API_SERVER for each in services)


def _scrape(source: SeriesSource) -> Scrape:
    return Scrape(_COMPONENTS.get(source.job, ""), source.path)
