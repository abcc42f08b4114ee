"""Everything that a monitor's text depends on, apart from the monitor."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from monitoring.common.models import Json
from monitoring.common.monitor import Monitor
from monitoring.common.problems import Invalid
from monitoring.common.values import has_variable
from monitoring.credentials.references import ALERTMANAGER, COLLECTION, RULES_SECRET, ObjectName, SecretUse
from monitoring.outputs.formats.base import CollectorFormat
from monitoring.scrape.models import TenantLimits
from monitoring.scrape.notes import Notes, field_of
from monitoring.settings.options import Options


@dataclass(frozen=True)
class RenderContext(ABC):
    """While the context stays equal, a monitor that has not changed is not rendered again."""

    output: str
    options: Options

    @property
    def copies_secrets(self) -> bool:
        """False when the pods that read the output get the monitors' Secrets from the API server themselves."""
        return True

    @abstractmethod
    def texts(self, entries: Iterable[Json], notes: Notes) -> Iterator[tuple[str, str]]:
        """Yields the name and the text of each entry that a renderer made. It may warn, or raise `Invalid`."""


@dataclass(frozen=True)
class ScrapeContext(RenderContext):
    collector: CollectorFormat
    identity: dict[str, str]
    limits: TenantLimits
    scrapes_kubelet: bool
    reserved_secrets: frozenset[ObjectName]
    utf8_names: bool

    @property
    def copies_secrets(self) -> bool:
        return self.collector.copies_secrets

    def texts(self, entries: Iterable[Json], notes: Notes) -> Iterator[tuple[str, str]]:
        for index, job in enumerate(entries):
            at = field_of(job, index)
            text = self.collector.indexed_job_text(job, at)
            notes.warnings += self.collector.job_warnings(job, at)
            if has_variable(text):
                raise Invalid(("spec",), "its fields join into a $(VARIABLE), which the collectors would expand")
            yield job["job_name"], text

    def check_access(self, monitor: Monitor, uses: Iterable[SecretUse]) -> None:
        """Refuses the Secrets that the operator can read but that are not this monitor's to use."""
        for use in (each for each in uses if each.ref.kind == "Secret"):
            secret = use.ref.secret
            if secret == ObjectName(self.options.operator_namespace, COLLECTION):
                cause = f"Secret {secret} holds every tenant's credentials; use your own"
                raise Invalid(use.path, cause, "SecretForbidden")
            is_ours = secret.namespace == self.options.operator_namespace
            is_copy = is_ours and secret.name in (RULES_SECRET, ALERTMANAGER)
            if is_copy or (monitor.namespace and secret in self.reserved_secrets):
                cause = f"Secret {secret} belongs to the OperatorConfig; use your own"
                raise Invalid(use.path, cause, "SecretForbidden")
