"""Prometheus's relabeling. A label with an empty value and an absent one are the same thing."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from hashlib import md5
from typing import Any, NamedTuple, Self

from monitoring.common.models import Json
from monitoring.common.regexes import compiled

Labels = dict[str, str]

_LABEL_NAME = re.compile(r"[a-zA-Z_][a-zA-Z0-9_]*")
_REFERENCE = re.compile(r"\$(?:\$|\{(\w+)\}|(\w+))")
_GROUP_NUMBER = re.compile(r"0|[1-9][0-9]{0,8}")


class RelabelRule(NamedTuple):
    """A rule with every default filled in, so that two spellings of it are equal."""

    action: str = "replace"
    source_labels: tuple[str, ...] = ()
    separator: str = ";"
    regex: str = "(.*)"
    target_label: str = ""
    replacement: str = "$1"
    modulus: int = 0

    @classmethod
    def read(cls, rule: Json) -> Self:
        return cls(
            action=_text(rule.get("action", "replace")).lower(),
            source_labels=tuple(rule.get("source_labels") or ()),
            separator=_text(rule.get("separator", ";")),
            regex=_text(rule.get("regex", "(.*)")),
            target_label=_text(rule.get("target_label")),
            replacement=_text(rule.get("replacement", "$1")),
            modulus=int(rule.get("modulus") or 0),
        )

    def source_text(self, labels: Mapping[str, str]) -> str:
        """The text that the regex must match."""
        return self.separator.join([labels.get(name, "") for name in self.source_labels])

    def apply(self, labels: Labels) -> bool:
        """Changes `labels` in place, and tells whether they are kept."""
        text = self.source_text(labels)
        if self.action in ("keep", "drop"):
            return _matches(self.regex, text) == (self.action == "keep")
        if self.action in ("keepequal", "dropequal"):
            return (labels.get(self.target_label, "") == text) == (self.action == "keepequal")
        for name, value in self._writes(labels, text):
            if value:
                labels[name] = value
            else:
                labels.pop(name, None)
        return True

    def _writes(self, labels: Labels, text: str) -> list[tuple[str, str]]:
        match self.action:
            case "replace":
                name = _substitute(self.regex, text, self.target_label) or ""
                valid = _LABEL_NAME.fullmatch(name)
                return [(name, _substitute(self.regex, text, self.replacement) or "")] if valid else []
            case "lowercase":
                return [(self.target_label, "".join(letter.lower()[0] for letter in text))]
            case "uppercase":
                return [(self.target_label, "".join(map(_upper, text)))]
            case "hashmod":
                digest = md5(text.encode(), usedforsecurity=False).digest()
                return [(self.target_label, str(int.from_bytes(digest[8:]) % self.modulus))]
            case "labelmap":
                renamed = [(_substitute(self.regex, name, self.replacement), labels[name]) for name in sorted(labels)]
                return [(name, value) for name, value in renamed if name is not None]
            case "labeldrop" | "labelkeep":
                return [(name, "") for name in labels if _matches(self.regex, name) == (self.action == "labeldrop")]
        raise ValueError(f"unknown relabel action {self.action!r}")


def relabel(labels: Mapping[str, str], rules: Iterable[Json]) -> dict[str, str] | None:
    """The labels after `rules`, those that begin with `__` included, or None when a rule drops them."""
    current = {name: value for name, value in labels.items() if value}
    return current if all(RelabelRule.read(rule).apply(current) for rule in rules) else None


def _text(value: object) -> str:
    """Prometheus reads any YAML scalar into a string, and null as the empty one."""
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def _upper(letter: str) -> str:
    """Go maps letter to letter: `ß` stays, where Python makes `SS` of it."""
    return next((each for each in (letter.upper(), letter.title()) if len(each) == 1), letter)


@lru_cache(maxsize=256)
def _program(regex: str) -> Any:
    return compiled(regex)


@lru_cache(maxsize=16384)
def _matches(regex: str, text: str) -> bool:
    return _program(regex).search(text) is not None


@lru_cache(maxsize=16384)
def _substitute(regex: str, text: str, template: str) -> str | None:
    match = _program(regex).search(text)
    return None if match is None else _REFERENCE.sub(lambda found: _group(match, found[1] or found[2]), template)


def _group(match: Any, name: str | None) -> str:
    if name is None:
        return "$"
    index = int(name) if _GROUP_NUMBER.fullmatch(name) else match.re.groupindex.get(name)
    return "" if index is None or index > match.re.groups else match.group(index) or ""
