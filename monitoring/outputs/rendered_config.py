"""The files of one output, assembled from the monitors' cached text."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import NamedTuple, Self

from monitoring.common.digest import PAGE_BREAK, hash_of_pages
from monitoring.common.problems import Problem
from monitoring.credentials.references import SecretRef
from monitoring.limits.fairness import Rejections
from monitoring.limits.sizes import WARN_AT, nearly_full
from monitoring.outputs.cache import RenderCache
from monitoring.outputs.formats.base import ConfigTemplate
from monitoring.outputs.pages import Page
from monitoring.outputs.rendered import Rendered
from monitoring.settings.exports import Destination, Services
from monitoring.settings.options import Options


@dataclass(frozen=True)
class RenderedFile:
    template: ConfigTemplate
    pages: list[Page]

    @cached_property
    def hash(self) -> str:
        return hash_of_pages(page.digest for page in self.pages)

    @cached_property
    def size(self) -> int:
        return sum(page.size for page in self.pages)

    def text(self) -> bytes:
        return b"".join(part for page in self.pages for part in page.parts)


class Counts(NamedTuple):
    accepted: int
    rejected: int
    jobs: int


@dataclass(frozen=True)
class RenderedConfig:
    """It refers to the cache, and so is valid only until the cache renders again.

    `left_out` has the valid monitors that lack a Secret or are over a limit. `compression` is the OperatorConfig's.
    `services` are those that the exports in `destinations` were rendered with.
    """

    cache: RenderCache
    options: Options
    templates: list[ConfigTemplate]
    compression: str = ""
    left_out: Rejections = field(default_factory=dict)
    destinations: Sequence[Destination] = ()
    services: Services = field(default_factory=dict)

    @cached_property
    def files(self) -> list[RenderedFile]:
        return [RenderedFile(template, self._pages(template)) for template in self.templates]

    @property
    def jobs_file(self) -> RenderedFile:
        return next(file for file in self.files if file.template.holds_jobs)

    @property
    def counts(self) -> Counts:
        rendered, rejected = self.cache.rendered, self.cache.invalid + len(self.left_out)
        jobs = self.cache.namespace_jobs.total() - sum(len(rendered[key].jobs) for key in self.left_out)
        return Counts(len(rendered) - rejected, rejected, jobs)

    @property
    def warnings(self) -> list[Problem]:
        limit = self.options.max_namespace_jobs
        crowded = sorted(name for name, jobs in self.cache.namespace_jobs.items() if jobs >= limit * WARN_AT)
        return [
            *nearly_full("the unpacked config", self.jobs_file.size, self.options.max_config_bytes),
            *(
                Problem((), f"{name or 'the cluster scope'} is near or at its limit of {limit} jobs")
                for name in crowded
            ),
        ]

    def rejection(self, key: str) -> Problem | None:
        return self.cache.rendered[key].rejection or self.left_out.get(key)

    def accepted(self) -> Iterator[Rendered]:
        """This walks every monitor, so use it only when a limit is passed."""
        return (each for key, each in self.cache.rendered.items() if each.text and key not in self.left_out)

    def secret_refs(self) -> set[SecretRef]:
        users = (each for key, each in self.cache.with_secrets.items() if key not in self.left_out)
        return {use.ref for each in users for use in each.secrets}

    def without(self, rejections: Rejections) -> Self:
        return replace(self, left_out=self.left_out | rejections) if rejections else self

    def tail_of(self, template: ConfigTemplate) -> str:
        return template.tail

    def _pages(self, template: ConfigTemplate) -> list[Page]:
        if not template.holds_jobs:
            return [_page(template.head + template.tail)]
        tail = self.tail_of(template)
        ending = [_page(PAGE_BREAK.decode() + tail)] if tail else []
        return [_page(template.head), *self.cache.pages.without(self.left_out), *ending]


@lru_cache(maxsize=16)
def _page(text: str) -> Page:
    return Page(text.encode())
