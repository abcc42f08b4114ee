"""Failed scrapes of the objects that have no status of ours: `status.failingObjects`, and Events on the objects."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from kube.resources import Json, ObjectReference
from status.events import Events
from status.record import MAX_LISTED_OBJECTS
from status.sections import Section, SectionValues
from status.wording import counted

TARGETS_FAILING, TARGETS_RECOVERED = "TargetsFailing", "TargetsRecovered"
# An object recovers after this many polls without a failure, so that a collector that misses one changes nothing.
_POLLS_TO_RECOVER = 3
_FIELD = "failingObjects"


class ScrapeFailure(NamedTuple):
    about: ObjectReference
    active: int
    failed: int
    error: str


class ScrapeFailures:
    """The failures among one output's objects, by key. `current` is None until the collectors have been polled."""

    def __init__(self) -> None:
        self.current: dict[str, ScrapeFailure] | None = None
        self._good_polls: dict[str, int] = {}

    def update(self, found: Mapping[str, ScrapeFailure], polled: Mapping[str, object]) -> None:
        """`found` has the failures of one poll. An object that is not among `polled` is dropped at once."""
        before = self.current or {}
        self._good_polls = {key: self._good_polls.get(key, 0) + 1 for key in before if key not in found}
        recovering = (key for key, polls in self._good_polls.items() if polls < _POLLS_TO_RECOVER and key in polled)
        self.current = {key: before[key] for key in recovering} | dict(found)


class FailuresSection(Section):
    """An object may have targets in several outputs. Their counts are added. `find` looks an object up by its key."""

    fields = (_FIELD,)

    def __init__(
        self, outputs: Sequence[ScrapeFailures], events: Events, find: Callable[[str], ObjectReference | None]
    ) -> None:
        self._outputs, self._events, self._find = outputs, events, find
        self._announced: dict[str, ScrapeFailure | None] = {}

    def take_over(self, previous: Json) -> None:
        self._announced = dict.fromkeys([*self._announced, *(each["object"] for each in previous.get(_FIELD, []))])

    def current(self) -> SectionValues | None:
        joined: dict[str, ScrapeFailure] = {}
        for output in self._outputs:
            if output.current is None:
                return None
            for key, failure in output.current.items():
                joined[key] = _added(joined[key], failure) if key in joined else failure
        self._raise_events(joined)
        entries = [_entry(key, joined[key]) for key in sorted(joined)[:MAX_LISTED_OBJECTS]]
        return SectionValues({_FIELD: entries} if entries else {}, [])

    def _raise_events(self, failures: dict[str, ScrapeFailure]) -> None:
        for key, failure in failures.items():
            last = self._announced.get(key)
            if not last or (last.about, last.error) != (failure.about, failure.error):
                message = f"{failure.failed} of {counted(failure.active, 'target')} down: {failure.error}"
                self._events.warning(failure.about, TARGETS_FAILING, message)
        for key in self._announced.keys() - failures.keys():
            if about := self._find(key):
                self._events.normal(about, TARGETS_RECOVERED, "no collector reports a failed scrape")
        self._announced = dict(failures)


def _added(one: ScrapeFailure, other: ScrapeFailure) -> ScrapeFailure:
    return one._replace(active=one.active + other.active, failed=one.failed + other.failed)


def _entry(key: str, failure: ScrapeFailure) -> Json:
    return {"object": key, "activeTargets": failure.active, "failedTargets": failure.failed, "lastError": failure.error}
