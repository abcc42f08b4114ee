"""A queue of requests in a folder: numbered segment files, and a cursor at the oldest request that is not done.

Only a backlog is synced. While a store keeps up, the files are deleted before they reach the disk.
"""

import os
import struct
from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from threading import Lock, RLock
from typing import NamedTuple
from zlib import crc32

from promstage.sidecar.files import sync
from promstage.sidecar.spool.buffers import allocate

_HEADER = struct.Struct("<IId")  # The length and the checksum of the body, and the time at which it arrived.
_CURSOR = struct.Struct("<QQ")


class Position(NamedTuple):
    segment: int
    offset: int


class Record(NamedTuple):
    """`body` is None for the `size` bytes of a segment that the disk has damaged."""

    body: memoryview | None
    arrived_at: float
    size: int
    end: Position


class Queue:
    """Its methods raise `OSError`."""

    def __init__(self, folder: Path, segment_bytes: int) -> None:
        folder.mkdir(exist_ok=True)
        self.folder, self._segment_bytes, self.lock = folder, segment_bytes, RLock()
        segments = sorted((int(each.name), each.stat().st_size) for each in folder.iterdir() if each.name.isdecimal())
        self._sizes = dict(segments)
        self._cursor_file, self.cursor = folder / "cursor", Position(0, 0)
        with suppress(FileNotFoundError, struct.error):
            self.cursor = Position(*_CURSOR.unpack(self._cursor_file.read_bytes()))
        # The last run may have ended inside a request, so this one starts a new segment.
        self._writing = max([self.cursor.segment, *self._sizes]) + 1
        self.size = sum(self._sizes.values())
        self._newest: dict[Position, Record] = {}  # While a store keeps up, no request is read back from its file.
        self._unsynced, self._sync_lock = set(self._sizes), Lock()
        self._end = self._end_at_last_look = Position(0, 0)
        self._delete_done()

    @property
    def waiting_bytes(self) -> int:
        with self.lock:
            return self.size - min(self.cursor.offset, self._sizes.get(self.cursor.segment, 0))

    def append(self, body: memoryview, arrived_at: float) -> None:
        header = _HEADER.pack(len(body), crc32(body), arrived_at)
        with self.lock:
            if self._sizes.get(self._writing, 0) >= self._segment_bytes:
                self._writing += 1
            before = self._sizes.setdefault(self._writing, 0)
            try:
                with open(self._path(self._writing), "ab") as file:  # noqa: PTH123
                    file.write(header)
                    file.write(body)
            except OSError:
                with suppress(FileNotFoundError):
                    os.truncate(self._path(self._writing), before)
                raise
            size = len(header) + len(body)
            self._sizes[self._writing] += size
            self.size += size
            self._unsynced.add(self._writing)
            self._end = Position(self._writing, before + size)
            record = Record(body, arrived_at, size, self._end)
            self._newest = {Position(self._writing, before): record} if self.waiting_bytes == size else {}

    def sync_backlog(self) -> None:
        """Syncs the queue if a request has waited since the last call."""
        has_waited, self._end_at_last_look = self.cursor < self._end_at_last_look, self._end
        if has_waited:
            self.sync()

    def sync(self) -> None:
        """Requests can be appended meanwhile, since a slow disk must not hold up the collector."""
        with self._sync_lock:
            with self.lock:
                segments, self._unsynced = sorted(self._unsynced), set()
            folders = (self.folder, self.folder.parent) if segments else ()
            for path in (*(Path(self._path(each)) for each in segments), *folders):
                with suppress(FileNotFoundError):  # Its requests have been sent meanwhile.
                    sync(path)

    def records(self) -> Iterator[Record]:
        """Those that are not done, oldest first."""
        record = self._read(self.cursor)
        while record:
            yield record
            record = self._read(record.end)

    def advance(self, position: Position) -> None:
        """Marks everything before `position` as done."""
        with self.lock:
            if position <= self.cursor:
                return
            self.cursor = position
            self._delete_done()
            cursor = os.open(self._cursor_file, os.O_WRONLY | os.O_CREAT, 0o600)
            try:
                os.write(cursor, _CURSOR.pack(*position))
            finally:
                os.close(cursor)

    def drop_oldest_segment(self) -> Iterator[Record]:
        """Yields its records that were not done."""
        with self.lock:
            following = next(iter(self._sizes), self._writing) + 1
            self._writing = max(self._writing, following)
            for record in self.records():
                if record.end.segment >= following:
                    break
                yield record
            self.advance(Position(following, 0))

    def clear(self) -> None:
        with self.lock:
            self._writing += 1
            self.advance(Position(self._writing, 0))

    def _delete_done(self) -> None:
        for segment in list(takewhile(lambda each: each < self.cursor.segment, self._sizes)):
            self.size -= self._sizes.pop(segment)
            self._unsynced.discard(segment)
            Path(self._path(segment)).unlink(missing_ok=True)

    def _path(self, segment: int) -> str:
        return f"{self.folder}/{segment:012}"

    def _read(self, position: Position) -> Record | None:
        with self.lock:
            for segment, size in self._sizes.items():
                offset = position.offset if segment == position.segment else 0
                has_more = segment >= position.segment and offset + _HEADER.size <= size
                if has_more and (record := self._record(Position(segment, offset), size)):
                    return record
        return None

    def _record(self, start: Position, segment_size: int) -> Record | None:
        """None for a request that was written only in part. The collector got no answer to it, and sent it again."""
        if start in self._newest:
            return self._newest.pop(start)
        with open(self._path(start.segment), "rb", buffering=0) as file:  # noqa: PTH123
            file.seek(start.offset)
            length, checksum, arrived_at = _HEADER.unpack(file.read(_HEADER.size))
            end = start.offset + _HEADER.size + length
            if end > segment_size:
                return None
            body = memoryview(allocate(length, self.folder))
            file.readinto(body)
        if not length or crc32(body) != checksum:
            return Record(None, 0, segment_size - start.offset, start._replace(offset=segment_size))
        return Record(body, arrived_at, end - start.offset, start._replace(offset=end))
