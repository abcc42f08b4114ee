"""Counts the series in Prometheus's write-ahead log, which must not be compressed.

The log has each series that Prometheus holds in memory, also those of failed scrapes and those that have gone away.
No target can hide one from it, as it could from the metric `scrape_series_added`.
"""

import os
import re
from collections import Counter
from contextlib import suppress
from pathlib import Path

from promstage.sidecar.protobuf import read_varint

TARGET_WEIGHT = 30
"""A target takes as much memory as this many series. Each has one series `up`."""
ORDINARY_BYTES = 400
"""A series counts once more for each such number of bytes in its labels."""

_PAGE, _HEADER = 32 * 2**10, 7
_FULL, _FIRST, _MIDDLE, _LAST = 1, 2, 3, 4
_SERIES_RECORD = 1
_CHECKPOINT = re.compile(r"checkpoint\.(\d+)")


class _SeriesRecord:
    """The new series of one scrape. They are a tenant's only if all have its namespace."""

    def __init__(self) -> None:
        self.namespaces: set[bytes] = set()
        self.weight, self._rest = 0, b""

    @property
    def owner(self) -> str:
        return next(iter(self.namespaces)).decode(errors="replace") if len(self.namespaces) == 1 else ""

    def feed(self, fragment: bytes) -> None:
        data, start = self._rest + fragment, 0
        with suppress(IndexError):  # The last series goes on in the next fragment.
            while start < len(data):
                start = self._read_series(data, start)
        self._rest = data[start:]

    def _read_series(self, data: bytes, start: int) -> int:
        """A series is an id of 8 bytes, the number of its labels, and each name and value after its length."""
        count, at = read_varint(data, start + 8)
        namespace, is_up = b"", False
        for _ in range(count):
            length, name_at = (data[at], at + 1) if data[at] < 128 else read_varint(data, at)
            at = name_at + length
            size, value_at = (data[at], at + 1) if data[at] < 128 else read_varint(data, at)
            at = value_at + size
            if length == 9 and data.startswith(b"namespace", name_at):
                namespace = data[value_at:at]
            elif size == 2 and data.startswith(b"__name__\2up", name_at):
                is_up = True
        if at > len(data):
            raise IndexError
        if len(self.namespaces) < 2:
            self.namespaces.add(namespace)
        self.weight += 1 + (at - start) // ORDINARY_BYTES + TARGET_WEIGHT * is_up
        return at


class _Segment:
    """One file of the log. Each `read` goes on where the last one stopped."""

    def __init__(self, path: Path) -> None:
        self._path, self._offset = path, 0
        self._record: _SeriesRecord | None = None
        self._awaits_type = False
        self.series = Counter[str]()

    def read(self) -> None:
        if (size := self._path.stat().st_size) <= self._offset:
            return
        with self._path.open("rb", buffering=0) as file:
            while self._offset < size and self._read_fragment(file.fileno(), size):
                pass

    def _read_fragment(self, file: int, size: int) -> bool:
        """Returns False at a fragment that is still being written."""
        header = os.pread(file, _HEADER + 1, self._offset)
        if not header[0]:  # The rest of the page is empty.
            self._offset += _PAGE - self._offset % _PAGE
            return True
        kind, start, length = header[0], self._offset + _HEADER, int.from_bytes(header[1:3], "big")
        if start + length > size:
            return False
        self._offset = start + length
        if kind not in (_MIDDLE, _LAST):
            self._record, self._awaits_type = None, kind in (_FULL, _FIRST)
        if self._awaits_type and length:
            self._record = _SeriesRecord() if header[_HEADER] == _SERIES_RECORD else None
            self._awaits_type, start, length = False, start + 1, length - 1
        if self._record:
            self._record.feed(os.pread(file, length, start))
            if kind in (_FULL, _LAST):
                self.series[self._record.owner] += self._record.weight
        return True


class WalSeries:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._segments: dict[Path, _Segment] = {}
        self._counts = Counter[str]()

    def count(self) -> Counter[str]:
        """By namespace. The empty name has the series that are no tenant's."""
        with suppress(FileNotFoundError):  # Prometheus has yet to start, or has just deleted a segment.
            self._segments = {path: self._segments.get(path) or _Segment(path) for path in self._paths()}
            for segment in self._segments.values():
                segment.read()
            self._counts = sum((each.series for each in self._segments.values()), Counter[str]())
        return self._counts

    def _paths(self) -> list[Path]:
        """The newest checkpoint replaces the segments up to its number."""
        names = [each.name for each in self._folder.iterdir()]
        checkpoints = {int(match[1]): name for name in names if (match := _CHECKPOINT.fullmatch(name))}
        last = max(checkpoints, default=-1)
        older = list((self._folder / checkpoints[last]).iterdir()) if checkpoints else []
        return older + [self._folder / name for name in names if name.isdecimal() and int(name) > last]
