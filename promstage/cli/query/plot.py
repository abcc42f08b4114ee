"""Draws a series with block characters. It needs no colour, so a plot can be pasted anywhere."""

import math
import shutil
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import pairwise
from statistics import median
from typing import NamedTuple, Self

_BLOCKS = " ▁▂▃▄▅▆▇█"
_LEVELS = len(_BLOCKS) - 1
_HEIGHT = 8
_AXIS_WIDTH = 16
Point = tuple[float, float]
"""A time and a value."""


class Span(NamedTuple):
    """The times of the first and the last point, and the seconds between points."""

    start: float
    end: float
    step: float

    @classmethod
    def around(cls, series: Sequence[Sequence[Point]]) -> Self:
        """For the stored samples that a range selector gives. Their times are only roughly even."""
        intervals = [later - earlier for points in series for (earlier, _), (later, _) in pairwise(points)]
        start, end = min(points[0][0] for points in series), max(points[-1][0] for points in series)
        return cls(start, end, 1.5 * median(intervals) if intervals else 1)

    def clock(self, at: float) -> str:
        form = "%H:%M:%S" if self.end - self.start < 86_400 else "%b %d %H:%M"
        return datetime.fromtimestamp(at).strftime(form)

    def __str__(self) -> str:
        start, end = (datetime.fromtimestamp(at).astimezone() for at in (self.start, self.end))
        return f"{start:%Y-%m-%d %H:%M:%S} to {end:%Y-%m-%d %H:%M:%S %Z}"


def plot_width() -> int:
    return min(max(shutil.get_terminal_size().columns - _AXIS_WIDTH, 30), 120)


def number(value: float) -> str:
    """Six significant digits, and all digits before the point of a number such as a Unix time."""
    if not math.isfinite(value):
        return "NaN" if math.isnan(value) else "+Inf" if value > 0 else "-Inf"
    return f"{value:.0f}" if 1e5 <= abs(value) < 1e15 else f"{value:.6g}"


def sparkline(points: Sequence[Point], span: Span, width: int) -> str:
    return "".join(_BLOCKS[height] for height in _heights(_columns(points, span, width), _extent(points), _LEVELS))


def chart(points: Sequence[Point], span: Span, width: int) -> Iterator[str]:
    low, high = extent = _extent(points)
    heights = _heights(_columns(points, span, width), extent, _LEVELS * _HEIGHT)
    rows = range(_HEIGHT if low < high else 1)
    labels = {rows[0]: number(low), rows[-1]: number(high)}
    margin = max(map(len, labels.values()))
    for row in reversed(rows):
        blocks = (_BLOCKS[min(max(height - row * _LEVELS, 0), _LEVELS)] for height in heights)
        yield f"{labels.get(row, ''):>{margin}} {'┤' if row in labels else '│'}{''.join(blocks)}"
    yield f"{'':{margin}} └{'─' * width}"
    start = span.clock(span.start)
    yield f"{'':{margin}}  {start}{span.clock(span.end):>{width - len(start)}}"


def _extent(points: Sequence[Point]) -> tuple[float, float]:
    values = [value for _, value in points if math.isfinite(value)] or [math.nan]
    return min(values), max(values)


def _columns(points: Sequence[Point], span: Span, width: int) -> list[float | None]:
    """A point covers the columns up to the next step. A column has its highest value, so that no spike is lost."""
    columns: list[float | None] = [None] * width
    per_second = width / (span.end + span.step - span.start)
    following = [at for at, _ in points[1:]] + [math.inf]
    for (at, value), next_at in zip(points, following, strict=True):
        first, after = (round((each - span.start) * per_second) for each in (at, min(at + span.step, next_at)))
        first = min(max(first, 0), width - 1)
        for index in range(first, min(max(after, first + 1), width)) if math.isfinite(value) else ():
            earlier = columns[index]
            columns[index] = value if earlier is None else max(earlier, value)
    return columns


def _heights(columns: Sequence[float | None], extent: tuple[float, float], levels: int) -> list[int]:
    """The lowest value has the height 1, so that it differs from a gap."""
    low, high = (each / 2 for each in extent)  # The difference of two halves cannot overflow.
    return [
        0 if value is None else 1 + round((value / 2 - low) / (high - low or 1) * (levels - 1)) for value in columns
    ]
