"""The identity labels, and the checks of the OperatorConfig's `collection`."""

from monitoring.common.durations import milliseconds
from monitoring.common.problems import Invalid, quote
from monitoring.common.text import non_empty
from monitoring.common.values import check_keys, check_label_name, check_not_negative, refuse_variables
from monitoring.credentials.references import ALERTMANAGER, ObjectName
from monitoring.scrape.notes import Notes
from monitoring.settings.filters import selectors
from monitoring.settings.models import Collection, OperatorConfig
from monitoring.settings.options import Options

IDENTITY_MISSING = "IdentityMissing"


def identity_labels(options: Options, config: OperatorConfig) -> dict[str, str]:
    labels = config.collection.external_labels
    return non_empty(
        **{name: labels.get(name) or getattr(options, name) for name in ("project_id", "location", "cluster")}
    )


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
    milliseconds(limits.min_interval or "0", (*at, "minInterval"))
    check_not_negative(limits.default_samples, (*at, "defaultSamples"))
    if 0 < check_not_negative(limits.max_samples, (*at, "maxSamples")) < limits.default_samples:
        raise Invalid((*at, "defaultSamples"), f"{quote(limits.default_samples)} is above maxSamples; lower it")


def reserved_secrets(options: Options, config: OperatorConfig, notes: Notes) -> frozenset[ObjectName]:
    """The Secrets that no tenant may read: those that the OperatorConfig names, and Alertmanager's default one."""
    keys = [config.collection.credentials, config.rules.credentials, config.managed_alertmanager.config_secret]
    for manager in config.rules.alerting.alertmanagers:
        keys.append(manager.authorization.credentials if manager.authorization else None)
        if tls := manager.tls:
            keys += [tls.key_secret, *(source.secret for source in (tls.ca, tls.cert) if source)]
    names = {ALERTMANAGER, *(key.name for key in keys if key)}
    named = {ObjectName(options.public_namespace, name) for name in names}
    return frozenset(named | {use.ref.secret for use in notes.secrets})
