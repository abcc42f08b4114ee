"""The rendered text of every monitor of one output. Only a monitor that changes is rendered again."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping

from monitoring.common.monitor import Monitor
from monitoring.outputs.context import RenderContext
from monitoring.outputs.pages import Pages
from monitoring.outputs.rendered import Rendered


class RenderCache:
    def __init__(self, render_monitor: Callable[[Monitor, RenderContext], Rendered]) -> None:
        self._render_monitor = render_monitor
        self.rendered: dict[str, Rendered] = {}
        self.with_secrets: dict[str, Rendered] = {}
        self.namespace_jobs: Counter[str] = Counter()
        self.namespace_regex_cost: Counter[str] = Counter()
        self.namespace_static_targets: Counter[str] = Counter()
        self.invalid = 0
        self.pages = Pages()
        self._context: RenderContext | None = None
        self._waiting: dict[str, Monitor | None] = {}
        self._changed: dict[str, None] = {}

    @property
    def is_empty(self) -> bool:
        """True when no monitor has text or a rejection, and none waits to be rendered."""
        return not (self._waiting or self.namespace_jobs or self.invalid)

    def update(self, changes: Mapping[str, Monitor | None]) -> None:
        """Queues new and changed monitors for `render`. None stands for a deleted one."""
        self._waiting.update(changes)

    def render(self, context: RenderContext) -> Iterator[None]:
        """Yields after each monitor, so that the caller can run other tasks. It is safe to stop part-way."""
        if context != self._context:
            self._waiting = {key: old.monitor for key, old in self.rendered.items()} | self._waiting
            self._context = context
        while self._waiting:
            key, monitor = self._waiting.popitem()
            if old := self.rendered.pop(key, None):
                self._remove(old)
            if monitor:
                self._add(self._render_monitor(monitor, context))
            self._changed.pop(key, None)
            self._changed[key] = None
            yield
        self._waiting = {}

    def take_changed(self) -> list[str]:
        """The keys of the monitors that were rendered or removed since the last call, in that order."""
        changed, self._changed = self._changed, {}
        return list(changed)

    def forget_deleted(self) -> None:
        """For a caller that does not call `take_changed`, so that the keys of deleted monitors do not pile up."""
        self._changed = {key: None for key in self._changed if key in self.rendered}

    def _add(self, rendered: Rendered) -> None:
        self.rendered[rendered.monitor.key] = rendered
        self._count(rendered, 1)
        if rendered.text:
            self.pages.put(rendered)
        if rendered.secrets:
            self.with_secrets[rendered.monitor.key] = rendered

    def _remove(self, rendered: Rendered) -> None:
        self._count(rendered, -1)
        if rendered.text:
            self.pages.remove(rendered.monitor.key)
        self.with_secrets.pop(rendered.monitor.key, None)

    def _count(self, rendered: Rendered, sign: int) -> None:
        namespace = rendered.monitor.namespace
        self.invalid += sign * (rendered.rejection is not None)
        for totals, used in (
            (self.namespace_jobs, len(rendered.jobs)),
            (self.namespace_regex_cost, rendered.regex_cost),
            (self.namespace_static_targets, rendered.static_targets),
        ):
            totals[namespace] += sign * used
            if not totals[namespace]:
                del totals[namespace]
