"""A rendered config as its ConfigMaps store it: gzipped or not, and within 1 MiB."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from monitoring.common.containers import grouped
from monitoring.common.digest import hash_of_pages
from monitoring.common.problems import Invalid, format_bytes
from monitoring.limits.fairness import Rejections, by_namespace, reject_until_it_fits
from monitoring.limits.sizes import STORED_LIMIT
from monitoring.outputs.parts import NamespacePart
from monitoring.outputs.rendered import Rendered
from monitoring.outputs.rendered_config import RenderedConfig, RenderedFile
from monitoring.outputs.usage import gzipped_costs, plain_costs

GZIP_ABOVE = 256 * 2**10
_HUGE_PAGE = 4 * 2**20
_FULL = f"the ConfigMap is full at {format_bytes(STORED_LIMIT)}"


@dataclass(frozen=True)
class StoredFile:
    file: RenderedFile
    gzipped: bool

    @property
    def size(self) -> int:
        return sum(len(page.gzipped) for page in self.file.pages) if self.gzipped else self.file.size

    def content(self) -> bytes:
        return b"".join(page.gzipped for page in self.file.pages) if self.gzipped else self.file.text()


@dataclass(frozen=True)
class StoredConfigMap:
    name: str
    files: list[StoredFile]
    hash: str
    inherited_keys: frozenset[str] = frozenset()

    @property
    def size(self) -> int:
        return sum(each.size for each in self.files)

    @property
    def unpacked_size(self) -> int:
        return sum(each.file.size for each in self.files)

    @property
    def gzipped(self) -> bool:
        return any(each.gzipped for each in self.files)

    @property
    def holds_jobs(self) -> bool:
        return any(each.file.template.holds_jobs for each in self.files)


class Sizes(NamedTuple):
    """`limit` is that of `stored`. `parts` counts the namespaces of a config that is spread."""

    unpacked: int
    stored: int
    gzipped: bool
    limit: int = STORED_LIMIT
    parts: int = 0


class StoredParts(NamedTuple):
    """`size` is that of all of them, with their keys."""

    by_namespace: Mapping[str, NamespacePart]
    gzipped: bool
    size: int


@dataclass(frozen=True)
class StoredConfig:
    """`config` no longer has the monitors that did not fit. With `parts`, `files` have only the settings.

    Each key of `inherited_keys` keeps its content, if that is still what another operator wrote before a takeover.
    """

    config: RenderedConfig
    files: list[StoredFile]
    inherited_keys: frozenset[str] = frozenset()
    parts: StoredParts | None = None
    config_maps: list[StoredConfigMap] = field(init=False)
    hash: str = field(init=False)
    """The hash that the pods report."""

    def __post_init__(self) -> None:
        """Hashing takes seconds for 100 MiB, so it is done here, in the thread that compresses."""
        by_name = grouped(self.files, lambda each: each.file.template.config_map)
        stored = [StoredConfigMap(name, files, _hash(files), self.inherited_keys) for name, files in by_name.items()]
        object.__setattr__(self, "config_maps", stored)
        digests = [part.digest for _, part in sorted(self.parts.by_namespace.items())] if self.parts else None
        whole = stored[0].hash if digests is None else hash_of_pages([stored[0].hash.encode(), *digests])
        object.__setattr__(self, "hash", whole)

    @property
    def sizes(self) -> Sizes:
        """Of the ConfigMap that holds the entries, or of the parts."""
        if parts := self.parts:
            limit = self.config.options.max_stored_bytes
            return Sizes(self.config.size, parts.size, parts.gzipped, limit, len(parts.by_namespace))
        return Sizes(self.jobs_config_map.unpacked_size, self.jobs_config_map.size, self.jobs_config_map.gzipped)

    @property
    def jobs_config_map(self) -> StoredConfigMap:
        return next(each for each in self.config_maps if each.holds_jobs)

    @property
    def largest(self) -> StoredConfigMap:
        return max(self.config_maps, key=lambda each: each.size)


def compress(config: RenderedConfig) -> StoredConfig:
    """Raises `Invalid` when even a config with no monitor is too large."""
    gzipped = stored_file(config, config.jobs_file).gzipped
    config = config.without(_far_over_limit(config)) if gzipped else config

    def excess(more: Rejections) -> int:
        return StoredFile(config.without(more).jobs_file, gzipped).size - STORED_LIMIT

    costs = gzipped_costs if gzipped else plain_costs
    fitted = config.without(reject_until_it_fits(config.accepted(), costs, excess, _FULL, config.cache.is_tenant))
    return check_size(StoredConfig(fitted, [stored_file(fitted, file) for file in fitted.files]))


def check_size(stored: StoredConfig) -> StoredConfig:
    if stored.largest.size > STORED_LIMIT:
        size, limit = format_bytes(stored.largest.size), format_bytes(STORED_LIMIT)
        cause = f"with no monitor at all the config takes {size}, and a ConfigMap holds {limit}"
        raise Invalid(("features", "config", "compression"), f"{cause}; use gzip, or shorten the OperatorConfig")
    return stored


def _hash(files: list[StoredFile]) -> str:
    return hash_of_pages(page.digest for each in files for page in each.file.pages)


def stored_file(config: RenderedConfig, file: RenderedFile) -> StoredFile:
    wants_gzip = config.compression == "gzip" or (not config.compression and file.size > GZIP_ABOVE)
    return StoredFile(file, file.template.reads_gzip and wants_gzip)


def _far_over_limit(config: RenderedConfig) -> Rejections:
    """Reject monitors early in a namespace that needs over three ConfigMaps, as gzipping them all takes seconds."""
    rejected: Rejections = {}
    if any(page.size > _HUGE_PAGE for page in config.jobs_file.pages):
        for group in by_namespace(config.accepted()).values():
            excess = partial(_over_three_limits, group)
            rejected |= reject_until_it_fits(group, gzipped_costs, excess, _FULL, config.cache.is_tenant)
    return rejected


def _over_three_limits(group: list[Rendered], left_out: Rejections) -> int:
    kept = tuple(each for each in group if each.monitor.key not in left_out)
    return sum(gzipped_costs(kept)) - 3 * STORED_LIMIT if kept else 0
