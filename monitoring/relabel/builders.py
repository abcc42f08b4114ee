"""Builds promstage's own relabel rules in the config's form, with Prometheus's defaults left out."""

import re

from monitoring.common.models import Json
from monitoring.common.regexes import loadable

_DOLLAR = re.compile(r"\$(?!\(NODE_NAME\))")


def verbatim(text: str) -> str:
    """Escapes `text` for a replacement, where a `$` would name a group."""
    return _DOLLAR.sub("$$", text) if "$" in text else text


def keep(sources: list[str], regex: str) -> Json:
    return {"action": "keep", "source_labels": sources, "regex": loadable(regex)}


def drop(sources: list[str], regex: str) -> Json:
    return {"action": "drop", "source_labels": sources, "regex": loadable(regex)}


def constant(label: str, value: str) -> Json:
    return {"target_label": label, "replacement": verbatim(value)}


def write(label: str, sources: list[str], **regex_and_replacement: str) -> Json:
    return {"target_label": label, "source_labels": sources, **regex_and_replacement}
