"""A job together with the field of its monitor that it comes from."""

from typing import Any

from monitoring.common.models import Json
from monitoring.common.problems import Path


class LocatedJob(dict[str, Any]):
    """For the kinds whose n-th job does not come from `spec.endpoints[n]`."""

    def __init__(self, fields: Json, at: Path) -> None:
        super().__init__(fields)
        self.at = at


def field_of(job: Json, index: int) -> Path:
    """`index` is the job's position among those of its monitor."""
    return job.at if isinstance(job, LocatedJob) else ("spec", "endpoints", index)
