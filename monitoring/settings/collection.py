"""The identity labels, and the checks of the OperatorConfig's `collection`."""

from monitoring.common.durations import milliseconds
from monitoring.common.identity import IDENTITY
from monitoring.common.problems import Invalid, Path, quote
from monitoring.common.text import non_empty
from monitoring.common.values import DNS_LABEL, check_keys, check_label_name, check_not_negative, refuse_variables
from monitoring.credentials.references import ALERTMANAGER, ObjectName
from monitoring.node.budgets import Budgets
from monitoring.scrape.models import NamespaceLimits
from monitoring.scrape.notes import Notes
from monitoring.settings.filters import selectors
from monitoring.settings.models import Collection, OperatorConfig
from monitoring.settings.options import Options
from monitoring.settings.scrape_classes import secrets_of

IDENTITY_MISSING = "IdentityMissing"


def identity_labels(options: Options, config: OperatorConfig) -> dict[str, str]:
    labels = config.collection.external_labels
    return non_empty(**{name: labels.get(name) or getattr(options, name) for name in IDENTITY})


def check_identity(identity: dict[str, str], needed: tuple[str, ...]) -> None:
    refuse_variables(identity, ("collection", "externalLabels"))
    if missing := [name for name in needed if name not in identity]:
        flags = " and ".join(f"--{name.replace('_', '-')}" for name in missing)
        cause = f"has no {' and no '.join(missing)}; set that here, or pass {flags}"
        raise Invalid(("collection", "externalLabels"), cause, IDENTITY_MISSING)


def check_collection(collection: Collection) -> None:
    check_keys(collection.external_labels, ("collection", "externalLabels"))
    for name in collection.external_labels:
        check_label_name(name, ("collection", "externalLabels", name))
    selectors(collection.filter)
    if collection.kubelet_scraping:
        milliseconds(collection.kubelet_scraping.interval, ("collection", "kubeletScraping", "interval"))
    limits, at = collection.limits, ("collection", "limits")
    _check_limits(limits, at)
    if 0 < limits.max_samples < limits.default_samples:
        raise Invalid((*at, "defaultSamples"), f"{quote(limits.default_samples)} is above maxSamples; lower it")
    for name, own in limits.namespaces.items():
        if not DNS_LABEL.fullmatch(name):
            raise Invalid((*at, "namespaces"), f"{quote(name)} is not a namespace; give each name in full")
        _check_limits(own, (*at, "namespaces", name))


def _check_limits(limits: NamespaceLimits, at: Path) -> None:
    milliseconds(limits.min_interval or "0", (*at, "minInterval"))
    for name, value in limits.model_dump(by_alias=True).items():
        if isinstance(value, int):
            check_not_negative(value, (*at, name))


def budgets_of(config: OperatorConfig) -> Budgets:
    limits = config.collection.limits
    own = {name: each.max_series for name, each in limits.namespaces.items() if each.max_series}
    return Budgets(tuple(sorted(set(config.sources.trusted_namespaces))), limits.max_series, own)


def reserved_secrets(options: Options, config: OperatorConfig, notes: Notes) -> frozenset[ObjectName]:
    """The Secrets that no tenant may read: those that the OperatorConfig names, and Alertmanager's default one."""
    keys = [config.collection.credentials, config.rules.credentials, config.managed_alertmanager.config_secret]
    for manager in config.rules.alerting.alertmanagers:
        keys.append(manager.authorization.credentials if manager.authorization else None)
        if tls := manager.tls:
            keys += [tls.key_secret, *(source.secret for source in (tls.ca, tls.cert) if source)]
    names = {ALERTMANAGER, *(key.name for key in keys if key)}
    names.update(secrets_of(config.sources.prometheus_operator.scrape_classes))
    named = {ObjectName(options.public_namespace, name) for name in names}
    return frozenset(named | {use.ref.secret for use in notes.secrets})
