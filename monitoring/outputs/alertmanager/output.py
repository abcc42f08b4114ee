"""The declaration of the output `alertmanager`.

The config holds credentials, so it goes into a Secret, and the ConfigMap only says where it comes from. The chart
creates that ConfigMap with Alertmanager, which puts the output in use.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial

from monitoring.common.models import Json
from monitoring.common.parse import parse
from monitoring.common.problems import Invalid, Problem, quote
from monitoring.common.text import item
from monitoring.credentials.references import ALERTMANAGER, RULES_SECRET
from monitoring.limits.fairness import Rejections
from monitoring.outputs.alertmanager.source import config_ref, read_config_and_files
from monitoring.outputs.base import GeneratedSecret, Nouns, ObjectNames, Output
from monitoring.outputs.cache import RenderCache
from monitoring.outputs.context import RenderContext
from monitoring.outputs.formats.base import ConfigTemplate
from monitoring.outputs.rendered_config import RenderedConfig
from monitoring.scrape.notes import Notes
from monitoring.settings.exports import Services
from monitoring.settings.models import OperatorConfig
from monitoring.settings.options import Options

ALERTMANAGER_WORKLOAD = "promstage-alertmanager"


@dataclass(frozen=True)
class RouteContext(RenderContext):
    def texts(self, entries: Iterable[Json], notes: Notes) -> Iterator[tuple[str, str]]:
        return ((route["receiver"], item(route)) for route in entries)


class AlertmanagerOutput(Output):
    name = ALERTMANAGER
    objects = ObjectNames(app=ALERTMANAGER_WORKLOAD, config_maps=(ALERTMANAGER_WORKLOAD,), secret=RULES_SECRET)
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
        self.context = RouteContext(self.name, options)
        self.source = config_ref(config.managed_alertmanager, options.public_namespace)
        content = partial(read_config_and_files, self.source)
        self.generated_secrets = (GeneratedSecret(ALERTMANAGER, self.source.source, content, {}, is_checked=True),)

    def assemble(self, cache: RenderCache, services: Services, rejected: Rejections) -> RenderedConfig:
        if problem := self._problem:
            raise Invalid(problem.path, problem.cause, problem.reason)
        head = f"# Alertmanager's config is the key {quote(self.source.key)} of {self.source.source}.\n"
        template = ConfigTemplate(ALERTMANAGER_WORKLOAD, "routes.yaml", head, reads_gzip=False)
        return RenderedConfig(cache, self.context.options, [template])
