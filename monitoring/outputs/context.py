"""Everything that a monitor's text depends on, apart from the monitor."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from monitoring.common.models import Json
from monitoring.common.monitor import Monitor
from monitoring.common.problems import Invalid
from monitoring.common.values import has_variable
from monitoring.credentials.references import (
    ALERTMANAGER,
    COLLECTION,
    RECEIVERS_SECRET,
    RULES_SECRET,
    ObjectName,
    SecretUse,
)
from monitoring.node.budgets import is_tenant
from monitoring.outputs.formats.base import CollectorFormat
from monitoring.outputs.job_index import pod_namespace
from monitoring.scrape.limits import ScrapeLimits
from monitoring.scrape.notes import Notes, field_of
from monitoring.scrape.series import sources_of
from monitoring.settings.options import Options
from monitoring.settings.scrape_classes import ScrapeClass

_CERTIFICATE_SECRET = re.compile(r"promstage-(ca|tls-.+)")
RESERVED = "belongs to the OperatorConfig"
OF_CLASS = ("spec", "scrapeClass")
"""The path at which a monitor's scrape class is reported. The keys below it are named by the OperatorConfig."""


@dataclass(frozen=True)
class RenderContext(ABC):
    """While the context stays equal, a monitor that has not changed is not rendered again."""

    output: str
    options: Options
    trusted: frozenset[str] = field(default=frozenset(), kw_only=True)
    """The OperatorConfig's `sources.trustedNamespaces`."""

    def is_tenant(self, namespace: str) -> bool:
        return is_tenant(namespace, self.trusted)

    @property
    def copies_secrets(self) -> bool:
        """False when the pods that read the output get the monitors' Secrets from the API server themselves."""
        return True

    @abstractmethod
    def texts(self, monitor: Monitor, entries: Iterable[Json], notes: Notes) -> Iterator[tuple[str, str]]:
        """Yields the name and the text of each entry that a renderer made. It may warn, or raise `Invalid`."""

    def check_access(self, monitor: Monitor, uses: Iterable[SecretUse]) -> None:
        """Refuses the Secrets that the operator can read but that are not this monitor's to use."""
        for use in (each for each in uses if each.ref.kind == "Secret" and each.path[:2] != OF_CLASS):
            if cause := self._why_forbidden(monitor, use.ref.secret):
                raise Invalid(use.path, f"Secret {use.ref.secret} {cause}; use your own", "SecretForbidden")

    def _why_forbidden(self, monitor: Monitor, secret: ObjectName) -> str:
        if secret.namespace != self.options.operator_namespace:
            return ""
        if secret.name in (COLLECTION, RECEIVERS_SECRET):
            return "holds every tenant's credentials"
        if _CERTIFICATE_SECRET.fullmatch(secret.name):
            return "holds a key of promstage's own pods"
        return RESERVED if secret.name in (RULES_SECRET, ALERTMANAGER) else ""


@dataclass(frozen=True)
class ScrapeContext(RenderContext):
    collector: CollectorFormat
    identity: dict[str, str]
    limits: ScrapeLimits
    scrapes_kubelet: bool
    reserved_secrets: frozenset[ObjectName]
    utf8_names: bool
    scrape_classes: tuple[ScrapeClass, ...] = ()

    @property
    def copies_secrets(self) -> bool:
        return self.collector.copies_secrets

    def texts(self, monitor: Monitor, entries: Iterable[Json], notes: Notes) -> Iterator[tuple[str, str]]:
        for index, job in enumerate(entries):
            at = field_of(job, index)
            text = self.collector.indexed_job_text(job, at, is_tenant=self.limits.is_tenant(monitor.namespace))
            notes.static_targets += sum(len(each["targets"]) for each in job.get("static_configs", ()))
            notes.pod_namespaces.add(namespace := pod_namespace(job))
            is_held = monitor.namespace and not monitor.trusted
            notes.sources.update(sources_of(job, monitor.namespace if is_held else namespace, may_leave=not is_held))
            notes.warnings += self.collector.job_warnings(job, at)
            if has_variable(text):
                raise Invalid(("spec",), "its fields join into a $(VARIABLE), which the collectors would expand")
            yield job["job_name"], text

    def _why_forbidden(self, monitor: Monitor, secret: ObjectName) -> str:
        is_reserved = monitor.namespace and secret in self.reserved_secrets
        return super()._why_forbidden(monitor, secret) or (RESERVED if is_reserved else "")
