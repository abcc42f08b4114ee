"""The OperatorConfig's scrape classes: settings that monitors of prometheus-operator's kinds share."""

from collections.abc import Iterator, Sequence
from typing import Annotated

from monitoring.common.models import Model, at_most, optional, required
from monitoring.common.notes import CheckNotes
from monitoring.common.problems import Invalid, quote
from monitoring.common.values import refuse_variables
from monitoring.relabel.checks import checked_rules
from monitoring.relabel.spec import RelabelConfig
from monitoring.settings.rule_models import AlertmanagerAuthorization, AlertmanagerTls

_AT = ("sources", "prometheusOperator", "scrapeClasses")


class ClassRelabeling(RelabelConfig):
    action: str = optional("What the rule does; `replace` when left out.", "")
    target_label: str = optional("The label that is written or, for the equal actions, compared.", "")


class ClassTls(AlertmanagerTls):
    ca_file: str = optional("In place of `ca`: the path of the service account's `ca.crt`.", "")


class ClassAuthorization(AlertmanagerAuthorization):
    credentials_file: str = optional("In place of `credentials`: the path of the service account's `token`.", "")


_Rules = Annotated[list[ClassRelabeling], at_most(100)]


class ScrapeClass(Model):
    name: str = required("What a monitor's `scrapeClass` names.")
    default: bool = optional("Applies it to the monitors that name no class.", False)
    tls_config: ClassTls | None = optional("TLS settings. A monitor with its own gets only the keys that it lacks.")
    authorization: ClassAuthorization | None = optional("A token, for a monitor that sends no credentials of its own.")
    allow_tenants: bool = optional(
        "Gives the token and the client certificate to monitors outside the trusted namespaces too. "
        "Their authors can then read the token.",
        False,
    )
    relabelings: _Rules = optional("Rules for targets, which run before the monitor's.", list)
    metric_relabelings: _Rules = optional("Rules for samples, which run before the monitor's.", list)
    fallback_scrape_protocol: str = optional("For a monitor that sets none.", "")


def check_classes(classes: Sequence[ScrapeClass]) -> None:
    for index, each in enumerate(classes):
        at = (*_AT, index)
        if any(earlier.name == each.name for earlier in classes[:index]):
            raise Invalid((*at, "name"), f"an earlier class is also called {quote(each.name)}; rename one")
        if each.default and any(earlier.default for earlier in classes[:index]):
            raise Invalid((*at, "default"), "an earlier class is the default already; keep one")
        refuse_variables(each.model_dump(by_alias=True), at)
        checked_rules(each.relabelings, (*at, "relabelings"), CheckNotes())
        checked_rules(each.metric_relabelings, (*at, "metricRelabelings"), CheckNotes())


def secrets_of(classes: Sequence[ScrapeClass]) -> Iterator[str]:
    """The names of the Secrets with the classes' credentials."""
    for each in classes:
        keys = each.tls_config and each.tls_config.key_secret, each.authorization and each.authorization.credentials
        yield from (key.name for key in keys if key)
