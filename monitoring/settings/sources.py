"""The OperatorConfig's `sources`: which objects they take besides Google's kinds, and which namespaces they trust."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

import orjson

from monitoring.common.labels import LabelSelector
from monitoring.common.models import Model, at_most, optional
from monitoring.common.monitor import compact
from monitoring.common.parse import parse
from monitoring.common.problems import Invalid, quote
from monitoring.common.values import DNS_LABEL
from monitoring.node.budgets import EVERY_NAMESPACE
from monitoring.scrape.models import Selector
from monitoring.settings.scrape_classes import ScrapeClass

SourceName = Literal["prometheusOperator", "annotations"]


class PrometheusOperator(Model):
    enabled: bool = optional(
        "Reads ServiceMonitors, PodMonitors, Probes, ScrapeConfigs, PrometheusRules and AlertmanagerConfigs.", False
    )
    selector: Selector = optional("Reads only the objects with these labels. When empty, it reads all.", Selector)
    scrape_classes: Annotated[list[ScrapeClass], at_most(64)] = optional("Settings that monitors share.", list)


class Annotations(Model):
    enabled: bool = optional('Scrapes the pods and Services that have `prometheus.io/scrape: "true"`.', False)


class Sources(Model):
    prometheus_operator: PrometheusOperator = optional("The kinds of prometheus-operator.", PrometheusOperator)
    annotations: Annotations = optional("The `prometheus.io` annotations.", Annotations)
    trusted_namespaces: list[str] = optional(
        "Namespaces whose objects from these sources may reach beyond their own namespace. `*` trusts all.", list
    )


@dataclass(frozen=True)
class EnabledSources:
    """`selectors` has an entry for each source that is on."""

    selectors: dict[SourceName, LabelSelector] = field(default_factory=dict)
    trusted: frozenset[str] = frozenset()
    has_class_relabelings: bool = False

    def is_on(self, source: SourceName | None) -> bool:
        """None stands for Google's kinds, which are always read."""
        return source is None or source in self.selectors

    def trusts(self, namespace: str) -> bool:
        return EVERY_NAMESPACE in self.trusted or namespace in self.trusted


def read_sources(settings: bytes) -> EnabledSources:
    """`settings` is the JSON of the OperatorConfig's settings. Raises `Invalid`."""
    section = orjson.loads(settings).get("sources")
    if not section:
        return EnabledSources()
    sources = parse(Sources, compact(section), ("sources",))
    for index, name in enumerate(sources.trusted_namespaces):
        if name != EVERY_NAMESPACE and not DNS_LABEL.fullmatch(name):
            cause = f'{quote(name)} is not a namespace; give each name in full, or "*" for all'
            raise Invalid(("sources", "trustedNamespaces", index), cause)
    selectors: dict[SourceName, LabelSelector] = {}
    if sources.prometheus_operator.enabled:
        selector = section["prometheusOperator"].get("selector", {})
        selectors["prometheusOperator"] = LabelSelector.of(selector, ("sources", "prometheusOperator", "selector"))
    if sources.annotations.enabled:
        selectors["annotations"] = LabelSelector()
    has_relabelings = any(each.relabelings for each in sources.prometheus_operator.scrape_classes)
    return EnabledSources(selectors, frozenset(sources.trusted_namespaces), has_relabelings)
