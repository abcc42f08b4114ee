"""Builds one output, a step for each stage, and keeps what the next build can reuse."""

from collections import deque
from collections.abc import Iterator, Mapping

from monitoring.build.references import ReferenceCache
from monitoring.build.render import render_monitor
from monitoring.common.monitor import Monitor
from monitoring.credentials.gather import Credentials
from monitoring.limits.fairness import Rejections
from monitoring.outputs.base import Output
from monitoring.outputs.cache import RenderCache
from monitoring.outputs.rendered_config import RenderedConfig
from monitoring.outputs.stored_config import StoredConfig
from monitoring.settings.exports import Services
from monitoring.settings.options import Options
from monitoring.settings.sources import read_sources


class Builder:
    def __init__(self, output: type[Output], options: Options) -> None:
        self.options = options
        self.output = output(options, b"{}")
        self.references = ReferenceCache()
        self.cache = RenderCache(render_monitor)
        self._settings = b"{}"
        self._monitors: dict[str, Monitor] = {}

    @property
    def has_content(self) -> bool:
        return self.output.is_main or not self.cache.is_empty

    def update(self, settings: bytes, changes: Mapping[str, Monitor | None]) -> None:
        """Takes the OperatorConfig's settings and the monitors that changed. None stands for a deleted one."""
        if settings != self._settings:
            self.output, self._settings = type(self.output)(self.options, settings), settings
        for key, monitor in changes.items():
            if monitor:
                self._monitors[key] = monitor
            else:
                self._monitors.pop(key, None)
        self.references.update(changes)
        self.cache.update(changes)

    def read_references(self) -> Iterator[None]:
        return self.references.read(self.output, self._monitors)

    def render_changed(self) -> Iterator[None]:
        return self.cache.render(self.output.context)

    def assemble(self, services: Services, rejected: Rejections) -> RenderedConfig:
        read_sources(self._settings)  # This raises for invalid `sources`, so that their monitors are not dropped.
        return self.output.assemble(self.cache, services, rejected)

    def build_offline(self, services: Services, rejected: Rejections) -> StoredConfig:
        """Takes every step at once. Apart from those of `rejected`, Secrets are assumed to exist and to be valid."""
        deque(self.read_references(), maxlen=0)
        deque(self.render_changed(), maxlen=0)
        config = self.assemble(services, rejected | self.references.request.over_quota)
        return self.output.compress(config.spread_if_large(Credentials()))
