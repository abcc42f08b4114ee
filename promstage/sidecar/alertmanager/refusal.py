"""Why a config is refused, in words that quote none of its secrets."""

import re
from typing import NamedTuple, Self

from promstage.sidecar.alertmanager.document import Document, Field

_HIDDEN = "<hidden>"
# The values of these keys are names and paths, and so are safe to show.
_SHOWN_KEYS = re.compile(r"name|receiver|(mute|active)_time_intervals|templates|\w+_file")
_SHOWN_ERRORS = re.compile(r'function "\w+" not defined|undefined variable "\$\w*"|unexpected "[^\w\s]{1,2}" in \w+')
_NOT_FOUND = re.compile(r"(?<=^field )(?![a-zA-Z_]+ (?:not found|already set)).*(?= (?:not found|already set) in type)")
# Quotes in a value are not always escaped, so this reaches from the first quote to the last, or else to the end.
_QUOTED = re.compile(r"""["`](?:.*["`]|.*)|(?<!\w)'(?:.*'|.*)|\{.*\}""", re.DOTALL)


class Refusal(NamedTuple):
    """`file` is empty for the config itself, and `line` is 0 when the fault has no place."""

    cause: str
    line: int = 0
    field: str = ""
    file: str = ""

    @classmethod
    def at(cls, field: Field, cause: str) -> Self:
        return cls(cause, field.line, field.name)


def redacted(error: str, document: Document) -> str:
    """Alertmanager's error with no value of the config in it, apart from names and paths."""
    if _SHOWN_ERRORS.fullmatch(error):
        return error
    shown = {each.text for each in document.fields if _SHOWN_KEYS.fullmatch(each.key)}
    secret = {each.text for each in document.fields if not _SHOWN_KEYS.fullmatch(each.key)} - shown
    error = _QUOTED.sub(lambda match: match[0] if match[0][1:-1] in shown else _HIDDEN, _NOT_FOUND.sub(_HIDDEN, error))
    for value in sorted((each for each in secret if len(each) > 2 and each in error), key=len, reverse=True):
        error = re.sub(rf"(?<![\w-]){re.escape(value)}(?![\w-])", _HIDDEN, error)
    return error[:300]
