"""The files of one output, assembled from the monitors' cached text."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import NamedTuple, Self, TypeVar

from monitoring.common.containers import grouped
from monitoring.common.digest import PAGE_BREAK, hash_of_pages
from monitoring.common.monitor import Monitor
from monitoring.common.problems import Problem
from monitoring.credentials.gather import Credentials
from monitoring.credentials.references import SecretRef
from monitoring.limits.fairness import Rejections
from monitoring.limits.sizes import WARN_AT, nearly_full
from monitoring.outputs.cache import RenderCache
from monitoring.outputs.formats.base import ConfigTemplate
from monitoring.outputs.pages import Page
from monitoring.outputs.parts import NamespacePart, own_text, part_of
from monitoring.outputs.rendered import Rendered
from monitoring.outputs.replaced import Replacements, replaced_by, replacements
from monitoring.settings.exports import Destination, Services
from monitoring.settings.options import Options

T = TypeVar("T")
SPREAD_FROM = 256 * 2**10
"""A config is spread over parts from this much text, or this much of its monitors' keys."""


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
    `parts_format` is empty if it cannot be spread. `key_values` has the copied keys of a config that `is_spread`.
    """

    cache: RenderCache
    options: Options
    templates: list[ConfigTemplate]
    compression: str = ""
    left_out: Rejections = field(default_factory=dict)
    destinations: Sequence[Destination] = ()
    services: Services = field(default_factory=dict)
    parts_format: str = ""
    is_spread: bool = False
    key_values: Mapping[str, bytes] = field(default_factory=dict, repr=False)

    text_in_part = staticmethod(own_text)

    @cached_property
    def files(self) -> list[RenderedFile]:
        return [RenderedFile(template, self._pages(template)) for template in self.templates]

    @property
    def jobs_file(self) -> RenderedFile:
        return next(file for file in self.files if file.template.holds_jobs)

    @property
    def size(self) -> int:
        """The size of its whole text."""
        settings = next(file for file in self.settings_files() if file.template.holds_jobs)
        return settings.size + self.cache.pages.size - sum(len(self.cache.rendered[key].text) for key in self.hidden)

    @cached_property
    def parts(self) -> dict[str, NamespacePart]:
        return {name: part for name in self.cache.namespaces if (part := self.part(name)).pages}

    def part(self, namespace: str) -> NamespacePart:
        """It stays the same object until the namespace changes."""
        return self.of_namespace(namespace, part_of, self.text_in_part, self.cache.keys_of)

    def settings_files(self) -> list[RenderedFile]:
        """Its files without the monitors' entries."""
        return [RenderedFile(template, self._pages(template, with_jobs=False)) for template in self.templates]

    def spread_if_large(self, credentials: Credentials) -> Self:
        if self.parts_format and max(self.size, credentials.monitors_size) >= SPREAD_FROM:
            return replace(self, is_spread=True, key_values=credentials.values)
        return self

    @cached_property
    def hidden(self) -> set[str]:
        """The keys whose text it lacks."""
        return self._refused | self.replaced.monitors.keys()

    @cached_property
    def replaced(self) -> Replacements:
        cache = self.cache
        return replacements(cache.of_components, cache.rendered, self._refused, self.options.operator_namespace)

    @cached_property
    def _refused(self) -> set[str]:
        """The keys of `left_out`, and those of the Services that its monitors select."""
        return {*self.left_out, *(each.monitor.key for key in self.left_out for each in self.cache.services.of(key))}

    @property
    def counts(self) -> Counts:
        cache = self.cache
        rejected = cache.invalid + sum(not cache.rendered[key].monitor.selected_by for key in self.left_out)
        jobs = cache.jobs - sum(len(cache.rendered[key].jobs) for key in self.hidden)
        return Counts(cache.monitors - rejected, rejected, jobs)

    @cached_property
    def services_left_out(self) -> dict[str, list[Rendered]]:
        """The Services that each accepted monitor selects and does not scrape, by the monitor's key."""
        invalid = (each for noted in self.cache.noted.values() for each in noted.values() if each.rejection)
        services = (*invalid, *(self.cache.rendered[key] for key in self.left_out))
        by_monitor = grouped(services, lambda each: each.monitor.selected_by)
        return {key: each for key, each in by_monitor.items() if key and key not in self.left_out}

    @property
    def warnings(self) -> list[Problem]:
        limit = self.options.max_namespace_jobs
        crowded = sorted(name for name, jobs in self.cache.namespace_jobs.items() if jobs >= limit * WARN_AT)
        return [
            *nearly_full("the unpacked config", self.size, self.options.max_config_bytes),
            *(
                Problem((), f"{name or 'the cluster scope'} is near or at its limit of {limit} jobs")
                for name in crowded
            ),
        ]

    def rejection(self, key: str) -> Problem | None:
        return self.cache.rendered[key].rejection or self.left_out.get(key)

    def warnings_of(self, key: str) -> tuple[Problem, ...]:
        """A monitor's own warnings, and those about its Services."""
        noted = sorted(self.cache.noted.get(key, {}).items())
        warnings = [*self.cache.rendered[key].warnings, *(each for _, service in noted for each in service.warnings)]
        left_out, unnamed = self.services_left_out.get(key, []), self.cache.services.unnamed(key)
        if left_out:
            first, more = min(left_out, key=lambda each: each.monitor.key).monitor, len(left_out) - 1 + unnamed
            which = f"{first.services[0]} and {more} more are" if more else f"{first.services[0]} is"
            warnings.insert(0, Problem((), f"{which} left out: {self._why_left_out(first.key)}"))
        elif unnamed:
            warnings.insert(0, Problem((), f"{unnamed} Services are left out, as their namespace is past its limits"))
        if other := self.replaced.monitors.get(key):
            warnings.insert(0, replaced_by(other))
        return tuple(dict.fromkeys(warnings))

    def message_for_service(self, service: Monitor) -> str:
        """Empty unless an accepted monitor selects the Service and does not scrape it."""
        cause = self._why_left_out(service.key)
        return cause and f"{service.selected_by} does not scrape it: {cause}"

    def _why_left_out(self, key: str) -> str:
        selector, problem = self.cache.rendered[key].monitor.selected_by, self.rejection(key)
        return problem.cause if selector and problem and selector not in self.left_out else ""

    def jobs_of(self, key: str) -> tuple[str, ...]:
        """The sorted names of a monitor's entries, with those of the Services that are not left out."""
        services = (each for each in self.cache.services.of(key) if each.monitor.key not in self.left_out)
        own = () if key in self.replaced.monitors else self.cache.rendered[key].jobs
        return tuple(sorted([*own, *(name for each in services for name in each.jobs)]))

    def of_namespace(self, name: str, compute: Callable[..., T], *arguments: Hashable) -> T:
        """What `compute` gives for a namespace's accepted objects, oldest first. It is cached while they stay."""
        return self.cache.namespaces[name].result(compute, self._hidden_by_namespace.get(name, ()), *arguments)

    @cached_property
    def _hidden_by_namespace(self) -> dict[str, list[str]]:
        return grouped(self.hidden, lambda key: self.cache.rendered[key].monitor.namespace)

    def accepted(self) -> Iterator[Rendered]:
        """This walks every monitor, so use it only when a limit is passed."""
        return (each for key, each in self.cache.rendered.items() if each.text and key not in self.hidden)

    def secret_refs(self) -> set[SecretRef]:
        users = (each for key, each in self.cache.with_secrets.items() if key not in self.left_out)
        return {use.ref for each in users for use in each.secrets}

    def without(self, rejections: Rejections) -> Self:
        return replace(self, left_out=self.left_out | rejections) if rejections else self

    def tail_of(self, template: ConfigTemplate) -> str:
        return template.tail

    def _pages(self, template: ConfigTemplate, *, with_jobs: bool = True) -> list[Page]:
        if not template.holds_jobs:
            return [_page(template.head + template.tail)]
        tail = self.tail_of(template)
        ending = [_page(PAGE_BREAK.decode() + tail)] if tail else []
        return [_page(template.head), *(self.cache.pages.without(self.hidden) if with_jobs else ()), *ending]


@lru_cache(maxsize=16)
def _page(text: str) -> Page:
    return Page(text.encode())
