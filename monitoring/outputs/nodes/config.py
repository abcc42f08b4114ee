"""The scrape config of a collector."""

from dataclasses import dataclass, replace

from monitoring.common.problems import Problem
from monitoring.limits.fairness import Rejections
from monitoring.outputs.cache import RenderCache
from monitoring.outputs.formats.base import CollectorFormat, GlobalSettings
from monitoring.outputs.nodes.settings import ScrapeSettings
from monitoring.outputs.quotas import within_limits
from monitoring.outputs.rendered_config import Counts, RenderedConfig
from monitoring.outputs.template import ConfigTemplate
from monitoring.settings.exports import Services
from monitoring.settings.kubelet import kubelet_warnings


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
    resolved = replace(settings.resolved(services), monitor_jobs=cache.namespace_jobs.total())
    config = ScrapeConfig(
        cache,
        collector.options,
        collector.templates(resolved),
        settings.config.features.config.compression,
        destinations=resolved.destinations,
        services=services,
        collector=collector,
        settings=resolved,
    )
    return within_limits(config, rejected)
