"""The declaration of the output `alertmanager`.

The administrator's config holds credentials, so it goes into a Secret. The ConfigMap has the AlertmanagerConfigs, and a
second Secret the keys that those name. The sidecar of each pod merges the three.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial

from monitoring.common.models import Json
from monitoring.common.monitor import Monitor
from monitoring.common.parse import parse
from monitoring.common.problems import Invalid, Problem, quote
from monitoring.common.text import inline
from monitoring.credentials.gather import Secrets
from monitoring.credentials.references import ALERTMANAGER, RECEIVERS_SECRET, ObjectName
from monitoring.limits.fairness import Rejections
from monitoring.outputs.alertmanager.entries import LINE_START, read_entries
from monitoring.outputs.alertmanager.keys import DISCARD_ALL, READS_OBJECTS, ROUTES_KEY
from monitoring.outputs.alertmanager.quotas import over_quota
from monitoring.outputs.alertmanager.source import config_ref, read_config, read_config_and_files
from monitoring.outputs.base import GeneratedSecret, Nouns, ObjectNames, Output
from monitoring.outputs.cache import RenderCache
from monitoring.outputs.context import RESERVED, RenderContext
from monitoring.outputs.formats.base import ConfigTemplate
from monitoring.outputs.nodes.settings import read_settings
from monitoring.outputs.rendered_config import RenderedConfig
from monitoring.outputs.stored_config import StoredConfig
from monitoring.scrape.notes import Notes
from monitoring.settings.exports import Services
from monitoring.settings.models import OperatorConfig
from monitoring.settings.options import Options

ALERTMANAGER_WORKLOAD = "promstage-alertmanager"


@dataclass(frozen=True)
class RouteContext(RenderContext):
    reserved_secrets: frozenset[ObjectName]

    def _why_forbidden(self, monitor: Monitor, secret: ObjectName) -> str:
        return RESERVED if secret in self.reserved_secrets else super()._why_forbidden(monitor, secret)

    def texts(self, monitor: Monitor, entries: Iterable[Json], notes: Notes) -> Iterator[tuple[str, str]]:
        return ((each["key"], f"{LINE_START}{inline(each)}\n") for each in entries)


class AlertmanagerOutput(Output):
    name = ALERTMANAGER
    objects = ObjectNames(
        app=ALERTMANAGER_WORKLOAD, config_maps=(ALERTMANAGER_WORKLOAD,), secret=RECEIVERS_SECRET, needs_chart=True
    )
    nouns = Nouns("Alertmanager's config", "object", "route")
    condition = "AlertsDelivered"
    reports_success = False

    def __init__(self, options: Options, settings: bytes) -> None:
        config = OperatorConfig()
        self._problem: Problem | None = None
        try:
            config = parse(OperatorConfig, settings)
        except Invalid as invalid:
            self._problem = invalid.problem
        self._reads_objects = config.sources.prometheus_operator.enabled
        self.source = config_ref(config.managed_alertmanager, options.public_namespace)
        scrapes = read_settings(options, settings).context
        self.context = RouteContext(self.name, options, scrapes.reserved_secrets, trusted=scrapes.trusted)
        content = partial(read_config_and_files, self.source)
        self.generated_secrets = (GeneratedSecret(ALERTMANAGER, self.source.source, content, {}, is_checked=True),)

    def assemble(self, cache: RenderCache, services: Services, rejected: Rejections) -> RenderedConfig:
        if problem := self._problem:
            raise Invalid(problem.path, problem.cause, problem.reason)
        head = f"# Alertmanager's config is the key {quote(self.source.key)} of {self.source.source}.\n"
        template = ConfigTemplate(
            ALERTMANAGER_WORKLOAD, ROUTES_KEY, READS_OBJECTS * self._reads_objects + head, reads_gzip=False
        )
        config = RenderedConfig(cache, self.context.options, [template])
        config = config.without({key: why for key, why in rejected.items() if key in cache.with_secrets})
        return config.without(over_quota(config))

    def printed(self, stored: StoredConfig, secrets: Secrets) -> bytes:
        from monitoring.outputs.alertmanager.printed import printed_config  # The operator does not load PyYAML.

        config = read_config(self.source, secrets)
        absence = f"# The files have no {self.source.source}, so this lacks the administrator's config.\n"
        entries = read_entries(stored.files[0].file.text()) if self._reads_objects else None
        text = printed_config(config or DISCARD_ALL, entries)
        return text if config else absence.encode() + text
