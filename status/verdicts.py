"""Tells each monitor's owner whether it is accepted, in the way that its kind declares."""

from collections.abc import Mapping

from cluster.inputs import OutputInputs
from cluster.observed import Verdict, reference_to
from kube.client import Client
from kube.resources import ObjectReference
from monitoring.common.monitor import Monitor
from monitoring.common.service import SERVICE_LEFT_OUT
from monitoring.kinds.registry import KINDS
from monitoring.limits.fairness import Rejections
from monitoring.outputs.rendered_config import RenderedConfig
from status.conditions import MONITOR_REJECTED, Conditions, verdict_of
from status.events import Events
from status.wording import safe

MONITOR_ACCEPTED = "MonitorAccepted"
# A condition that somebody else changed is repaired this much later, so two operators undo each other slowly.
_REPAIR_SECONDS = 15


class Verdicts:
    def __init__(self, client: Client, inputs: OutputInputs, events: Events, output: str) -> None:
        self.conditions = Conditions(client, inputs.monitors, events)
        self.rejected_objects: dict[str, Verdict] = {}
        self.services_left_out: dict[str, tuple[str, Verdict]] = {}
        """The key of the Service and the verdict, for each Service that one monitor leaves out."""
        self._monitors, self._events, self._output = inputs.monitors, events, output
        self._trigger, inputs.on_status_change = inputs.trigger, self._repair
        self._left_out: Rejections = {}
        self._replaced: Mapping[str, str] = {}
        self._absence = ""
        self.has_judged = False

    def reference(self, key: str) -> ObjectReference | None:
        """None unless this output has the object."""
        observed = self._monitors.get(key)
        return reference_to(observed.monitor) if observed else None

    def _has_condition(self, key: str) -> bool:
        """Only the first output of a kind writes its objects' conditions. The others use Events."""
        observed = self._monitors.get(key)
        kind = observed and KINDS[observed.monitor.kind]
        return bool(kind and kind.verdict == "condition" and kind.renderers[0].output == self._output)

    def update(self, config: RenderedConfig, absence: str = "") -> None:
        """Queues a condition or an Event for each monitor whose verdict may have changed since the last call.

        `absence` is a warning for every object without a condition, while nothing reads the output.
        """
        rendered = config.cache.rendered
        moved = [key for key, _ in config.left_out.items() ^ self._left_out.items()]
        moved += (key for key, _ in config.replaced.monitors.items() ^ self._replaced.items())
        self._replaced = config.replaced.monitors
        services = [each.monitor.key for key in moved for each in config.cache.services.of(key)]
        moved += filter(None, [*services, *(rendered[key].monitor.selected_by for key in moved if key in rendered)])
        if absence and not self._absence:
            moved += (key for key in rendered if not self._has_condition(key))
        self._left_out, self._absence, self.has_judged = config.left_out, absence, True
        for key in dict.fromkeys((*moved, *config.cache.take_changed())):
            told = self.services_left_out.pop(key, None)
            if key in rendered and rendered[key].monitor.selected_by:
                self._tell_service(config, rendered[key].monitor, told[1] if told else None)
                continue
            if self._has_condition(key) or key not in self._monitors:
                self.conditions.enqueue([key])
            if not self._has_condition(key):
                self._raise_event(config, key)

    def _tell_service(self, config: RenderedConfig, service: Monitor, told: Verdict | None) -> None:
        if message := config.message_for_service(service):
            verdict = Verdict("False", SERVICE_LEFT_OUT, safe(message), 0)
            self.services_left_out[service.key] = service.object_key, verdict
            if verdict != told:
                self._events.warning(reference_to(service), SERVICE_LEFT_OUT, verdict.message, service.selected_by)

    def _repair(self, key: str) -> None:
        if self._has_condition(key) and not self.conditions.is_writing(key):
            self.conditions.enqueue([key])
            self._trigger.fire_within(_REPAIR_SECONDS)

    def _raise_event(self, config: RenderedConfig, key: str) -> None:
        self.rejected_objects.pop(key, None)
        if key not in config.cache.rendered:
            return
        verdict, about = verdict_of(config, key), reference_to(config.cache.rendered[key].monitor)
        if verdict.status == "False":
            self.rejected_objects[key] = verdict
            self._events.warning(about, MONITOR_REJECTED, verdict.message)
        elif verdict.message:
            self._events.warning(about, "MonitorWarning", verdict.message.removeprefix("warning: "))
        if self._absence and verdict.status == "True":
            self._events.warning(about, "ConsumerMissing", self._absence)
