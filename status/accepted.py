"""The Event that ends a rejection, for an object that has no status of ours."""

from collections.abc import Sequence

from kube.resources import Json
from monitoring.common.service import SERVICE_LEFT_OUT
from monitoring.outputs.registry import OUTPUTS
from status.events import Events
from status.sections import Section, SectionValues
from status.verdicts import MONITOR_ACCEPTED, Verdicts


class AcceptedSection(Section):
    """An object may be in several outputs, and is accepted once none of them rejects it."""

    outputs = tuple(OUTPUTS)

    def __init__(self, verdicts: Sequence[Verdicts], events: Events) -> None:
        self._verdicts, self._events = verdicts, events
        self._rejected: set[str] = set()

    def take_over(self, previous: Json) -> None:
        listed = previous.get("rejectedObjects", [])
        self._rejected |= {each["object"] for each in listed if each.get("reason") != SERVICE_LEFT_OUT}

    def current(self) -> SectionValues:
        rejected = {key for each in self._verdicts for key in each.rejected_objects}
        for key in self._rejected - rejected:
            holders = {each: about for each in self._verdicts if (about := each.reference(key))}
            if not all(each.has_judged for each in holders):
                rejected.add(key)
            elif holders:
                self._events.normal(next(iter(holders.values())), MONITOR_ACCEPTED, "it is no longer rejected")
        self._rejected = rejected
        return SectionValues({}, [])
