"""The input cache: the OperatorConfig and the objects of every kind, and which of their changes start a pass."""

import asyncio
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from cluster.observed import ConfigSpec, ObservedConfig, ObservedMonitor, resource_of
from kube.client import Client
from kube.errors import ApiError
from kube.watch import Watch
from monitoring.build.selection import Selection
from monitoring.common.models import Json
from monitoring.common.monitor import Monitor
from monitoring.common.problems import Invalid
from monitoring.common.resource_type import ResourceType
from monitoring.common.service import SERVICE, Service
from monitoring.kinds.base import Kind
from monitoring.kinds.registry import KINDS
from monitoring.outputs.registry import OUTPUTS
from monitoring.settings.operator_config import CONFIG_NAME, OPERATOR_CONFIG
from monitoring.settings.options import Options
from monitoring.settings.sources import read_sources
from pipeline.trigger import Trigger


@dataclass(frozen=True)
class Snapshot:
    """`changes` has the monitors that changed since the last snapshot, with None for a deleted one."""

    config: ConfigSpec | None
    changes: dict[str, Monitor | None]
    unreadable_input: ApiError | None

    @property
    def settings(self) -> bytes:
        return self.config.settings if self.config else b"{}"


class OutputInputs:
    """The inputs of one output. `on_status_change` gets the key of a monitor whose condition somebody changed."""

    def __init__(self, config: Watch[ObservedConfig]) -> None:
        self.trigger = Trigger()
        self.monitors: dict[str, ObservedMonitor] = {}
        self.kinds: dict[str, Watch[Any]] = {}
        self.on_status_change: Callable[[str], None] = lambda key: None
        self._config = config
        self._changes: dict[str, Monitor | None] = {}

    async def listed(self) -> None:
        """Waits until the OperatorConfig is known, and each kind has been listed or has failed to be."""
        await self._config.synced.wait()
        for watch in list(self.kinds.values()):
            await watch.tried.wait()

    def snapshot(self) -> Snapshot:
        self.trigger.begin_pass()
        changes, self._changes, config = self._changes, {}, self._config.one
        watches: list[Watch[Any]] = [self._config, *self.kinds.values()]
        return Snapshot(
            config.spec if config else None, changes, next((each.error for each in watches if each.error), None)
        )

    def monitor_changed(self, old: ObservedMonitor | None, new: ObservedMonitor | None) -> None:
        if old and new and old.monitor == new.monitor:
            new.monitor = old.monitor  # Keep one copy, which the render cache shares.
            self.monitors[new.monitor.key] = new
            if new.verdict != old.verdict or not new.verdict:
                self.on_status_change(new.monitor.key)
        elif new:
            self.monitors[new.monitor.key], self._changes[new.monitor.key] = new, new.monitor
            self.trigger.fire()
        elif old:
            del self.monitors[old.monitor.key]
            self._changes[old.monitor.key] = None
            self.trigger.fire()


