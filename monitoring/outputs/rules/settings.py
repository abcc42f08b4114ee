"""The flags and the OperatorConfig, as the rule evaluator needs them."""

from dataclasses import dataclass

import orjson

from monitoring.common.identity import IDENTITY
from monitoring.common.parse import parse
from monitoring.common.problems import Invalid, Problem
from monitoring.common.text import non_empty
from monitoring.common.values import check_keys, check_label_name, refuse_variables
from monitoring.credentials.references import SecretRef, SecretUse
from monitoring.outputs.rules.alertmanagers import CheckedAlertmanager, checked_alertmanager
from monitoring.outputs.rules.context import RULES, RuleContext
from monitoring.settings.collection import check_identity, identity_labels
from monitoring.settings.models import OperatorConfig
from monitoring.settings.options import CollectorName, Options


@dataclass(frozen=True)
class RuleSettings:
    """An invalid OperatorConfig has a `problem`. `credentials` is the key of Google's evaluator."""

    config: OperatorConfig
    context: RuleContext
    alertmanagers: tuple[CheckedAlertmanager, ...]
    credentials: SecretRef | None
    problem: Problem | None

    @property
    def secrets(self) -> tuple[SecretUse, ...]:
        own = [SecretUse(self.credentials, ("rules", "credentials"))] if self.credentials else []
        return (*own, *(use for each in self.alertmanagers for use in each.secrets))


def read_settings(options: Options, data: bytes) -> RuleSettings:
    config, problem, credentials = OperatorConfig(), None, None
    alertmanagers: tuple[CheckedAlertmanager, ...] = ()
    is_google, namespace = options.collector == CollectorName.GOOGLE, options.public_namespace
    try:
        config = parse(OperatorConfig, data)
        named = enumerate(config.rules.alerting.alertmanagers)
        alertmanagers = tuple(checked_alertmanager(each, index, namespace) for index, each in named)
        if is_google and (key := config.rules.credentials):
            credentials = SecretRef(namespace, key.name, key.key).checked(("rules", "credentials"))
        _check_labels(config.rules.external_labels)
        check_identity(_identity(options, config), ("project_id", "cluster") if is_google else ("cluster",))
        refuse_variables(orjson.loads(data).get("rules"), ("rules",))
    except Invalid as invalid:
        problem = invalid.problem
    labels = {name: value for name, value in config.rules.external_labels.items() if value and name not in IDENTITY}
    trusted = frozenset(config.sources.trusted_namespaces)
    context = RuleContext(RULES, options, _identity(options, config), {} if is_google else labels, trusted=trusted)
    return RuleSettings(config, context, alertmanagers, credentials, problem)


def _identity(options: Options, config: OperatorConfig) -> dict[str, str]:
    """Google's operator scopes rules by the flags even where `collection.externalLabels` differs from them."""
    identity = identity_labels(options, config)
    if options.collector == CollectorName.GOOGLE:
        identity |= non_empty(**{name: getattr(options, name) for name in IDENTITY})
    return identity | non_empty(**{name: config.rules.external_labels.get(name) for name in IDENTITY})


def _check_labels(labels: dict[str, str]) -> None:
    check_keys(labels, ("rules", "externalLabels"))
    for name in labels:
        if check_label_name(name, ("rules", "externalLabels", name)) == "__name__":
            raise Invalid(("rules", "externalLabels", name), "this would rename every result; remove it")
