"""The conditions of the components, with the status fields that go with them."""

from collections.abc import Mapping, Sequence
from time import monotonic

from cluster.workloads.watcher import PodCounts
from kube.backoff import Backoff
from kube.resources import Json
from monitoring.outputs.registry import OUTPUTS
from status.components.base import Component
from status.components.health import Health
from status.healthy import HEALTHY, rank
from status.sections import Condition, Section, SectionValues


def sections_of(components: Sequence[Component]) -> list[Section]:
    types = dict.fromkeys(each.condition for each in components if each.condition)
    shared = (HealthSection([each for each in components if each.condition == type]) for type in types)
    return [*shared, *(section for each in components for section in each.sections(components))]


class HealthSection(Section):
    """The condition that some components share. It is absent while none of them is expected to run."""

    def __init__(self, components: Sequence[Component]) -> None:
        self.fields, self.conditions = components[0].fields, (components[0].condition,)
        self.outputs = [name for each in components for name in each.outputs]
        self._components = components
        self._shown: SectionValues | None = None
        self._state: object = None
        self._pause, self._held_until = Backoff(5, 60), 0.0
        self._was_reported = self._has_worked = False

    def take_over(self, previous: Json) -> None:
        self._was_reported = any(each["type"] in self.conditions for each in previous.get("conditions", []))
        true = {each["type"] for each in previous.get("conditions", []) if each.get("status") == "True"}
        self._has_worked = not true.isdisjoint({HEALTHY, *self.conditions})

    def current(self) -> SectionValues | None:
        """A new config, reason or error shows at once. While only the counts change, they show ever more rarely."""
        if not all(each.watcher.probed.is_set() for each in self._components):
            return None
        counted = {each: each.watcher.counts() for each in self._components if _is_expected(each)}
        in_use = {each: counts for each, counts in counted.items() if counts}
        # With no workload to be seen, only the last leader's status shows that one was installed.
        unread = [each for each in counted or self._components if each not in in_use]
        errors = [error for each in unread if (error := each.watcher.workload_watch.error)]
        if errors and (counted or self._was_reported):
            return SectionValues({}, [Condition(self.conditions[0], "Unknown", "WorkloadUnreadable", str(errors[0]))])
        if not in_use:
            self._was_reported = False
            return SectionValues({}, [])
        status, reason, message, is_passing = _health(in_use)
        self._has_worked |= status == "True"  # A new install is not healthy before its pods have started.
        condition = Condition(self.conditions[0], status, reason, message)
        values = SectionValues(self._components[0].status_fields(in_use), [condition], is_passing and self._has_worked)
        state = reason, values.is_passing, [_state(*each) for each in in_use.items()]
        if state != self._state:
            self._state = state
            self._pause.reset()
        elif values == self._shown or monotonic() < self._held_until:
            return self._shown
        self._shown, self._held_until = values, monotonic() + self._pause.next()
        return values


def _is_expected(component: Component) -> bool:
    """Any tenant can give an output content, so only the reader of the main output is at fault when it is missing."""
    if any(OUTPUTS[name].is_main for name in component.outputs):
        return component.is_in_use
    workload = component.watcher.workload_watch.one
    is_scaled_down = workload and not workload.desired and component.workload in component.scaled
    return bool(workload) and not is_scaled_down and component.is_in_use


def _health(in_use: Mapping[Component, PodCounts]) -> Health:
    """The worst health. Its message names the workload, unless that is the first component's."""
    healths = {each: each.health(counts) for each, counts in in_use.items()}
    worst = min(healths, key=lambda each: (rank(healths[each].status), healths[each].is_passing))
    prefix = "" if worst is next(iter(healths)) else f"{worst.workload}: "
    return healths[worst]._replace(message=prefix + healths[worst].message)


def _state(component: Component, counts: PodCounts) -> object:
    probes = component.watcher.probes.values()
    errors = min((each.error for each in probes if each.error and each.answers), default="")
    return component.watcher.config_hash, counts.desired, errors, any(each.unfiltered for each in probes)