class Inputs:
    """`on_config` gets every version of the OperatorConfig. `on_config_listed` is called after each list of it."""

    def __init__(self, client: Client, options: Options, tasks: asyncio.TaskGroup) -> None:
        self.on_config: Callable[[ObservedConfig | None], None] = lambda config: None
        self.on_config_listed: Callable[[], None] = lambda: None
        self._client, self._tasks = client, tasks
        self._config = Watch(
            client,
            resource_of(OPERATOR_CONFIG),
            ObservedConfig.of,
            namespace=options.public_namespace,
            name=CONFIG_NAME,
            on_change=self._config_changed,
            on_sync=self._config_listed,
        )
        self.of_output = {name: OutputInputs(self._config) for name in OUTPUTS}
        self._selection = Selection()
        self._running: dict[str, _RunningWatch] = {}
        tasks.create_task(self._config.run())
        self._follow_sources()

    @property
    def watches(self) -> list[Watch[Any]]:
        return [self._config, *(each.watch for each in self._running.values())]

    @property
    def not_synced(self) -> str:
        """Why the main output cannot be built yet, or empty."""
        main = next(inputs for name, inputs in self.of_output.items() if OUTPUTS[name].is_main)
        needed: list[Watch[Any]] = [self._config, *main.kinds.values()]
        waiting = next((each for each in needed if not each.synced.is_set()), None)
        return str(waiting.error or f"still listing {waiting.subject}") if waiting else ""

    def start_passes(self, outputs: Iterable[str]) -> None:
        for name in outputs:
            self.of_output[name].trigger.fire()

    def _follow_sources(self) -> None:
        """Watches the kinds of the sources that are on, and the Services while one of those kinds selects them."""
        kinds = [kind for kind in KINDS.values() if self._selection.sources.is_on(kind.source)]
        readers = {kind.name: _outputs([kind]) for kind in kinds}
        if outputs := _outputs(kind for kind in kinds if kind.services or kind.of_service):
            readers[SERVICE.name] = outputs
        for name in self._running.keys() - readers.keys():
            self._stop_watch(name)
        for name in readers.keys() - self._running.keys():
            self._start_watch(name)
        for output, reader in self.of_output.items():
            reader.kinds = {name: self._running[name].watch for name in readers if output in readers[name]}
        self._pass_on_selected()

    def _start_watch(self, name: str) -> None:
        kind: ResourceType
        keep: Callable[[Json], Any]
        changed: Callable[[Any, Any], None]
        if name == SERVICE.name:
            kind, keep, changed = SERVICE, Service.of, self._service_changed
        elif KINDS[name].source:
            kind, keep, changed = KINDS[name], KINDS[name].object_of, self._object_changed
        else:
            kind = KINDS[name]
            keep, changed = partial(ObservedMonitor.of, kind), partial(self._monitor_changed, kind)
        watch = Watch[Any](
            self._client,
            resource_of(kind),
            keep,
            on_change=changed,
            on_sync=partial(self._listed, name),
            may_be_absent=isinstance(kind, Kind) and kind.may_be_absent,
        )
        self._running[name] = _RunningWatch(watch, self._tasks.create_task(watch.run()), changed)

    def _stop_watch(self, name: str) -> None:
        watch, task, changed = self._running.pop(name)
        task.cancel()
        watch.restart()  # This ends its stream now, so that no event arrives before the cancellation takes effect.
        watch.tried.set()  # A pass may be waiting for its first list.
        for item in watch.items.values():
            changed(item, None)

    def _monitor_changed(self, kind: Kind, old: ObservedMonitor | None, new: ObservedMonitor | None) -> None:
        for renderer in kind.renderers:
            self.of_output[renderer.output].monitor_changed(old, new)

    def _object_changed(self, old: Monitor | None, new: Monitor | None) -> None:
        self._selection.replace_object(old, new)
        self._pass_on_selected()

    def _service_changed(self, old: Service | None, new: Service | None) -> None:
        self._selection.replace_service(old, new)
        self._pass_on_selected()

    def _pass_on_selected(self) -> None:
        services = self._running.get(SERVICE.name)
        is_listed = not services or services.watch.synced.is_set()
        for key, monitor in self._selection.take_changes(services_listed=is_listed).items():
            outputs = KINDS[monitor.kind].outputs_of(monitor) if monitor else []
            observed = ObservedMonitor(monitor, None, "", (), b"") if monitor else None
            for name, reader in self.of_output.items():
                reader.monitor_changed(reader.monitors.get(key), observed if name in outputs else None)

    def _listed(self, name: str) -> None:
        self._pass_on_selected()
        self.start_passes(output for output, reader in self.of_output.items() if name in reader.kinds)

    def _config_changed(self, old: ObservedConfig | None, new: ObservedConfig | None) -> None:
        self.on_config(new)
        if (old and old.spec) != (new and new.spec):
            with suppress(Invalid):  # The stage that renders reports it, and keeps the last good outputs.
                self._selection.configure(read_sources(new.spec.settings if new else b"{}"))
            self._follow_sources()
            self.start_passes(OUTPUTS)

    def _config_listed(self) -> None:
        self.on_config_listed()
        self.start_passes(OUTPUTS)


class _RunningWatch(NamedTuple):
    watch: Watch[Any]
    task: asyncio.Task[None]
    on_change: Callable[[Any, Any], None]


def _outputs(kinds: Iterable[Kind]) -> set[str]:
    return {renderer.output for kind in kinds for renderer in kind.renderers}
