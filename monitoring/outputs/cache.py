"""The rendered text of every monitor of one output. Only a monitor or a Service that changes is rendered again."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping

from monitoring.common.monitor import Monitor
from monitoring.outputs.context import RenderContext
from monitoring.outputs.namespaces import Namespace
from monitoring.outputs.pages import Pages
from monitoring.outputs.rendered import Rendered
from monitoring.outputs.replaced import scrapes_component
from monitoring.outputs.selected_services import ServiceCache


class RenderCache:
    """`rendered` also has the Services that are rendered one by one. `noted` has those with a rejection or warnings.

    `namespace_jobs` lacks the jobs that other namespaces' monitors have for a namespace's Services.
    `of_components` has those that may scrape one of Kubernetes's own components.
    """

    def __init__(self, render_monitor: Callable[[Monitor, RenderContext], Rendered]) -> None:
        self._render_monitor = render_monitor
        self.rendered: dict[str, Rendered] = {}
        self.with_secrets: dict[str, Rendered] = {}
        self.of_components: dict[str, Rendered] = {}
        self.noted: dict[str, dict[str, Rendered]] = {}
        self.namespaces: dict[str, Namespace] = {}
        self.namespace_jobs: Counter[str] = Counter()
        self.namespace_regex_cost: Counter[str] = Counter()
        self.namespace_static_targets: Counter[str] = Counter()
        self.monitors = self.invalid = self.jobs = 0
        self.pages = Pages()
        self.services = ServiceCache(self._replace)
        self._context: RenderContext | None = None
        self._waiting: dict[str, Monitor | None] = {}
        self._changed: dict[str, None] = {}

    @property
    def is_empty(self) -> bool:
        """True when no monitor has text or a rejection, and none waits to be rendered."""
        return not (self.is_waiting or self.jobs or self.invalid or self.noted)

    @property
    def is_waiting(self) -> bool:
        return bool(self._waiting) or self.services.is_waiting

    def is_tenant(self, namespace: str) -> bool:
        return not self._context or self._context.is_tenant(namespace)

    def keys_of(self, rendered: Rendered) -> list[str]:
        """The copied keys that its text reads. Those of a Service are its monitor's."""
        user = self.with_secrets.get(rendered.monitor.selected_by or rendered.monitor.key)
        return [use.ref.copied_key for use in user.secrets] if user else []

    def update(self, changes: Mapping[str, Monitor | None]) -> None:
        """Queues new and changed monitors for `render`. None stands for a deleted one."""
        self._waiting.update(changes)

    def render(self, context: RenderContext) -> Iterator[None]:
        """Yields after each monitor, so that the caller can run other tasks. It is safe to stop part-way."""
        if context != self._context:
            monitors = {key: old.monitor for key, old in self.rendered.items() if not old.monitor.selected_by}
            self._waiting, self._context = monitors | self._waiting, context
        while self._waiting:
            key, monitor = self._waiting.popitem()
            new = self._render_monitor(monitor, context) if monitor else None
            self.services.put(key, new, context)
            self._replace(self.rendered.get(key), new)
            self._mark_changed(key)
            yield
        self._waiting = {}  # An emptied dictionary keeps its memory.
        yield from self.services.render(context.options)

    def take_changed(self) -> list[str]:
        """The keys of the monitors that were rendered or removed since the last call, in that order."""
        changed, self._changed = self._changed, {}
        return list(changed)

    def forget_deleted(self) -> None:
        """For a caller that does not call `take_changed`, so that the keys of deleted monitors do not pile up."""
        self._changed = {key: None for key in self._changed if key in self.rendered}

    def _mark_changed(self, key: str) -> None:
        self._changed.pop(key, None)
        self._changed[key] = None

    def _replace(self, old: Rendered | None, new: Rendered | None) -> None:
        if old:
            self._remove(old)
        if new:
            self._add(new)
        if (either := new or old) and either.monitor.selected_by:
            self._mark_changed(either.monitor.key)
            self._mark_changed(either.monitor.selected_by)

    def _add(self, rendered: Rendered) -> None:
        monitor = rendered.monitor
        self.rendered[monitor.key] = rendered
        self._count(rendered, 1)
        if not rendered.rejection:
            if monitor.namespace not in self.namespaces:
                self.namespaces[monitor.namespace] = Namespace()
            self.namespaces[monitor.namespace].put(rendered)
        if rendered.text:
            self.pages.put(rendered)
        if rendered.text and scrapes_component(rendered):
            self.of_components[monitor.key] = rendered
        if rendered.secrets:
            self.with_secrets[monitor.key] = rendered
        if monitor.selected_by and (rendered.rejection or rendered.warnings):
            self.noted.setdefault(monitor.selected_by, {})[monitor.key] = rendered

    def _remove(self, rendered: Rendered) -> None:
        monitor = rendered.monitor
        del self.rendered[monitor.key]
        self._count(rendered, -1)
        if not rendered.rejection:
            self.namespaces[monitor.namespace].remove(monitor.key)
            if not self.namespaces[monitor.namespace].rendered:
                del self.namespaces[monitor.namespace]
        if rendered.text:
            self.pages.remove(rendered)
        self.of_components.pop(monitor.key, None)
        self.with_secrets.pop(monitor.key, None)
        if self.noted.get(monitor.selected_by, {}).pop(monitor.key, None) and not self.noted[monitor.selected_by]:
            del self.noted[monitor.selected_by]

    def _count(self, rendered: Rendered, sign: int) -> None:
        monitor = rendered.monitor
        self.jobs += sign * len(rendered.jobs)
        if not monitor.selected_by:
            self.monitors += sign
            self.invalid += sign * (rendered.rejection is not None)
        for totals, used in (
            (self.namespace_jobs, rendered.own_jobs),
            (self.namespace_regex_cost, rendered.regex_cost),
            (self.namespace_static_targets, rendered.static_targets),
        ):
            totals[monitor.namespace] += sign * used
            if not totals[monitor.namespace]:
                del totals[monitor.namespace]
