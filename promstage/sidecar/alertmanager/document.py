"""The values of a config with their places, for the checks and their messages."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import yaml

_PLAIN_KEY = re.compile(r"[a-zA-Z_-]{1,40}")


class Field(NamedTuple):
    """`line` is that of its key, and counts from 1."""

    path: tuple[str | int, ...]
    node: yaml.Node
    line: int

    @property
    def text(self) -> str:
        """Empty unless the value is a scalar."""
        return str(self.node.value) if isinstance(self.node, yaml.ScalarNode) else ""

    @property
    def key(self) -> str:
        """For an item of a list, the key of the list."""
        return next((part for part in reversed(self.path) if isinstance(part, str)), "")

    @property
    def name(self) -> str:
        """Such as `receivers[0].name`. An unusual key is left out, since a typo can turn a password into a key."""
        parts = (
            f"[{part}]" if isinstance(part, int) else f".{part if _PLAIN_KEY.fullmatch(part) else '*'}"
            for part in self.path
        )
        return "".join(parts).removeprefix(".")

    def children(self) -> list["Field"]:
        if isinstance(self.node, yaml.MappingNode):
            return [Field((*self.path, str(key.value)), value, _line(key)) for key, value in self.node.value]
        if isinstance(self.node, yaml.SequenceNode):
            return [Field((*self.path, index), item, _line(item)) for index, item in enumerate(self.node.value)]
        return []


class Document:
    """It has no fields when PyYAML cannot read the text. Only Alertmanager decides whether that is an error.

    With `is_valid`, for a text that Alertmanager or promstage has read already, it uses the faster parser.
    """

    def __init__(self, text: bytes, *, is_valid: bool = False) -> None:
        self.fields: list[Field] = []
        self.syntax_error_line = 0
        try:
            loader = yaml.CSafeLoader if is_valid else yaml.SafeLoader
            root = next(yaml.compose_all(text, loader), None)  # Alertmanager reads the first document.
            self.fields = list(_walk(Field((), root, 1), set())) if root else []
        except (yaml.YAMLError, RecursionError) as error:
            mark = getattr(error, "problem_mark", None)
            self.syntax_error_line = mark.line + 1 if mark else 0

    def field_at(self, line: int) -> Field | None:
        """The field that starts on this line, unless several values do."""
        found = [each for each in self.fields if each.line == line and each.path]
        is_one_value = all(found[-1].path[: len(each.path)] == each.path for each in found)
        return found[-1] if found and is_one_value else None


def _walk(field: Field, seen: set[int]) -> Iterator[Field]:
    """A value that aliases repeat is visited once, at its anchor."""
    if id(field.node) not in seen:
        seen.add(id(field.node))
        yield field
        for child in field.children():
            yield from _walk(child, seen)


def _line(node: yaml.Node) -> int:
    return int(node.start_mark.line) + 1
