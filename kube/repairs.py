"""Counts the repairs of one object, and spaces them out when another controller keeps undoing them."""

from time import monotonic

from kube.backoff import Backoff
from kube.resources import Json

# This many repairs are made at once. The pause before each further one doubles, from a second to the longest.
IMMEDIATE_REPAIRS = 5
LONGEST_PAUSE_SECONDS = 30
# The count starts again after this long without a repair. GitOps controllers sync at least this often by default.
FORGET_SECONDS = 900
_OUR_MANAGER = "promstage"


class Repairs:
    """`is_changed` says whether somebody else has changed or deleted the object since our last write."""

    def __init__(self) -> None:
        self.is_changed = False
        self._count, self._last_at, self._manager = 0, float("-inf"), ""

    def changed_by(self, managed_fields: list[Json]) -> None:
        """A deletion, and an edit that only removes fields, leave no entry in managedFields."""
        others = [each for each in managed_fields if each.get("manager") != _OUR_MANAGER]
        latest: Json = max(others, key=lambda each: each.get("time", ""), default={})
        self.is_changed, self._manager = True, latest.get("manager", "")

    def written(self, *, is_repair: bool) -> None:
        self.is_changed = False
        if is_repair:
            self._count, self._last_at = self._recent() + 1, monotonic()

    def wait(self) -> float:
        """The seconds until the next repair may be made."""
        if self._recent() < IMMEDIATE_REPAIRS:
            return 0
        pause = Backoff(1, LONGEST_PAUSE_SECONDS, attempts=self._count - IMMEDIATE_REPAIRS).delay
        return max(self._last_at + pause - monotonic(), 0)

    def describe(self, subject: str) -> str:
        if self._recent() < IMMEDIATE_REPAIRS:
            return ""
        who = f'another controller (field manager "{self._manager}")' if self._manager else "another controller"
        return f"{who} keeps undoing what promstage writes to {subject}; stop it from managing that object"

    def _recent(self) -> int:
        return self._count if monotonic() - self._last_at < FORGET_SECONDS else 0
