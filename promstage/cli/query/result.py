"""The answer of `query`, as text and as JSON."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from monitoring.common.models import Json
from monitoring.node.meta_labels import Labels
from promstage.cli.query.plot import Point, Span, chart, number, plot_width, sparkline
from promstage.cli.terminal.printing import label_pairs, table
from status.wording import safe

_NAME = "__name__"
_FIGURES = ["MIN", "MAX", "LAST"]
_MOST_LABEL_COLUMNS = 8
# These keep a row within the longest line that is printed, so that its value is never cut off.
_LONGEST_LABEL, _LONGEST_SERIES = 200, 1600


@dataclass(frozen=True)
class Result:
    """`type` and `result` are as in Prometheus's API. `span` is that of a range query."""

    type: str
    result: list[Any]
    warnings: list[str]
    scope: str
    span: Span | None = None

    def json(self) -> Json:
        return {"resultType": self.type, "result": self.result, "warnings": self.warnings}

    def lines(self) -> Iterator[str]:
        if self.type in ("scalar", "string"):
            yield self.result[1] if self.type == "string" else number(float(self.result[1]))
        elif not self.result:
            yield f"No series {self.scope}."
        else:
            label_sets = [each["metric"] for each in self.result]
            shared = _shared(label_sets)
            yield from [_series_name(shared), ""] if shared else []
            columns = _label_columns(label_sets, shared)
            yield from self._values(columns) if self.type == "vector" else self._plots(columns)

    def _values(self, columns: list[list[str]]) -> Iterator[str]:
        values = ["VALUE", *map(_value, self.result)]
        return table([[*labels, value] for labels, value in zip(columns, values, strict=True)])

    def _plots(self, columns: list[list[str]]) -> Iterator[str]:
        """One series gets a chart. Several get one line each, scaled from its own lowest value to its highest."""
        series = list(map(_points, self.result))
        span = self.span or Span.around(series)
        rows = [[*labels, *each] for labels, each in zip(columns, [_FIGURES, *map(_figures, series)], strict=True)]
        if len(series) == 1:
            yield from (*chart(series[0], span, plot_width()), "")
        else:
            width = max(plot_width() - max(map(len, table(rows))), 24)
            lines = ["PLOT", *(sparkline(points, span, width) for points in series)]
            rows = [[*row, line] for row, line in zip(rows, lines, strict=True)]
        yield from table(rows)
        yield from ("", f"From {span}.")


def _figures(points: Sequence[Point]) -> list[str]:
    values = [value for _, value in points if not math.isnan(value)] or [math.nan]
    return [number(each) for each in (min(values), max(values), points[-1][1])]


def _points(series: Json) -> list[Point]:
    """A native histogram is plotted by its count of observations."""
    counts = [(at, each["count"]) for at, each in series.get("histograms") or []]
    return sorted((at, float(value)) for at, value in [*(series.get("values") or []), *counts])


def _value(sample: Json) -> str:
    if "histogram" not in sample:
        return number(float(sample["value"][1]))
    return ", ".join(f"{part} {number(float(sample['histogram'][1][part]))}" for part in ("count", "sum"))


def _shared(label_sets: Sequence[Labels]) -> Labels:
    return {name: value for name, value in label_sets[0].items() if all(each.get(name) == value for each in label_sets)}


def _series_name(labels: Labels) -> str:
    others = label_pairs({name: value for name, value in labels.items() if name != _NAME})
    return labels.get(_NAME, "") + (others and f"{{{others}}}")


def _label_columns(label_sets: Sequence[Labels], shared: Labels) -> list[list[str]]:
    """The heading and one row for each series, of the labels in which the series differ."""
    names = sorted({name for each in label_sets for name in each} - shared.keys())
    if len(names) > _MOST_LABEL_COLUMNS:
        own = ({name: value for name, value in each.items() if name not in shared} for each in label_sets)
        return [["SERIES"], *([safe(_series_name(each), _LONGEST_SERIES)] for each in own)]
    rows = [names, *([each.get(name, "") for name in names] for each in label_sets)]
    return [[safe(cell, _LONGEST_LABEL) for cell in row] for row in rows]
