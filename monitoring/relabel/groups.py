"""The capture groups of a relabel rule's regex, and the references to them in its replacement."""

import re
from functools import lru_cache
from typing import NamedTuple

TOKEN = re.compile(
    r"\\Q.*?(?:\\E|\Z)|\\[xpP]\{[^}]{0,40}\}|\\[pP].|\\x..|\\.|\[\^?\]?(?:\[:\^?[a-z]+:\]|\\.|[^\]\\])*+\]"
    r"|\(\?P?<\w+>|\(\?[-imsU]*[:)]|\{[0-9]+(?:,[0-9]*)?\}|.",
    re.DOTALL,
)
"""One escape, character class, opening of a group, repeat count or character."""

REFERENCE = re.compile(r"\$(?:\$|\{(\w+)\}|(\w+))")


class CaptureGroup(NamedTuple):
    """`parent` is the number of the capture group around it. Group 0 is the whole match."""

    name: str
    parent: int


@lru_cache(maxsize=8)
def groups_of(regex: str) -> tuple[CaptureGroup, ...]:
    """The position of a group in the result is its number."""
    groups, enclosing = [CaptureGroup("", 0)], [0]
    for token in TOKEN.findall(regex) if "(" in regex else ():
        if token == "(" or (token[0], token[-1]) == ("(", ">"):
            groups.append(CaptureGroup(token.partition("<")[2].removesuffix(">"), enclosing[-1]))
            enclosing.append(len(groups) - 1)
        elif (token[0], token[-1]) == ("(", ":"):
            enclosing.append(enclosing[-1])
        elif token == ")" and len(enclosing) > 1:
            enclosing.pop()
    return tuple(groups)


def references_in(replacement: str) -> list[str]:
    """Go takes the longest name after a `$`, so `$1_total` names the group `1_total`."""
    return [name for match in REFERENCE.finditer(replacement) if (name := match[1] or match[2])]


def numbers_of(reference: str, groups: tuple[CaptureGroup, ...]) -> list[int]:
    """The groups that a reference may stand for. Several may share a name."""
    if re.fullmatch("0|[1-9][0-9]{0,7}", reference):
        return [int(reference)] if int(reference) < len(groups) else []
    return [number for number, group in enumerate(groups) if group.name == reference]
