"""Prints an answer. Control characters that a tenant has put in a name or a message are escaped."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Protocol

from monitoring.common.models import Json
from monitoring.common.text import inline
from monitoring.scrape.targets import Target
from status.wording import safe

_LONGEST_LINE = 2000
_MOST_LINES = 5


class Answer(Protocol):
    def json(self) -> Json: ...

    def lines(self) -> Iterable[str]: ...


def as_text(answer: Answer) -> str:
    return "\n".join(safe(line, _LONGEST_LINE).rstrip() for line in answer.lines())


def as_json(answer: Answer, indent: int | None = 2) -> str:
    return json.dumps(answer.json(), indent=indent, default=str)


def show(answer: Answer, output: str) -> None:
    print(as_json(answer) if output == "json" else as_text(answer))


def table(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    """Cells are escaped before they are measured, so that a control character does not shift the columns."""
    rows = [[safe(cell, _LONGEST_LINE) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip() for row in rows)


def label_pairs(labels: Mapping[str, str]) -> str:
    return ", ".join(f"{name}={inline(value)}" for name, value in labels.items())


def first_few(lines: Iterable[str]) -> list[str]:
    distinct = list(dict.fromkeys(lines))
    more = len(distinct) - _MOST_LINES
    return distinct if more <= 1 else [*distinct[:_MOST_LINES], f"and {more} more"]


def unseen_lines(unseen: Sequence[str]) -> list[str]:
    return ["", "Not seen:", *(f"  {each}" for each in unseen)] if unseen else []


def target_json(target: Target) -> Json:
    place = {"object": str(target.candidate), "node": target.candidate.node}
    return {"job": target.job, **place, "url": target.url, "labels": target.labels}
