"""The output `nodes`: its declaration, and the scrape config that it assembles."""

from contextlib import suppress
from dataclasses import dataclass, replace

from monitoring.common.problems import Invalid, Problem
from monitoring.credentials.references import COLLECTION
from monitoring.limits.fairness import Rejections
from monitoring.outputs.base import Nouns, ObjectNames, Output
from monitoring.outputs.cache import RenderCache
from monitoring.outputs.formats.base import COLLECTOR, CollectorFormat, ConfigTemplate, GlobalSettings
from monitoring.outputs.formats.registry import COLLECTORS
from monitoring.outputs.nodes.settings import NODES, ScrapeSettings, read_settings
from monitoring.outputs.quotas import within_limits
from monitoring.outputs.rendered_config import Counts, RenderedConfig
from monitoring.scrape.series import SeriesSource, sources_of_settings
from monitoring.settings.collection import budgets_of
from monitoring.settings.exports import Services
from monitoring.settings.kubelet import kubelet_warnings
from monitoring.settings.options import Options


@dataclass(frozen=True, kw_only=True)
class ScrapeConfig(RenderedConfig):
    collector: CollectorFormat
    settings: GlobalSettings

    @property
    def counts(self) -> Counts:
        counts = super().counts
        return counts._replace(jobs=counts.jobs + len(self.settings.jobs))

    @property
    def warnings(self) -> list[Problem]:
        kubelet = kubelet_warnings(self.settings.config.collection.kubelet_scraping)
        return [*self.collector.warnings(self.settings), *kubelet, *super().warnings]

    def tail_of(self, template: ConfigTemplate) -> str:
        if self.collector.copies_secrets:
            return template.tail
        return template.tail + self.collector.secrets_text(sorted(self.secret_refs()))


def assemble(cache: RenderCache, settings: ScrapeSettings, services: Services, rejected: Rejections) -> ScrapeConfig:
    collector = settings.context.collector
    resolved = replace(settings.resolved(services), monitor_jobs=cache.jobs)
    templates = collector.templates(resolved)
    if collector.has_sidecar:
        templates[0] = replace(templates[0], head=budgets_of(settings.config).comment() + templates[0].head)
    config = ScrapeConfig(
        cache,
        collector.options,
        templates,
        settings.config.features.config.compression,
        destinations=resolved.destinations,
        services=services,
        parts_format=collector.options.collector if collector.may_be_spread else "",
        collector=collector,
        settings=resolved,
    )
    return within_limits(config, rejected, settings.context.limits)


class NodesOutput(Output):
    name = NODES
    objects = ObjectNames(
        app=COLLECTOR,
        config_maps=(COLLECTOR,),
        # Watch the ConfigMaps of all collector formats, so that a change of --collector removes what the last one left.
        optional_config_maps=tuple(
            sorted({name for each in COLLECTORS.values() for name in each.optional_config_maps})
        ),
        secret=COLLECTION,
    )
    nouns = Nouns("the config of the nodes' collectors")
    condition = "Ready"
    is_main = True

    def __init__(self, options: Options, settings: bytes) -> None:
        self.settings = read_settings(options, settings)
        self.context = self.settings.context
        self.own_secrets = self.settings.secrets
        self.services = frozenset(self.settings.services.values())

    def own_sources(self) -> tuple[SeriesSource, ...]:
        with suppress(Invalid):
            return sources_of_settings(self.settings.own_jobs())
        return ()

    def assemble(self, cache: RenderCache, services: Services, rejected: Rejections) -> RenderedConfig:
        return assemble(cache, self.settings, services, rejected)
