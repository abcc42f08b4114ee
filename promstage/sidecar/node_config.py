"""Reduces the stored config to this node's jobs.

The operator gzips each page of the config by itself. The result for a page is cached by its gzipped bytes, so after an
edit the sidecar reads one page. For a new pod, it reads the pages that have jobs for the pod's namespace.
"""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from hashlib import sha256
from io import BytesIO
from typing import NamedTuple

from monitoring.common.digest import PAGE_BREAK, hash_of_pages
from monitoring.common.gzipped import is_gzipped
from monitoring.node.pods import Pod
from monitoring.node.selection import JobSummary, PodIndex, select

_GZIP = 16 + zlib.MAX_WBITS
_CHUNK = 64 * 1024
# A gzip member is looked up by this many of its first bytes. No member is shorter.
_KEY_LENGTH = 20


class LayoutError(Exception):
    """The stored config is damaged, or was not gzipped page by page."""


class NodeConfig(NamedTuple):
    """`stored` is the gzip of this node's config. `hash` and `all_jobs` are of the whole config."""

    stored: bytes
    hash: str
    all_jobs: int


@dataclass(frozen=True)
class _Member:
    """One gzip member, or all of a config that is not gzipped. `selected` is the gzip of what `pods` need of it."""

    stored: bytes
    starts_page: bool
    page_digests: list[bytes]
    summary: JobSummary
    pods: list[Pod]
    selected: bytes


class Narrower:
    def __init__(self) -> None:
        self._known: dict[bytes, list[_Member]] = {}

    def narrow(self, stored: bytes, pods: tuple[Pod, ...]) -> NodeConfig:
        index, members, offset = PodIndex(pods), list[_Member](), 0
        while offset < len(stored):
            member = self._remembered(stored, offset)
            if not member or member.pods != _selectable_pods(member.summary, index):
                member = _read_member(stored, offset, index)
            if member.starts_page != bool(members):
                raise LayoutError("its gzip members are not its pages")
            members.append(member)
            offset += len(member.stored)
        self._known = {}
        for member in members:
            self._known.setdefault(member.stored[:_KEY_LENGTH], []).append(member)
        return NodeConfig(
            b"".join(member.selected for member in members),
            hash_of_pages(digest for member in members for digest in member.page_digests),
            sum(member.summary.jobs for member in members),
        )

    def _remembered(self, stored: bytes, offset: int) -> _Member | None:
        if not is_gzipped(stored):
            return None
        candidates = self._known.get(stored[offset : offset + _KEY_LENGTH], ())
        return next((member for member in candidates if stored.startswith(member.stored, offset)), None)


class _MemberReader:
    """Yields the lines of one member. Afterwards it has the member's end, and the digests of its pages."""

    def __init__(self, stored: bytes, offset: int) -> None:
        self._stored = stored
        self.end = offset
        self.starts_page: bool | None = None
        self.pages = [sha256()]

    def __iter__(self) -> Iterator[bytes]:
        for line in self._inflated_lines() if is_gzipped(self._stored) else self._plain_lines():
            if self.starts_page is None:
                self.starts_page = line == PAGE_BREAK
            elif line == PAGE_BREAK:
                self.pages.append(sha256())
            self.pages[-1].update(line)
            yield line

    def _plain_lines(self) -> Iterator[bytes]:
        self.end = len(self._stored)
        yield from BytesIO(self._stored)

    def _inflated_lines(self) -> Iterator[bytes]:
        inflater, rest = zlib.decompressobj(_GZIP), b""
        while not inflater.eof:
            packed = inflater.unconsumed_tail
            if not packed:
                packed = self._stored[self.end : self.end + _CHUNK]
                self.end += len(packed)
            text = inflater.decompress(packed, _CHUNK)
            if not packed and not text and not inflater.eof:
                raise LayoutError("its gzip is cut short")
            whole, newline, rest = (rest + text).rpartition(b"\n")
            yield from BytesIO(whole + newline)
        if rest:
            raise LayoutError("a gzip member ends inside a line")
        self.end -= len(inflater.unused_data)


def _read_member(stored: bytes, offset: int, index: PodIndex) -> _Member:
    reader, summary, deflater = _MemberReader(stored, offset), JobSummary(), zlib.compressobj(1, wbits=_GZIP)
    selected, is_empty = bytearray(), True
    try:
        for line in select(reader, index, summary):
            selected += deflater.compress(line)
            is_empty = False
    except zlib.error as error:
        raise LayoutError("its gzip is damaged") from error
    return _Member(
        stored[offset : reader.end],
        bool(reader.starts_page),
        [page.digest() for page in reader.pages],
        summary,
        _selectable_pods(summary, index),
        b"" if is_empty else bytes(selected + deflater.flush()),
    )


def _selectable_pods(summary: JobSummary, index: PodIndex) -> list[Pod]:
    """The pods that the jobs of a member could select."""
    return [pod for pod in index.pods if summary.namespaces is None or pod.namespace in summary.namespaces]
