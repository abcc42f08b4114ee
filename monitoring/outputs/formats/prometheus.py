"""Stock Prometheus in agent mode, with remote write."""

from monitoring.common.models import Json
from monitoring.common.problems import Invalid, Path, Problem
from monitoring.common.text import item, mapping, non_empty
from monitoring.common.values import NODE_NAME
from monitoring.outputs.formats import prometheus3
from monitoring.outputs.formats.base import COLLECTOR, CollectorFormat, ConfigTemplate, GlobalSettings
from monitoring.settings.filters import filter_warnings, write_rules

# For its web page, Prometheus remembers every target that each job drops. Above this many jobs that costs too much
# memory, so it is told to remember one dropped target for each job.
_MAX_JOBS_WITH_DROPPED_TARGETS = 200


class Prometheus(CollectorFormat):
    @property
    def _is_version_3(self) -> bool:
        return self.options.prometheus_version >= 3

    def job_text(self, job: Json, at: Path = ()) -> str:
        return item(
            prometheus3.with_fallback_protocol(prometheus3.without_compression(job)) if self._is_version_3 else job
        )

    def job_warnings(self, job: Json, at: Path) -> list[Problem]:
        return prometheus3.respelling_warnings(job, at) if self._is_version_3 else []

    def templates(self, settings: GlobalSettings) -> list[ConfigTemplate]:
        labels = settings.external_labels
        if self._is_version_3:  # Version 3 expands environment variables in external labels.
            labels = {name: _without_expansion(value) for name, value in labels.items()}
        has_many_jobs = settings.monitor_jobs > _MAX_JOBS_WITH_DROPPED_TARGETS
        global_settings = non_empty(external_labels=labels, keep_dropped_targets=int(has_many_jobs))
        if self._is_version_3 and not settings.config.collection.utf8_names:
            global_settings |= prometheus3.LEGACY_NAMES
        jobs = "".join(map(self.indexed_job_text, settings.jobs))
        exports = remote_write(settings, retry_on_429=True, send_native_histograms=self._is_version_3)
        return [prometheus_template(global_settings, exports, "", jobs)]

    def warnings(self, settings: GlobalSettings) -> list[Problem]:
        if self._is_version_3:
            return stock_warnings(settings) + prometheus3.filter_respelling_warnings(settings.config.collection.filter)
        return stock_warnings(settings) + utf8_warnings(settings)


def stock_warnings(settings: GlobalSettings) -> list[Problem]:
    collection = settings.config.collection
    warnings = filter_warnings(collection.filter)
    if not settings.destinations:
        cause = "there is none, so the samples go nowhere; add one with a url or a serviceRef"
        warnings.append(Problem(("exports",), cause))
    for field, value in (("credentials", collection.credentials), ("compression", collection.compression)):
        if value:
            warnings.append(Problem(("collection", field), "has an effect with --collector=google alone"))
    return warnings


def utf8_warnings(settings: GlobalSettings) -> list[Problem]:
    """The warnings for a collector that does not support `collection.utf8Names`."""
    cause = "has an effect only with --collector=prometheus and --prometheus-version=3; remove it"
    return [Problem(("collection", "utf8Names"), cause)] if settings.config.collection.utf8_names else []


def prometheus_template(global_settings: Json, remote: str, extra: str, own_jobs: str) -> ConfigTemplate:
    head = f"global:\n{mapping(global_settings, '  ')}{remote}{extra}scrape_configs:\n"
    return ConfigTemplate(COLLECTOR, "config.yaml", head, tail=own_jobs)


def remote_write(settings: GlobalSettings, *, retry_on_429: bool = False, send_native_histograms: bool = False) -> str:
    if settings.config.features.target_allocator.enabled:
        raise Invalid(("features", "targetAllocator", "enabled"), "needs --collector=otel; switch it off")
    rules = write_rules(settings.config.collection.filter)
    entries: list[str] = []
    for to in settings.destinations:
        if to.protocol != "remote-write":
            raise Invalid(("exports", to.index, "protocol"), f"{to.protocol} needs --collector=otel; use remote-write")
        fields = non_empty(url=to.url, name=to.name, headers=to.headers, **to.http, write_relabel_configs=rules)
        queue = non_empty(retry_on_http_429=retry_on_429) | to.queue
        fields |= non_empty(send_native_histograms=send_native_histograms, queue_config=queue)
        entries.append(item({**fields, "follow_redirects": False}))
    return "remote_write:\n" + "".join(entries) if entries else ""


def _without_expansion(value: str) -> str:
    return NODE_NAME.join(part.replace("$", "$$") for part in value.split(NODE_NAME))
