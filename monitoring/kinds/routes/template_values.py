"""What is known of a notification's data before a template runs, and of Alertmanager's functions."""

from monitoring.common.notes import CheckNotes
from monitoring.common.parse import unknown_field
from monitoring.common.sizes import LABELS_OF_A_SERIES
from monitoring.kinds.rules.templates import values
from monitoring.kinds.rules.templates.functions import FUNCTIONS_OF_GO
from monitoring.kinds.rules.templates.values import LABEL_VALUE, LABELS, Call, Kind, Value, text
from monitoring.promql.cost import TooCostly
from monitoring.promql.syntax import SourceError, Token

ALERT = Value(Kind.ALERT, 2 * LABELS.size + 4 * LABEL_VALUE.size)
# Whatever a template makes of all the alerts has at least this size, which is how the analysis tells.
ALERTS, DATA = Value(Kind.ALERTS, 16 * 2**10), Value(Kind.NOTIFICATION, 16 * 2**10)
_PAIRS, _TEXTS = Value(Kind.PAIRS, LABELS.size), Value(Kind.TEXTS, LABELS.size)
_PAIR, _TIME = Value(Kind.PAIR, LABELS.size // LABELS_OF_A_SERIES), Value(Kind.OTHER, 64)
ELEMENTS = {Kind.ALERTS: ALERT, Kind.LABELS: LABEL_VALUE, Kind.PAIRS: _PAIR, Kind.TEXTS: LABEL_VALUE}

_OF_PAIRS = {"Names": _TEXTS, "Values": _TEXTS, "String": text(LABELS.size)}
_FIELDS: dict[Kind, dict[str, Value]] = {
    Kind.NOTIFICATION: {
        "Alerts": ALERTS,
        **dict.fromkeys(("GroupLabels", "CommonLabels", "CommonAnnotations", "RouteLabels"), LABELS),
        **dict.fromkeys(("Receiver", "Status", "ExternalURL", "NotificationReason"), LABEL_VALUE),
    },
    Kind.ALERTS: {"Firing": ALERTS, "Resolved": ALERTS},
    Kind.ALERT: {
        **dict.fromkeys(("Labels", "Annotations"), LABELS),
        **dict.fromkeys(("StartsAt", "EndsAt"), _TIME),
        **dict.fromkeys(("Status", "GeneratorURL", "Fingerprint"), LABEL_VALUE),
    },
    Kind.LABELS: {"SortedPairs": _PAIRS, "Remove": LABELS, **_OF_PAIRS},
    Kind.PAIRS: _OF_PAIRS,
    Kind.PAIR: {"Name": values.LABEL_NAME, "Value": LABEL_VALUE},
}

_FIXED = {
    **dict.fromkeys(("since", "toDate", "mustToDate", "addDuration"), Call(_TIME, 3)),
    "tz": Call(_TIME, 100),
    "routeLabels": Call(LABEL_VALUE, 50),
}
_GROWTH = {**dict.fromkeys(("trimSpace", "safeUrl", "urlUnescape", "base64decode"), 1), "base64encode": 2, "date": 4}
_LISTS = ("stringSlice", "list", "append", "dict")
_AS_IN_RULES = ("humanizeDuration", "match", "now", "reReplaceAll", "safeHtml", "title", "toLower", "toUpper")
FUNCTIONS = FUNCTIONS_OF_GO | {*_FIXED, *_GROWTH, *_LISTS, *_AS_IN_RULES, "join", "toJson"}
_BYTES_PER_ELEMENT = 16
# The named templates are Alertmanager's and the administrator's, so their cost is assumed.
_NAMED_TEMPLATE = Call(text(4 * 2**10), 500)


def field_of(value: Value, name: Token, arguments: list[Value]) -> Value:
    field, fields = name.text[1:], _FIELDS.get(value.kind)
    if value.kind == Kind.TEXTS and field == "Join" and arguments:
        return _joined(arguments[0], value)
    if fields is None:
        return values.field_of(value, name, arguments)
    if field not in fields and value.kind != Kind.LABELS:
        raise SourceError(name, f"{name} would fail every notification: {unknown_field(field[:80], list(fields))}")
    return fields.get(field, LABEL_VALUE)


def call(name: Token, arguments: list[Value], notes: CheckNotes) -> Call:
    """A call with wrong arguments ends the template, so any result will do for it."""
    function, size = name.text, sum(each.size for each in arguments)
    if function in _FIXED:
        return _FIXED[function]
    if function in _GROWTH:
        return Call(text(_GROWTH[function] * size + 4))
    if function in _LISTS:
        return Call(_listed(function, arguments), 1 + len(arguments))
    match function, arguments:
        case "template", [_, Value(Kind.OTHER)]:
            raise TooCostly(name, "a named template could range over this value without end; pass it a dot or alerts")
        case "template", _:
            return _NAMED_TEMPLATE
        case "index", [collection, _] if collection.kind in ELEMENTS:
            return Call(ELEMENTS[collection.kind])
        case "join", [separator, collection]:
            return Call(_joined(separator, collection))
        case "toJson", [value]:
            return Call(text(size if value.kind in _FIELDS else 6 * size + 2))
    return values.call(name, arguments, notes)


def _joined(separator: Value, collection: Value) -> Value:
    is_short = collection.kind in (Kind.TEXTS, Kind.PAIRS)
    count = LABELS_OF_A_SERIES if is_short else collection.size // _BYTES_PER_ELEMENT
    return text(collection.size + count * separator.size)


def _listed(function: str, arguments: list[Value]) -> Value:
    """A template may range over a list that is no larger than the values of an alert's labels."""
    are_short = all(each.kind == Kind.TEXT and each.size <= LABEL_VALUE.size for each in arguments)
    is_like_labels = function in ("stringSlice", "list") and are_short and len(arguments) <= LABELS_OF_A_SERIES
    size = sum(each.size + _BYTES_PER_ELEMENT for each in arguments)
    return Value(Kind.TEXTS if is_like_labels else Kind.OTHER, size)
