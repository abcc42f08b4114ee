"""What one pass of one output has to report."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

from cluster.observed import ConfigSpec, Verdict
from monitoring.limits.fairness import Rejections
from monitoring.outputs.base import Nouns, Output
from monitoring.outputs.rendered_config import Counts, RenderedConfig
from monitoring.outputs.stored_config import Sizes, StoredConfig
from monitoring.settings.exports import shown_url
from pipeline.report import Report, made_by
from status.wording import counted

MAX_LISTED_OBJECTS = 50


class ExportAddress(NamedTuple):
    name: str
    url: str


@dataclass(frozen=True)
class Published:
    """What the stage `apply` makes. The figures are taken at once, since `config` changes with the next render."""

    config: RenderedConfig
    counts: Counts
    hash: str
    sizes: Sizes
    exports: tuple[ExportAddress, ...]

    @classmethod
    def of(cls, stored: StoredConfig, refused: Rejections | None = None) -> Self:
        """`refused` has the objects that the pods leave out, which count as rejected."""
        config, config_hash = (
            stored.config.without(refused or {}),
            stored.hash if stored.parts else stored.jobs_config_map.hash,
        )
        exports = tuple(ExportAddress(to.name[:253], shown_url(to.url)[:1024]) for to in stored.config.destinations)
        return cls(config, config.counts, config_hash, stored.sizes, exports)

    def summary(self, nouns: Nouns) -> str:
        accepted, rejected, jobs = self.counts
        summary = f"published {counted(jobs, nouns.entry)} for {counted(accepted, nouns.object)}"
        return f"{summary}, {rejected} rejected" if rejected else summary


@dataclass(frozen=True)
class Record:
    """`rejected_objects` has the verdicts that can go on no object's own status, by the object's key.

    `services_left_out` has the key of a Service with each verdict.
    """

    output: Output
    config: ConfigSpec | None
    report: Report
    rejected_objects: Mapping[str, Verdict]
    next_retry_time: str
    services_left_out: Collection[tuple[str, Verdict]] = ()

    @property
    def published(self) -> Published | None:
        """None unless this pass published the output."""
        return made_by(self.report.steps, Published)
