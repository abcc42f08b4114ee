"""Joins conditions: those of one type into the worst, and those of all components into Healthy."""

from collections.abc import Collection, Iterable

from status.sections import Condition
from status.wording import MAX_MESSAGE, safe

HEALTHY = "Healthy"
ROLLING_OUT = "RollingOut"
_WORST_FIRST = ("False", "Unknown", "True")


def worst_of_each_type(conditions: Iterable[Condition]) -> list[Condition]:
    """Among equally bad ones, the first wins."""
    worst: dict[str, Condition] = {}
    for each in conditions:
        worst[each.type] = min(worst.get(each.type, each), each, key=lambda one: rank(one.status))
    return list(worst.values())


def healthy(
    counted: Collection[Condition], passing: Collection[Condition], unchecked: Collection[str], awaited: Collection[str]
) -> Condition:
    """`passing` has those that are False only during a rollout.

    `unchecked` has the types that this installation cannot report on, and `awaited` those with no report yet.
    """
    if faults := sorted((each for each in counted if each.status != "True"), key=lambda each: rank(each.status)):
        share = MAX_MESSAGE // len(faults) - len(". ")
        message = ". ".join(safe(f"{each.type} is {each.status}: {each.message}", share) for each in faults)
        if faults[0].status == "False":
            return Condition(HEALTHY, "False", "ComponentFailing", message)
        return Condition(HEALTHY, "Unknown", "ComponentUnknown", message)
    if awaited:
        return Condition(HEALTHY, "Unknown", "ComponentUnknown", f"waiting for a report on {', '.join(awaited)}")
    message = f"every installed component works: {', '.join(each.type for each in (*passing, *counted))}"
    message += "".join(f"; {each.type} is False during a rollout" for each in passing)
    note = f"; this installation cannot check {', '.join(unchecked)}" if unchecked else ""
    return Condition(HEALTHY, "True", ROLLING_OUT if passing else "ComponentsWork", message + note)


def rank(status: str) -> int:
    """The worst status has the lowest rank."""
    return _WORST_FIRST.index(status if status in _WORST_FIRST else "Unknown")
