"""Builds promstage's own relabel rules in the config's form, with Prometheus's defaults left out."""

import re

from monitoring.common.models import Json
from monitoring.common.regexes import loadable

_DOLLAR = re.compile(r"\$(?!\(NODE_NAME\))")
_SPECIAL = re.compile(r"(?<=\$)(?=[({])|\A(?=[?~])|(?<=\Anull)\Z")


def verbatim(text: str) -> str:
    """Escapes `text` for a replacement, where a `$` would name a group."""
    return _DOLLAR.sub("$$", text) if "$" in text else text


def keep(sources: list[str], regex: str) -> Json:
    return {"action": "keep", "source_labels": sources, "regex": loadable(regex)}


def drop(sources: list[str], regex: str) -> Json:
    return {"action": "drop", "source_labels": sources, "regex": loadable(regex)}


def constant(label: str, value: str) -> Json:
    return {"target_label": label, "replacement": verbatim(value)}


def any_text(label: str, value: str) -> Json:
    """Like `constant`, for a value in which nothing is a variable or YAML's syntax. `$9` expands to nothing."""
    text = _SPECIAL.sub("$9", value.replace("$", "$$"))
    return {"target_label": label, "replacement": text}


def write(label: str, sources: list[str], **regex_and_replacement: str) -> Json:
    return {"target_label": label, "source_labels": sources, **regex_and_replacement}
