"""What a collector format provides. The stages use a format only through this class."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from monitoring.common.models import Json
from monitoring.common.problems import Path, Problem
from monitoring.common.text import item
from monitoring.credentials.references import SecretRef, SecretUse
from monitoring.outputs.job_index import comments_for_sidecar
from monitoring.settings.exports import Destination
from monitoring.settings.models import OperatorConfig
from monitoring.settings.options import Options

COLLECTOR = "collector"
"""The name of the DaemonSet, and of the ConfigMap that it mounts."""


@dataclass(frozen=True)
class ConfigTemplate:
    """One key of a ConfigMap. With `holds_jobs`, the monitors' entries go between `head` and `tail`."""

    config_map: str
    key: str
    head: str
    tail: str = ""
    holds_jobs: bool = True
    reads_gzip: bool = True


@dataclass(frozen=True)
class GlobalSettings:
    """The parts of a config that do not come from monitors, and the number of the monitors' jobs."""

    config: OperatorConfig
    external_labels: dict[str, str]
    destinations: list[Destination]
    jobs: list[Json]
    monitor_jobs: int = 0


@dataclass(frozen=True)
class CollectorFormat(ABC):
    """The config format of one kind of collector. Equal instances must write equal text, which is cached."""

    options: Options

    required_labels: ClassVar[tuple[str, ...]] = ("cluster",)
    optional_config_maps: ClassVar[tuple[str, ...]] = ()
    copies_secrets: ClassVar[bool] = True
    has_sidecar: ClassVar[bool] = True
    may_be_spread: ClassVar[bool] = True
    """Whether the jobs pass through a sidecar, which can join parts."""
    reports_loaded: ClassVar[bool] = True
    serves_targets: ClassVar[bool] = True

    def configured(self, config: OperatorConfig) -> "CollectorFormat":
        """Return the variant of this format that `config` selects, if a setting changes the text of jobs."""
        return self

    def own_secrets(self, config: OperatorConfig) -> list[SecretUse]:
        """Keys that this format needs copied, apart from those of the exports."""
        return []

    def export_secret(self, use: SecretUse) -> SecretUse:
        """A key that an export reads, with any stricter demand that this collector has on its content."""
        return use

    def secret_field(self, name: str, ref: SecretRef) -> Json:
        return {f"{name}_file": ref.file}

    def job_text(self, job: Json, at: Path = ()) -> str:
        """Raises `Invalid` for a job that this collector cannot run. `at` is the endpoint that it comes from."""
        return item(job)

    def job_warnings(self, job: Json, at: Path) -> list[Problem]:
        """The settings of a job that this collector accepts, but that may not do what their author expects."""
        return []

    def indexed_job_text(self, job: Json, at: Path = (), *, is_tenant: bool = False) -> str:
        """The job's text, after the comments that tell a sidecar which nodes need it, and whose it is."""
        text = self.job_text(job, at)
        return comments_for_sidecar(job, is_tenant=is_tenant) + text if self.has_sidecar else text

    def secrets_text(self, refs: Sequence[SecretRef]) -> str:
        """The last section of the config, for a collector that reads the monitors' Secrets itself."""
        return ""

    @abstractmethod
    def templates(self, settings: GlobalSettings) -> list[ConfigTemplate]:
        """One template for each ConfigMap, the collectors' first. Raises `Invalid` for an unsupported setting."""

    def warnings(self, settings: GlobalSettings) -> list[Problem]:
        return []
