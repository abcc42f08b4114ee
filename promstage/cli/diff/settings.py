"""A config's settings in one spelling, so that two configs differ only where they mean something different."""

import re
from collections.abc import Iterator
from typing import Any

from monitoring.common.durations import UNITS, milliseconds
from monitoring.common.models import Json
from monitoring.common.problems import Invalid, Path, format_path
from monitoring.relabel.rule import RelabelRule

_DEFAULTS = {"scheme": "http", "metrics_path": "/metrics", "type": "Bearer"}
_TRUE_BY_DEFAULT = ("honor_timestamps", "follow_redirects")
_MEANINGFUL_WHEN_FALSE = (*_TRUE_BY_DEFAULT, "enable_match")
# The first two change no sample. The others repeat what the jobs say, or are compared by their effect.
_IGNORED = ("enable_http2", "enable_compression", "kubernetes_secrets", "job_name", "relabel_configs")
_VERBATIM = ("params", "endpoint_params", "external_labels", "headers")
_SECRET = re.compile(r"(^|\.)(password|client_secret|bearer_token|authorization\.credentials)$|\.headers\.")
_SECRET_IN_URL = re.compile(r"(?<=://)[^/]*@|[?#].*", re.DOTALL)
_WORD_TOKEN = re.compile(r"\w+|\(\?:|\)\?|.", re.ASCII | re.DOTALL)
_MOST_WORDS = 5000


def flattened(settings: Json) -> dict[str, Any]:
    return {format_path(path): value for path, value in _leaves(settings, ())}


def job_settings(fields: Json) -> dict[str, Any]:
    interval = _duration(fields.get("scrape_interval")) or 60_000
    timeout = _duration(fields.get("scrape_timeout")) or min(interval, 10_000)
    rules = _merged([RelabelRule.read(rule) for rule in fields.get("metric_relabel_configs") or []])
    timing = {"scrape_interval": _spelled(interval), "scrape_timeout": _spelled(timeout)}
    flat = flattened({**fields, **timing, "metric_relabel_configs": None})
    return flat | {f"metric_relabel_configs[{index}]": rule.without_defaults() for index, rule in enumerate(rules)}


def spelled_duration(text: object) -> str:
    """Return one spelling for all equal durations, and an empty string for zero."""
    return _spelled(_duration(text)) if _duration(text) else ""


def shown(path: str, value: Any) -> Any:
    if value is not None and _SECRET.search(path):
        return "(hidden)"
    is_url = isinstance(value, str) and path.endswith(("url", "endpoint"))
    return _SECRET_IN_URL.sub("", value) if is_url else value


def narrowed(before: Any, after: Any) -> tuple[Any, Any]:
    """When two rules differ only in a list of names, shortens each list to the names that the other lacks."""
    if not (isinstance(before, dict) and isinstance(after, dict) and before | {"regex": ""} == after | {"regex": ""}):
        return before, after
    old, new = (_words(rule.get("regex", ".")) for rule in (before, after))
    if len(old & new) < 2:
        return before, after
    removed, added = ("|".join(["...", *sorted(names)]) for names in (old - new, new - old))
    return before | {"regex": removed}, after | {"regex": added}


def _leaves(node: Any, at: Path) -> Iterator[tuple[Path, Any]]:
    name = at[-1] if at else ""
    if name in _IGNORED:
        return
    if name in _VERBATIM and isinstance(node, dict):
        yield from (((*at, str(key)), value) for key, value in node.items())
    elif name == "write_relabel_configs":
        yield from (((*at, index), RelabelRule.read(rule).without_defaults()) for index, rule in enumerate(node or []))
    elif isinstance(node, dict):
        for key, child in node.items():
            yield from _leaves(child, (*at, str(key)))
    elif isinstance(node, list):
        for index, child in enumerate(node):
            yield from _leaves(child, (*at, index))
    elif not _is_default(str(name), node):
        yield at, node


def _is_default(name: str, value: Any) -> bool:
    if name in _MEANINGFUL_WHEN_FALSE:
        return value is None or (value is True and name in _TRUE_BY_DEFAULT)
    return not value or value == _DEFAULTS.get(name)


def _duration(text: Any) -> int:
    try:
        return milliseconds(str(text))
    except Invalid:
        return 0


def _spelled(ms: int) -> str:
    unit = next(each for each in ("h", "m", "s", "ms") if not ms % UNITS[each])
    return f"{ms // UNITS[unit]}{unit}"


def _merged(rules: list[RelabelRule]) -> list[RelabelRule]:
    """Neighbouring rules that drop fixed names become one sorted list, however the names were grouped."""
    merged: list[RelabelRule] = []
    names: set[str] = set()
    for rule in rules:
        words = _words(rule.regex) if rule.action == "drop" else set()
        if words and names and merged[-1]._replace(regex=rule.regex) == rule:
            words |= names
            merged.pop()
        names = words
        merged.append(rule._replace(regex="|".join(sorted(names))) if names else rule)
    return merged


def _words(regex: str) -> set[str]:
    """Every text that the regex matches, if it has only words, groups, `|` and optional groups. Otherwise empty."""
    outer: list[tuple[set[str], set[str]]] = []
    done, current = set[str](), {""}
    for token in _WORD_TOKEN.findall(regex):
        if token in ("(", "(?:"):
            outer.append((done, current))
            done, current = set(), {""}
        elif token == "|":
            done, current = done | current, {""}
        elif token in (")", ")?") and outer:
            inner = done | current | ({""} if token == ")?" else set())
            done, heads = outer.pop()
            if len(heads) * len(inner) > _MOST_WORDS:
                return set()
            current = {head + tail for head in heads for tail in inner}
        elif token.replace("_", "a").isalnum():
            current = {head + token for head in current}
        else:
            return set()
    return done | current
