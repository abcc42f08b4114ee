"""The two formats of `--collector=otel`: with the jobs in the Collector's config, or in a target allocator's."""

from dataclasses import replace
from typing import ClassVar

from monitoring.common.models import Json
from monitoring.common.problems import Invalid, Path, Problem
from monitoring.common.text import item, mapping, non_empty
from monitoring.common.values import NODE_NAME
from monitoring.credentials.references import Content, SecretUse
from monitoring.outputs.formats.base import COLLECTOR, CollectorFormat, ConfigTemplate, GlobalSettings
from monitoring.outputs.formats.otel.allocator import allocator_settings, client_settings
from monitoring.outputs.formats.otel.escaping import check_expandable, escaped
from monitoring.outputs.formats.otel.filtering import suffix_warnings
from monitoring.outputs.formats.otel.jobs import check_loadable, config_head, for_receiver, job_texts
from monitoring.outputs.formats.otel.pipeline import pipeline_text
from monitoring.outputs.formats.otel.queues import queue_warnings
from monitoring.outputs.formats.prometheus import stock_warnings, utf8_warnings
from monitoring.outputs.formats.prometheus3 import respelling_warnings, without_compression
from monitoring.settings.models import OperatorConfig

ALLOCATOR = "targetallocator"
_KEY = "collector.yaml"
_RECEIVER_INDENT = " " * 6
_ALLOCATOR_INDENT = " " * 2
_IDENTITY_LABELS = ("project_id", "location", "cluster")
_CREDENTIAL_CONTENT: dict[str | int, Content] = {
    "credentials": "token",
    "password": "password",
    "clientSecret": "password",
}


class Otel(CollectorFormat):
    optional_config_maps: ClassVar[tuple[str, ...]] = (ALLOCATOR,)
    reports_loaded = serves_targets = False

    def configured(self, config: OperatorConfig) -> CollectorFormat:
        return (OtelWithAllocator if config.features.target_allocator.enabled else Otel)(self.options)

    def export_secret(self, use: SecretUse) -> SecretUse:
        """The Collector does not start on an empty credential, and sends only the first word of a token."""
        field = use.path[-2]
        return replace(use, content=_CREDENTIAL_CONTENT.get(field, use.content))

    def job_text(self, job: Json, at: Path = ()) -> str:
        job = for_receiver(job)
        for field, text in job_texts(job, at):
            self._check_text(text, field)
        return self._yaml_entry(job)

    def job_warnings(self, job: Json, at: Path) -> list[Problem]:
        return respelling_warnings(job, at)

    def templates(self, settings: GlobalSettings) -> list[ConfigTemplate]:
        head = f"{pipeline_text(settings)}    config:\n{config_head(_RECEIVER_INDENT)}"
        return [ConfigTemplate(COLLECTOR, _KEY, head, self._kubelet_jobs_text(settings))]

    def warnings(self, settings: GlobalSettings) -> list[Problem]:
        own = suffix_warnings(settings.config.collection.filter) + queue_warnings(settings.destinations)
        return stock_warnings(settings) + utf8_warnings(settings) + own

    def _check_text(self, text: str, at: Path) -> None:
        check_loadable(text, at)
        check_expandable(text, at)

    def _yaml_entry(self, job: Json) -> str:
        return item(escaped(without_compression(job)), _RECEIVER_INDENT)

    def _kubelet_jobs_text(self, settings: GlobalSettings) -> str:
        # Every job repeats these labels. Report a bad one on the OperatorConfig, where it is set, not on each monitor.
        for name in _IDENTITY_LABELS:
            self._check_text(settings.external_labels.get(name, ""), ("collection", "externalLabels", name))
        return "".join(map(self.indexed_job_text, settings.jobs))


class OtelWithAllocator(Otel):
    may_be_spread = False

    def templates(self, settings: GlobalSettings) -> list[ConfigTemplate]:
        allocator = settings.config.features.target_allocator
        client = mapping({"target_allocator": client_settings(allocator)}, "    ")
        head = mapping(allocator_settings(allocator, self.options.operator_namespace))
        head += f"config:\n{config_head(_ALLOCATOR_INDENT)}"
        return [
            ConfigTemplate(COLLECTOR, _KEY, pipeline_text(settings) + client, holds_jobs=False),
            ConfigTemplate(ALLOCATOR, f"{ALLOCATOR}.yaml", head, self._kubelet_jobs_text(settings), reads_gzip=False),
        ]

    def _check_text(self, text: str, at: Path) -> None:
        check_loadable(text, at)
        if NODE_NAME in text:
            raise Invalid(at, f"{NODE_NAME} is not filled in while features.targetAllocator is enabled; remove it")

    def _yaml_entry(self, job: Json) -> str:
        on_all_nodes = [{"role": discovery["role"]} for discovery in job.get("kubernetes_sd_configs", ())]
        return item(job | non_empty(kubernetes_sd_configs=on_all_nodes), _ALLOCATOR_INDENT)
