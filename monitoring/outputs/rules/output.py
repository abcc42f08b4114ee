"""The declaration of the output `rules`."""

from dataclasses import replace

from monitoring.common.problems import Invalid
from monitoring.credentials.gather import Secrets
from monitoring.credentials.references import RULES_SECRET
from monitoring.limits.fairness import Rejections
from monitoring.outputs.base import Nouns, ObjectNames, Output
from monitoring.outputs.cache import RenderCache
from monitoring.outputs.formats.base import ConfigTemplate
from monitoring.outputs.quotas import over_size_limit
from monitoring.outputs.rendered_config import RenderedConfig
from monitoring.outputs.rules import google, thanos
from monitoring.outputs.rules.config import RuleConfig, over_rule_quota, store
from monitoring.outputs.rules.context import RULES
from monitoring.outputs.rules.documents import PARTS_FORMAT, file_name
from monitoring.outputs.rules.evaluator_config import CONFIG_KEY
from monitoring.outputs.rules.files import RULES_GENERATED, joined
from monitoring.outputs.rules.managed_alertmanager import alertmanager_secrets
from monitoring.outputs.rules.settings import read_settings
from monitoring.outputs.stored_config import StoredConfig
from monitoring.scrape.notes import Notes
from monitoring.settings.exports import Services
from monitoring.settings.options import Options

EVALUATOR = "rule-evaluator"


class RulesOutput(Output):
    name = RULES
    objects = ObjectNames(app=EVALUATOR, config_maps=(RULES_GENERATED, EVALUATOR), secret=RULES_SECRET, takes_over=True)
    nouns = Nouns("the evaluator's rules", "rule object", "rule")
    condition = "RulesReady"

    def __init__(self, options: Options, settings: bytes) -> None:
        self.settings = read_settings(options, settings)
        self._evaluator = google if self.settings.context.is_google else thanos
        self.context = self.settings.context
        self.own_secrets = self.settings.secrets
        self.services = self._evaluator.services(self.settings)
        self.generated_secrets = alertmanager_secrets(self.settings)

    def assemble(self, cache: RenderCache, services: Services, rejected: Rejections) -> RenderedConfig:
        if problem := self.settings.problem:
            raise Invalid(problem.path, problem.cause, problem.reason)
        notes = Notes()
        text = self._evaluator.config_text(self.settings, services, notes)
        config = RuleConfig(
            cache,
            self.context.options,
            [ConfigTemplate(EVALUATOR, CONFIG_KEY, text, holds_jobs=False, reads_gzip=False)],
            self.settings.config.features.config.compression,
            parts_format="" if self.settings.context.is_google else PARTS_FORMAT,
            setting_warnings=tuple(notes.warnings),
        )
        config = config.without(over_rule_quota(config))
        return config.without(over_size_limit(config, "the unpacked rules are full at {}"))

    def store(self, config: RenderedConfig) -> StoredConfig:
        """The file of a rejected object is inherited, so that a takeover silences no alert.

        So is the evaluator's config while `rules` is empty. Google's operator fills that field, so an empty one means
        that the OperatorConfig was replaced, and that only the old config knows where alerts go.
        """
        stored = store(config)
        if not self.settings.context.is_google:
            return stored
        keys = {file_name(key) for key in config.cache.rendered if stored.config.rejection(key)}
        if not self.settings.config.rules.model_dump(exclude_defaults=True):
            keys.add(CONFIG_KEY)
        return replace(stored, inherited_keys=frozenset(keys))

    def printed(self, stored: StoredConfig, secrets: Secrets) -> bytes:
        return joined(sorted(stored.config.accepted(), key=lambda each: each.monitor.key))
