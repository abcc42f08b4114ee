"""YAML text in block layout with JSON values: it is faster than a YAML library, and no string is ambiguous."""

import re
from collections.abc import Iterator
from typing import Any

import orjson

Json = dict[str, Any]  # Alertmanager's sidecar imports this module, and `models` would load pydantic.

# JSON allows these characters unescaped, but YAML forbids them or reads them as line breaks.
_UNSAFE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


def inline(value: object) -> str:
    text = orjson.dumps(value).decode()
    if text.isascii() and "\x7f" not in text:
        return text
    return _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def non_empty(**fields: object) -> Json:
    return {name: value for name, value in fields.items() if value}


def mapping(fields: Json, indent: str = "") -> str:
    """One line for each field, and for each relabel rule. The field names are not quoted, so none may be a user's."""
    return "".join(_lines(fields, indent))


def item(fields: Json, indent: str = "") -> str:
    return f"{indent}- {mapping(fields, indent + '  ')[len(indent) + 2 :]}"


def _lines(fields: Json, indent: str) -> Iterator[str]:
    for name, value in fields.items():
        if name.endswith("relabel_configs"):
            yield f"{indent}{name}:\n"
            yield from (f"{indent}- {inline(rule)}\n" for rule in value)
        else:
            yield f"{indent}{name}: {inline(value)}\n"
