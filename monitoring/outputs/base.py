"""What an output declares. The stages know no more about an output than this."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from monitoring.credentials.gather import Secrets
from monitoring.credentials.references import ObjectName, SecretUse, Source
from monitoring.limits.fairness import Rejections
from monitoring.outputs.cache import RenderCache
from monitoring.outputs.context import RenderContext
from monitoring.outputs.rendered_config import RenderedConfig
from monitoring.outputs.spreading import spread
from monitoring.outputs.stored_config import StoredConfig, compress
from monitoring.scrape.series import SeriesSource
from monitoring.settings.exports import Services
from monitoring.settings.options import Options


@dataclass(frozen=True, kw_only=True)
class ObjectNames:
    app: str
    """The value of their label `app.kubernetes.io/name`."""
    config_maps: tuple[str, ...]
    """The pods that read the output report the hash of the first."""
    optional_config_maps: tuple[str, ...] = ()
    """ConfigMaps that only some settings need. They are deleted when unneeded, and never taken from another owner."""
    secret: str
    """The Secret into which the keys that the output reads are copied."""
    takes_over: bool = False
    """Whether another operator may have written the ConfigMaps. They then stay as they are until there is content."""
    needs_chart: bool = False
    """Whether nothing is written until the chart has created the first ConfigMap. Helm could not adopt one of ours."""


class Nouns(NamedTuple):
    """What messages call the output, an object of its kinds, and one of its entries."""

    output: str
    object: str = "monitor"
    entry: str = "job"


@dataclass(frozen=True)
class GeneratedSecret:
    """`content` gives None when `source` does not exist, and the Secret then holds `default`.

    It raises `Invalid` when the source is unusable. That only warns, and the Secret keeps what it has.
    With `is_checked`, new content is only a candidate until the pods that read it have accepted it.
    """

    name: str
    source: Source
    content: Callable[[Secrets], Mapping[str, bytes] | None]
    default: Mapping[str, bytes]
    is_checked: bool = False


class Output(ABC):
    """An instance stands for the output under one version of the OperatorConfig. Making one never raises `Invalid`."""

    name: ClassVar[str]
    """The name that kinds, components and `render --for` use for it."""
    objects: ClassVar[ObjectNames]
    nouns: ClassVar[Nouns]
    condition: ClassVar[str]
    """The type of the OperatorConfig's condition that says whether it is published."""
    reports_success: ClassVar[bool] = True
    """False when its component gives that condition, and the output adds to it only while it is not published."""
    is_main: ClassVar[bool] = False
    """True for one output. It is written even when empty, and the OperatorConfig's `stages` are about it."""

    context: RenderContext
    own_secrets: tuple[SecretUse, ...] = ()
    """The Secret keys that the OperatorConfig names for it."""
    services: frozenset[ObjectName] = frozenset()
    """The Services that the OperatorConfig names for it."""
    generated_secrets: tuple[GeneratedSecret, ...] = ()
    """The Secrets that it writes besides `objects.secret`."""

    @abstractmethod
    def __init__(self, options: Options, settings: bytes) -> None:
        """`settings` is the JSON of the OperatorConfig's settings."""

    def own_sources(self) -> tuple[SeriesSource, ...]:
        """What the jobs give that come from the OperatorConfig itself."""
        return ()

    @abstractmethod
    def assemble(self, cache: RenderCache, services: Services, rejected: Rejections) -> RenderedConfig:
        """Raises `Invalid` when the OperatorConfig is. `rejected` has the monitors whose Secrets are unusable."""

    def compress(self, config: RenderedConfig) -> StoredConfig:
        """Raises `Invalid` when the config does not fit even with no monitor."""
        return spread(config) if config.is_spread else self.store(config)

    def store(self, config: RenderedConfig) -> StoredConfig:
        """Fits a config that is not spread into its ConfigMaps."""
        return compress(config)

    def printed(self, stored: StoredConfig, secrets: Secrets) -> bytes:
        """What `render` prints. `secrets` has the sources of `generated_secrets`. It may raise `Invalid`."""
        return b"---\n".join(each.text() for each in stored.config.files)
