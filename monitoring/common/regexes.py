"""Regexes as Prometheus reads them: Go's syntax, anchored at both ends. A regex that only RE2 takes is refused."""

import re
from collections import Counter
from functools import lru_cache
from itertools import accumulate
from math import isqrt
from typing import Any

import re2

from monitoring.common.problems import Invalid, Path, quote
from monitoring.common.values import NODE_NAME

MAX_COST = 500_000
"""The limit for all regexes of one resource, in RE2 instructions. Compiling them takes about a quarter of a second."""

FIXED_COST = 30
"""What any regex costs a collector besides its instructions, in the same unit."""

_MAX_REPEAT = _MAX_HEIGHT = 1000
_LONGEST_NODE_NAME = ".".join(["n" * 63] * 4)[:253]
_REPEAT = re.compile(r"\{([0-9]+)(?:,([0-9]*))?\}")
_TOKEN = re.compile(
    r"\\Q.*?(?:\\E|\Z)"
    r"|(?:\\[xpP]\{[^}]{0,40}\}|\\.|\[\^?\]?(?:\[:\^?[a-z]+:\]|\\.|[^\]\\])*+\]?|\.)[*+]?"
    r"|\(\?P?<[^>]{0,1000}>|\(\?[-imsU]*\)|\(\??|[)|?]|\{[0-9]+(?:,[0-9]*)?\}",
    re.DOTALL,
)


def _options(*, never_capture: bool) -> Any:
    options = re2.Options()
    options.log_errors, options.never_capture = False, never_capture
    return options


_CAPTURING, _MATCHING = _options(never_capture=False), _options(never_capture=True)


def compiled(regex: str, *, captures: bool = True) -> Any:
    """Use `search` on it: the anchors are in the pattern, where Prometheus puts them."""
    return _compile(f"^(?:{regex})$", _CAPTURING if captures else _MATCHING)


def _compile(pattern: str, options: Any) -> Any:
    program = re2.compile(pattern, options)
    re2.purge()  # The library's cache would keep 128 programs of up to 8 MiB each.
    return program


def is_valid_unanchored(regex: str) -> bool:
    """False for `a)|(b`, which only the group around an anchored regex balances."""
    try:
        _compile(regex, _MATCHING)
    except re2.error:
        return False
    return True


def matches(regex: str, text: str) -> bool:
    """Whether a checked regex matches the whole text, on a node named `node`."""
    return _short_match(regex, text) if len(regex) + len(text) < 1000 else _match(regex, text)


def _match(regex: str, text: str) -> bool:
    return _recent_program(regex).search(text) is not None


_short_match = lru_cache(maxsize=2048)(_match)


@lru_cache(maxsize=4)
def _recent_program(regex: str) -> Any:
    return compiled(regex.replace(NODE_NAME, "node"), captures=False)


def literal(text: str) -> str:
    return NODE_NAME.join(re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", part) for part in text.split(NODE_NAME))


def loadable(regex: str) -> str:
    """Prometheus's YAML library takes `null` and `~` for null even in quotes, and a node may be named `null`."""
    return f"(?:{regex})" if regex in ("null", "~") or NODE_NAME in regex else regex


def cost(regex: str, at: Path) -> int:
    """Checks `regex`, and returns what it costs to compile. A regex that costs over MAX_COST is not compiled."""
    outcome = _cost_or_fault(regex)
    if isinstance(outcome, str):
        raise Invalid(at, f"{quote(regex)} is not a regex that Prometheus accepts ({outcome}); see RE2's syntax")
    return outcome


@lru_cache(maxsize=128)
def _cost_or_fault(regex: str) -> int | str:
    longest = regex.replace(NODE_NAME, _LONGEST_NODE_NAME)
    if len(longest) > MAX_COST:
        return len(longest)
    tokens = _TOKEN.findall(longest)
    if fault := _refused_by_go(tokens, len(longest)):
        return fault
    effort = _effort(Counter(tokens), len(longest))
    if effort > MAX_COST:
        return effort
    try:
        spent = max(effort, int(compiled(longest).programsize)) * (4 if NODE_NAME in regex else 1)
        if NODE_NAME in regex and spent <= MAX_COST and not _works_for_any_node_name(regex):
            return f"{NODE_NAME} must stand as plain text, outside brackets and escapes"
    except re2.error as error:
        return quote(error.args[0].decode(errors="replace"))[1:].removesuffix('"')
    return spent


def _works_for_any_node_name(regex: str) -> bool:
    word, _, group = (compiled(regex.replace(NODE_NAME, name)) for name in ("node", "9999", "(node)"))
    return bool(group.groups == word.groups + regex.count(NODE_NAME))


def _refused_by_go(tokens: list[str], length: int) -> str:
    for token in dict.fromkeys(tokens):
        if token.startswith(r"\C"):
            return r"Go has no \C"
        if token.startswith("(") and not token.isascii():
            return "a group's name must be ASCII"
        if max(_bounds(token)) > _MAX_REPEAT:
            return f"a repeat count is above {_MAX_REPEAT}"
    return "it nests too deeply" if _height(tokens, length) > _MAX_HEIGHT else ""


def _bounds(token: str) -> tuple[int, int]:
    """The lower and the upper bound of a counted repeat, and zeros for any other token."""
    match = _REPEAT.fullmatch(token)
    return (int(match[1][:9]), int((match[2] or match[1])[:9])) if match else (0, 0)


def _height(tokens: list[str], length: int) -> int:
    """An upper bound on the height of Go's syntax tree, which Go limits.

    Go factors out what alternatives begin with. That adds levels for each class or dot that two of them share,
    and for each place where they part; a chain of n such places takes about n * n / 2 characters.
    """
    depth = 2 + max(
        accumulate((token[0] == "(") - (token[0] in "()" and token[-1] == ")") for token in tokens), default=0
    )
    # Flags and empty quotes between repeats let those pile up with no group: `a+(?s)?(?s)+`.
    nesting = 4 * depth + sum(token == r"\Q\E" or (token[0], token[-1]) == ("(", ")") for token in tokens)
    bars = tokens.count("|")
    if not bars:
        return nesting
    shareable = sum(token not in ("(", ")", "|", "?", r"\.") and token[-1] not in "*+" for token in tokens)
    return nesting + shareable + 2 * min(bars, isqrt(2 * length * (depth - 1)))


def _effort(tokens: Counter[str], length: int) -> int:
    """Estimates the compile work that a program's size does not show, such as for parts that `{0}` discards."""
    effort, optional = length, tokens["?"]
    for token, count in tokens.items():
        least, most = _bounds(token)
        optional += count * max(most - least, 0)
        properties = token.count(r"\p") + token.count(r"\P")
        wide_ranges = token.count("-") if r"\x{" in token or not token.isascii() else 0
        effort += count * (most + 200 * (properties + wide_ranges) + token.count("[:") * length // 2000)
    return effort + optional**2 // 300
