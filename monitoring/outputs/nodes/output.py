"""The output `nodes`: its declaration, and the scrape config that it assembles."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from monitoring.common.models import Json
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
from monitoring.outputs.replaced import Scrape
from monitoring.scrape.series import SeriesSource, sources_of_settings
from monitoring.settings.collection import budgets_of
from monitoring.settings.exports import Services
from monitoring.settings.kubelet import kubelet_warnings
from monitoring.settings.options import Options


@dataclass(frozen=True, kw_only=True)
class ScrapeConfig(RenderedConfig):
    collector: CollectorFormat
    settings: GlobalSettings

    @cached_property
    def own_jobs(self) -> list[Json]:
        """The OperatorConfig's jobs, but for those of the kubelets that a monitor replaces."""
        return [job for job in self.settings.jobs if not self._replacement_of(job)]

    @property
    def counts(self) -> Counts:
        counts = super().counts
        return counts._replace(jobs=counts.jobs + len(self.own_jobs))

    @property
    def warnings(self) -> list[Problem]:
        kubelet = kubelet_warnings(self.settings.config.collection.kubelet_scraping)
        return [*self.collector.warnings(self.settings), *kubelet, *super().warnings]

    def tail_of(self, template: ConfigTemplate) -> str:
        tail = template.tail if len(self.own_jobs) == len(self.settings.jobs) else self._tail_of_own_jobs
        return tail if self.collector.copies_secrets else tail + self.collector.secrets_text(sorted(self.secret_refs()))

    @cached_property
    def _tail_of_own_jobs(self) -> str:
        templates = self.collector.templates(replace(self.settings, jobs=self.own_jobs))
        return next(each.tail for each in templates if each.holds_jobs)

    def _replacement_of(self, job: Json) -> str:
        is_kubelets = job["job_name"].startswith("kubelet/")
        return self.replaced.scrapes.get(Scrape("kubelet", job["metrics_path"]), "") if is_kubelets else ""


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
