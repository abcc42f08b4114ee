"""YAML as kubectl reads it, with the line of every field, and bounds on what a hostile file can cost."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from io import BytesIO
from itertools import islice
from typing import Any

import yaml

from monitoring.common.problems import Path

MAX_DEPTH = 100
MAX_VALUES = 1_000_000
MAX_TEXT = 64 * 2**20

_TOO_DEEP = f"nests deeper than {MAX_DEPTH} levels"
_WORDS: dict[str, bool | None] = {
    spelling: value
    for value, words in ((True, "y yes true on"), (False, "n no false off"), (None, "null ~"))
    for word in words.split()
    for spelling in (word, word.title(), word.upper())
} | {"": None}
_ESCAPES = re.compile(rb"\\\\|(\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2})")
_HINTS = {
    rb"^ *\t": "indent with spaces, not tabs",
    rb"\xc2\xa0": "replace the non-breaking space on this line or the one above",
    rb"^```": "remove the Markdown fence",
}
_INTEGER = re.compile(r"[-+]?(0[xob])?[0-9a-fA-F]{1,19}")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]{1,2})?")


class Unreadable(Exception):
    def __init__(self, line: int, cause: str) -> None:
        super().__init__(cause)
        self.line = line


class Mapping(dict[str, Any]):
    """`lines` also has the keys whose value is null. `repeated` has a key written twice, and its first line."""

    __slots__ = ("line", "lines", "repeated")
    line: int
    lines: dict[str, int]
    repeated: tuple[str, int] | None


def line_of(root: Mapping, path: Path) -> int:
    """The line of the field at `path`, or of the nearest one above it that exists."""
    node: Any = root
    line = root.line
    with suppress(LookupError, TypeError):
        for part in path:
            parent, node = node, node[part]
            line = parent.lines.get(str(part), line) if isinstance(parent, Mapping) else getattr(node, "line", line)
    return line


def repeated_keys(node: Any, at: Path = ()) -> Iterator[tuple[Path, int]]:
    """The path of each key that is written twice, and the line of its first occurrence."""
    if isinstance(node, Mapping) and node.repeated:
        yield (*at, node.repeated[0]), node.repeated[1]
    for part, child in node.items() if isinstance(node, dict) else enumerate(node):
        if isinstance(child, dict | list):
            yield from repeated_keys(child, (*at, part))


def documents(data: bytes) -> Iterator[tuple[int, Any]]:
    """Each document with its first line. Null fields are left out, as the API server prunes them."""
    events = yaml.parse(_without_surrogates(data), yaml.CSafeLoader)
    builder = _Builder(events)
    try:
        for event in events:
            if isinstance(event, yaml.NodeEvent):
                builder.anchors.clear()
                yield _line(event), builder.value(event, 0)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        if "nesting depth" in str(error.problem):  # Reading ahead, libyaml can meet its own limit first.
            raise Unreadable(line, _TOO_DEEP) from None
        raise Unreadable(line, f"broken YAML: {error.problem}{_hint(data, line)}") from None
    except yaml.reader.ReaderError as error:
        line = data.count(b"\n", 0, error.position) + 1
        raise Unreadable(line, f"broken YAML: {error.reason}; save the file as UTF-8 text") from None
    except UnicodeDecodeError:
        raise Unreadable(1, "broken YAML: a tag is not UTF-8 text; put values that begin with ! in quotes") from None


def _without_surrogates(data: bytes) -> bytes:
    """libyaml reads JSON, except for a surrogate pair such as an escaped emoji, so those are decoded first."""
    if not re.match(rb'\s*\{\s*"', data):
        return data
    return _ESCAPES.sub(lambda pair: json.loads(b'"%s"' % pair[0]).encode() if pair[1] else pair[0], data)


def _hint(data: bytes, line: int) -> str:
    """The parser may notice a fault only on the line after it."""
    nearby = b"".join(islice(BytesIO(data), max(line - 2, 0), line))
    return next((f"; {hint}" for sign, hint in _HINTS.items() if re.search(sign, nearby, re.MULTILINE)), "")


@dataclass
class _Builder:
    """Counts a file's values, text and depth as they would be with every alias written out."""

    events: Iterator[Any]
    anchors: dict[str, tuple[Any, int, int, int]] = field(default_factory=dict)
    values: int = 0
    text: int = 0
    deepest: int = 0

    def value(self, event: Any, depth: int) -> Any:
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise Unreadable(_line(event), f"broken YAML: the alias *{event.anchor} has no anchor before it")
            value, values, text, height = self.anchors[event.anchor]
            self._count(event, values, text, depth + height)
            return value
        values, text, deepest, self.deepest = self.values, self.text, self.deepest, 0
        self._count(event, 1, len(getattr(event, "value", "")), depth)
        value = self._node(event, depth + 1)
        if event.anchor:
            self.anchors[event.anchor] = (value, self.values - values, self.text - text, self.deepest - depth)
        self.deepest = max(self.deepest, deepest)
        return value

    def _count(self, event: Any, values: int, text: int, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise Unreadable(_line(event), _TOO_DEEP)
        self.deepest = max(self.deepest, depth)
        self.values += values
        self.text += text
        if self.values > MAX_VALUES or self.text > MAX_TEXT:
            limits = f"{MAX_VALUES:,} values or {MAX_TEXT >> 20} MiB"
            raise Unreadable(_line(event), f"with its aliases written out, the file has over {limits}; split it")

    def _node(self, event: Any, depth: int) -> Any:
        if isinstance(event, yaml.ScalarEvent):
            is_text = event.style if event.tag is None else event.tag.endswith(":str")
            return event.value if is_text else _plain(event.value)
        if isinstance(event, yaml.SequenceStartEvent):
            return [self.value(child, depth) for child in self._children()]
        return self._mapping(event, depth)

    def _children(self) -> Iterator[Any]:
        while not isinstance(event := next(self.events), yaml.CollectionEndEvent):
            yield event

    def _mapping(self, start: Any, depth: int) -> Mapping:
        mapping = Mapping()
        mapping.line, mapping.lines, mapping.repeated = _line(start), {}, None
        merged: list[Any] = []
        for event in self._children():
            key, value = _key(self.value(event, depth), event), self.value(next(self.events), depth)
            if key == "<<" and not getattr(event, "style", ""):
                merged += value if isinstance(value, list) else [value]
                continue
            if key in mapping.lines:
                mapping.repeated = mapping.repeated or (key, mapping.lines[key])
                mapping.pop(key, None)
            mapping.lines[key] = _line(event)
            if value is not None:
                mapping[key] = value
        for source in merged:
            if not isinstance(source, Mapping):
                raise Unreadable(mapping.line, "broken YAML: << can merge only mappings")
            mapping.repeated = mapping.repeated or source.repeated
            for key in [key for key in source.lines if key not in mapping.lines]:
                mapping.lines[key] = source.lines[key]
                if key in source:
                    mapping[key] = source[key]
        return mapping


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1


def _key(key: object, event: Any) -> str:
    if isinstance(key, dict | list):
        raise Unreadable(_line(event), "a key must be text; if this is a template, render it first")
    return key if isinstance(key, str) else str(key).lower()


def _plain(text: str) -> object:
    """Go's reading of an unquoted scalar. PyYAML's differs on `y`, `1e3`, `12:30` and dates."""
    if text in _WORDS:
        return _WORDS[text]
    if text[0] not in "+-.0123456789":
        return text
    digits = text.replace("_", "")
    if _INTEGER.fullmatch(digits):
        with suppress(ValueError):
            number = int(digits, 8 if re.fullmatch(r"[-+]?0[0-7]+", digits) else 0)
            return number if abs(number) < 2**63 else float(number)
    if _FLOAT.fullmatch(digits):
        real = float(digits)
        return int(real) if real.is_integer() and abs(real) < 2**63 else real
    return text
