"""Routes and inhibit rules, held to the object's namespace, and the time intervals that routes name."""

from functools import partial
from typing import Any

from monitoring.common.durations import milliseconds
from monitoring.common.models import LABEL_NAME, Json
from monitoring.common.problems import Invalid, Path
from monitoring.kinds.coreos.tenancy import how_to_trust
from monitoring.kinds.routes.fields import (
    Conversion,
    Converter,
    Section,
    each_of,
    flag,
    list_of,
    matching,
    number,
    one_of,
    short_name,
    text,
)

_MAX_DEPTH = 20
_NAMESPACE_MATCHER = ("namespace=", "namespace!")


def own_name(value: Any, at: Path, conversion: Conversion) -> str | None:
    """The name of a receiver or a time interval among those of all objects."""
    obj = conversion.obj
    return short_name(value, at, conversion) and f"{obj.namespace}/{obj.name}/{value}"


def _quoted(value: str) -> str:
    """Alertmanager's two parsers of matchers share only these escapes."""
    return '"' + value.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


def _matcher_text(matcher: Json, at: Path, conversion: Conversion) -> str:
    name, value = matcher["name"], matcher.get("value", "")
    operator = matcher.get("match_type") or ("=~" if matcher.get("regex") else "=")
    if "~" in operator:
        conversion.notes.regex(value, (*at, "value"))
    return f"{name if LABEL_NAME.fullmatch(name) else _quoted(name)}{operator}{_quoted(value)}"


_MATCHERS = list_of(
    Section(
        {"name": short_name, "value": text, "matchType": one_of("=", "!=", "=~", "!~"), "regex": flag},
        required="name",
        finish=_matcher_text,
    )
)


def _held(matchers: list[str], at: Path, conversion: Conversion) -> list[str]:
    """In a trusted namespace, a matcher on the label `namespace` takes the place of the object's own namespace."""
    obj = conversion.obj
    own = f'namespace="{obj.namespace}"'
    others = [each for each in matchers if each != own]
    if any(each.startswith(_NAMESPACE_MATCHER) for each in others):
        if obj.trusted:
            return matchers
        conversion.notes.warn(at, f"only alerts of {obj.namespace} match; to match others, {how_to_trust(obj)}")
    return [own, *others]


def _interval(shortest: str, value: Any, at: Path, conversion: Conversion) -> str | None:
    if text(value, at, conversion) and milliseconds(value, at) < milliseconds(shortest):
        conversion.notes.warn(at, f"is raised to {shortest}, the shortest allowed")
        return shortest
    return value or None


def _group_by(value: Any, at: Path, conversion: Conversion) -> list[str] | None:
    names = list_of(short_name)(value, at, conversion)
    if names and "..." in names and len(set(names)) > 1:
        raise Invalid(at, '"..." stands for all labels; list it alone, or remove it')
    return names and list(dict.fromkeys(names))


def _child_route(value: Any, at: Path, conversion: Conversion) -> Json:
    if at.count("routes") > _MAX_DEPTH:
        raise Invalid(at, f"routes nest more than {_MAX_DEPTH} levels deep; join some levels", "LimitExceeded")
    return dict(Section(_ROUTE_FIELDS)(value, at, conversion))


def _top_route(route: Json, at: Path, conversion: Conversion) -> Json:
    """It always continues, so that the routes of other objects and of the administrator see the alert too."""
    return route | {"matchers": _held(route.get("matchers", []), (*at, "matchers"), conversion), "continue": True}


_ROUTE_FIELDS: dict[str, Converter] = {
    "receiver": own_name,
    "matchers": _MATCHERS,
    "continue": flag,
    "groupBy": _group_by,
    "groupWait": partial(_interval, "0s"),
    "groupInterval": partial(_interval, "5s"),
    "repeatInterval": partial(_interval, "30s"),
    **each_of(list_of(own_name), "muteTimeIntervals activeTimeIntervals"),
    "routes": list_of(_child_route),
}
ROUTE = Section(_ROUTE_FIELDS, required="receiver", finish=_top_route)
_SIDES = {"sourceMatch": "source_matchers", "targetMatch": "target_matchers"}


def _held_sides(rule: Json, at: Path, conversion: Conversion) -> Json:
    return rule | {name: _held(rule.get(name, []), (*at, side), conversion) for side, name in _SIDES.items()}


INHIBIT_RULE = Section(dict.fromkeys(_SIDES, _MATCHERS) | {"equal": list_of(short_name)}, "", _SIDES, _held_sides)


def _check_times(times: Json, at: Path, _: Conversion) -> Json:
    if times["start_time"] >= times["end_time"]:
        raise Invalid((*at, "endTime"), "is not after startTime; for a night, end at 24:00 and add a range from 00:00")
    return times


def _days(days: Json, at: Path, _: Conversion) -> str:
    for name in (name for name, day in days.items() if abs(day) > 31):
        raise Invalid((*at, name), "is not a day; use 1 to 31, or -1 to -31 to count from the month's end")
    return ":".join(map(str, days.values()))


def _ranges(one: str, example: str) -> Converter:
    return list_of(matching(f"({one})(:({one}))?", example))


_TIME = matching("([01][0-9]|2[0-3]):[0-5][0-9]|24:00", "09:30")
_MONTH = "january|february|march|april|may|june|july|august|september|october|november|december|1[0-2]|[1-9]"
_PERIOD = Section(
    {
        "times": list_of(Section(each_of(_TIME, "startTime endTime"), "startTime endTime", finish=_check_times)),
        "weekdays": _ranges("(sun|mon|tues|wednes|thurs|fri|satur)day", "monday or monday:friday"),
        "daysOfMonth": list_of(Section(each_of(number(), "start end"), required="start", finish=_days)),
        "months": _ranges(_MONTH, "may, may:august or 5:8"),
        "years": _ranges("2[0-9]{3}", "2030 or 2030:2035"),
    }
)
TIME_INTERVAL = Section({"name": own_name, "timeIntervals": list_of(_PERIOD)}, required="name")
