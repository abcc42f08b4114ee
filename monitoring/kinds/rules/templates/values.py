"""What is known of a template's values before it runs, and what each field and function makes of them."""

import re
from enum import Enum, auto
from typing import NamedTuple

from monitoring.common.notes import CheckNotes
from monitoring.common.regexes import compiled
from monitoring.common.sizes import LABEL_VALUE_BYTES, LABELS_OF_A_SERIES
from monitoring.promql.cost import TooCostly, regex_instructions
from monitoring.promql.syntax import Token

RESULTS_OF_A_QUERY = 100


class Kind(Enum):
    TEXT = auto()
    LABELS = auto()
    SAMPLE = auto()
    RESULTS = auto()
    ALERT = auto()
    # Only the data of Alertmanager's templates has these five.
    NOTIFICATION = auto()
    ALERTS = auto()
    PAIRS = auto()
    PAIR = auto()
    TEXTS = auto()
    OTHER = auto()
    """A number, a time, a histogram, or a value whose kind depends on the run."""


class Value(NamedTuple):
    """`size` bounds the bytes of the value as text, with all that it contains. `literal` is its text, if known."""

    kind: Kind
    size: int
    literal: str | None = None

    def joined(self, other: "Value") -> "Value":
        """What is known of a value that may be either of the two."""
        if self == other:
            return self
        return Value(self.kind if self.kind == other.kind else Kind.OTHER, max(self.size, other.size))


class Call(NamedTuple):
    """`steps` is what the call takes besides writing its result. `error_size` is what its error may quote."""

    result: Value
    steps: int = 1
    error_size: int = 0


def text(size: int) -> Value:
    return Value(Kind.TEXT, size)


NUMBER = Value(Kind.OTHER, 32)
LABEL_NAME, LABEL_VALUE = text(32), text(LABEL_VALUE_BYTES)
LABELS = Value(Kind.LABELS, LABELS_OF_A_SERIES * (LABEL_NAME.size + LABEL_VALUE.size + 2))
SAMPLE = Value(Kind.SAMPLE, LABELS.size + 2 * NUMBER.size)
RESULTS = Value(Kind.RESULTS, RESULTS_OF_A_QUERY * SAMPLE.size)
ALERT = Value(Kind.ALERT, SAMPLE.size + LABELS.size + LABEL_VALUE.size)
_TIME = Value(Kind.OTHER, 64)
_FIELDS = {"Labels": LABELS, "ExternalLabels": LABELS, "ExternalURL": LABEL_VALUE, "Value": NUMBER}
_TIME_METHODS = ("Add", "AddDate", "After", "Before", "Compare", "Equal", "In", "Round", "Sub", "Truncate")

_FIXED = {
    **dict.fromkeys(("ge", "gt", "le", "lt", "not", "len", "now", "parseDuration", "value"), Call(NUMBER)),
    **dict.fromkeys(("humanize", "humanize1024", "humanizePercentage"), Call(text(32), 3)),
    **dict.fromkeys(("humanizeDuration", "humanizeTimestamp"), Call(text(64), 3)),
    **dict.fromkeys(("externalURL", "pathPrefix", "label", "strvalue"), Call(LABEL_VALUE)),
    **dict.fromkeys(("toTime", "toDuration"), Call(_TIME)),
    "first": Call(SAMPLE),
    "sortByLabel": Call(RESULTS, 500),
    "query": Call(RESULTS, 500),
}
# How many bytes each function may write for a byte of its arguments.
_GROWTH = {
    **dict.fromkeys(("print", "println", "safeHtml", "stripDomain", "stripPort"), 1),
    **dict.fromkeys(("title", "toLower", "toUpper"), 2),
    **dict.fromkeys(("graphLink", "tableLink", "urlquery", "urlQueryEscape"), 3),
    **dict.fromkeys(("html", "js"), 6),
}
_LONGEST_LINK_PREFIX = 32
_LONGEST_FLOAT = 320
_REPLACEMENT_BYTES_PER_STEP = 100
# The lookahead tries every %, so that no way of escaping one can hide a verb.
_VERB = re.compile(r"%(?=([-+# 0-9.*\[\]]*)(.?))", re.DOTALL)
_REFERENCE = re.compile(r"\$(?:\w+|\{\w+\})", re.ASCII)
_MATCHES_ONCE = re.compile(r"\^(?![*?{]|\\Q|\(\?[-imsU]*\))[^|]*")


def field_of(value: Value, name: Token, arguments: list[Value]) -> Value:
    """A field of a time or a histogram may be a method, which takes `arguments`."""
    if arguments:
        return _method(name, arguments)
    if value.kind == Kind.LABELS:
        return LABEL_VALUE
    if value.kind in (Kind.ALERT, Kind.SAMPLE):
        return _FIELDS.get(name.text[1:], NUMBER)
    return Value(Kind.OTHER, max(value.size, _TIME.size))


