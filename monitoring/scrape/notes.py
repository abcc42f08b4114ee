"""What a renderer gives besides its jobs' text: warnings, the Secrets that they use, and each job's field."""

from dataclasses import dataclass, field
from typing import Any

from monitoring.common.models import Json
from monitoring.common.notes import CheckNotes
from monitoring.common.problems import Path
from monitoring.credentials.references import SecretUse
from monitoring.promql.facts import RuleFacts
from monitoring.scrape.series import SeriesSource


@dataclass
class Notes(CheckNotes):
    secrets: list[SecretUse] = field(default_factory=list)
    static_targets: int = 0
    pod_namespaces: set[str] = field(default_factory=set)
    """The namespace to whose local pods each job is held, or an empty name."""
    sources: set[SeriesSource] = field(default_factory=set)
    rules: list[RuleFacts] = field(default_factory=list)


class LocatedJob(dict[str, Any]):
    """For the kinds whose n-th job does not come from `spec.endpoints[n]`."""

    def __init__(self, fields: Json, at: Path) -> None:
        super().__init__(fields)
        self.at = at


def field_of(job: Json, index: int) -> Path:
    """`index` is the job's position among those of its monitor."""
    return job.at if isinstance(job, LocatedJob) else ("spec", "endpoints", index)