def _method(name: Token, arguments: list[Value]) -> Value:
    if name.text == ".Format":
        return text(4 * arguments[0].size)
    if name.text[1:] not in _TIME_METHODS:
        raise TooCostly(
            name, f"{name} may not take arguments, as only a time's methods such as .Format do; remove them"
        )
    return _TIME


def call(name: Token, arguments: list[Value], notes: CheckNotes) -> Call:
    """A call with wrong arguments ends the template, so any result will do for it."""
    function, size = name.text, sum(each.size + 1 for each in arguments)
    if function in _FIXED:
        # The error for text that cannot be parsed quotes it, with escapes.
        return _FIXED[function]._replace(error_size=4 * sum(each.size for each in arguments if each.kind == Kind.TEXT))
    if not arguments:
        return Call(text(1))
    if function in _GROWTH:
        return Call(text(_GROWTH[function] * size + _LONGEST_LINK_PREFIX * function.endswith("Link")))
    match function:
        case "and" | "or":
            return Call(_any_of(arguments))
        case "eq" | "ne":
            # The error for a map or a struct quotes it.
            return Call(NUMBER, error_size=sum(each.size for each in arguments if each.kind != Kind.TEXT))
        case "args":
            return Call(Value(Kind.OTHER, size + 16 * len(arguments)))
        case "index":
            return Call(_indexed(arguments[0], len(arguments) - 1))
        case "slice":
            return Call(arguments[0]._replace(literal=None))
        case "printf":
            layout = _literal(name, arguments[0], "format")
            return Call(text(_formatted_size(name, layout, arguments[1:])), 1 + layout.count("%"))
        case "match" | "reReplaceAll":
            return _regex_call(name, arguments, notes)
    raise TooCostly(name, f"the cost of {name} cannot be known in advance; remove it")


def _any_of(values: list[Value]) -> Value:
    result = values[0]
    for value in values:
        result = result.joined(value)
    return result


def _indexed(value: Value, keys: int) -> Value:
    element = {Kind.LABELS: LABEL_VALUE, Kind.RESULTS: SAMPLE}.get(value.kind) if keys == 1 else None
    return element or Value(Kind.OTHER, max(value.size, NUMBER.size))


def _literal(name: Token, argument: Value, what: str) -> str:
    if argument.literal is None:
        raise TooCostly(name, f"the {what} of {name} is built at run time, so its cost is unknown; write it in quotes")
    return argument.literal


def _formatted_size(name: Token, layout: str, arguments: list[Value]) -> int:
    verbs = _VERB.findall(layout)
    flags = " ".join(each for each, _ in verbs)
    if "*" in flags:
        raise TooCostly(name, "a width that is given as * can have any size; write the number in the format")
    # Go pads each element of a map or a struct on its own, and names the type of each that a verb does not fit.
    elements = [1 if each.kind == Kind.TEXT else each.size // 16 for each in arguments]
    sizes = [each.size + 16 * count for each, count in zip(arguments, elements, strict=True)]
    written = sum(sizes) + (len(verbs) * max(sizes, default=0) if "[" in flags else 0)
    escapes = "#" in flags or any(verb in ("q", "x", "X", "b") for _, verb in verbs)
    widths = sum(int(digits.lstrip("0")[:9] or 0) for digits in re.findall("[0-9]+", flags))
    floats = sum(verb in ("f", "F") for _, verb in verbs)
    fixed = len(layout.encode()) + 16 * len(verbs) + _LONGEST_FLOAT * floats
    return fixed + written * (5 if escapes else 1) + widths * max([1, *elements])


def _regex_call(name: Token, arguments: list[Value], notes: CheckNotes) -> Call:
    """Each call compiles the regex. Each search copies the groups, and with a repeat may read all the text."""
    regex, size = _literal(name, arguments[0], "regex"), arguments[-1].size
    instructions = regex_instructions(regex, name, notes)
    searches = 1 if name.text == "match" or _MATCHES_ONCE.fullmatch(regex) else size + 1
    rereads = searches if re.search("[*+{]", regex) else min(searches, instructions)
    steps = instructions + instructions * size * (10 * regex.count("(") + 20 + rereads) // 2000
    if name.text == "match" or len(arguments) != 3:
        return Call(NUMBER, steps)
    replacement = arguments[1]
    steps += searches * replacement.size // _REPLACEMENT_BYTES_PER_STEP + (replacement.literal or "").count("$")
    return Call(text(_replaced_size(regex, replacement, size, searches)), steps)


def _replaced_size(regex: str, replacement: Value, size: int, matches: int) -> int:
    """Matches do not overlap, so one reference to a group copies the text at most once in all."""
    if replacement.literal is None:
        return size + matches * replacement.size + size * replacement.size // 2
    plain, references = _REFERENCE.subn("", replacement.literal)
    # A reference with a name that is not ASCII stays in `plain`.
    added, copies = len(plain.encode()), references + plain.count("$")
    if matches > 1 and r"\b" not in regex and not compiled(regex, captures=False).search(""):
        return size * max(1, added + copies)
    return size * max(1, copies) + matches * added
