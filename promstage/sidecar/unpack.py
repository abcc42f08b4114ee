"""Streams a stored config to a file, in constant memory."""

import codecs
import gzip
import io
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import BinaryIO, NamedTuple

from monitoring.common.digest import hash_of_lines
from monitoring.common.gzipped import is_gzipped
from monitoring.node.index import starts_job
from promstage.sidecar.scrape_token import POD_TOKEN_FIELD

NODE_NAME = b"$(NODE_NAME)"
LONGEST_PIECE = 64 * 1024
EMPTY = hash_of_lines([])


class CorruptError(Exception):
    pass


class Unpacked(NamedTuple):
    """`hash` is that of the text before anything was filled in."""

    hash: str
    jobs: int


def unpack(
    stored: io.BufferedReader, target: Path, node_name: str | None, fill_in: Callable[[bytes], bytes]
) -> Unpacked | None:
    """Returns None for an empty config. Each piece of text passes through `fill_in` on its way to the target."""
    replacement = node_name.encode() if node_name else NODE_NAME
    decoder, jobs = codecs.getincrementaldecoder("utf-8")(), 0

    def write_through(text: BinaryIO, output: BinaryIO) -> Iterator[bytes]:
        nonlocal jobs
        for piece in _pieces(text):
            decoder.decode(piece)
            jobs += starts_job(piece)
            output.write(fill_in(piece.replace(NODE_NAME, replacement)))
            yield piece
        decoder.decode(b"", final=True)

    try:
        with target.open("wb") as output:
            packed = is_gzipped(stored.peek(2))
            text = io.BufferedReader(gzip.GzipFile(fileobj=stored)) if packed else stored
            digest = hash_of_lines(write_through(text, output))
    except (gzip.BadGzipFile, EOFError, zlib.error, UnicodeDecodeError) as error:
        cause = "it is not UTF-8 text" if isinstance(error, UnicodeDecodeError) else "its gzip is damaged or cut short"
        raise CorruptError(f"is corrupt: {cause}") from error
    return None if digest == EMPTY else Unpacked(digest, jobs)


def read_pieces(text: BinaryIO) -> Iterator[bytes]:
    """Yields each line, or several pieces for a line longer than LONGEST_PIECE."""
    return iter(partial(text.readline, LONGEST_PIECE), b"")


def with_line_starts(pieces: Iterable[bytes]) -> Iterator[tuple[bytes, bytes]]:
    """Yields each piece twice. The first is empty for the later pieces of a very long line."""
    starts_line = True
    for piece in pieces:
        yield piece if starts_line else b"", piece
        starts_line = piece.endswith(b"\n")


def _pieces(text: BinaryIO) -> Iterator[bytes]:
    """As `read_pieces`, but no piece ends inside a text that is replaced."""
    rest = b""
    for read in read_pieces(text):
        piece, rest = rest + read, b""
        if len(read) == LONGEST_PIECE and not read.endswith(b"\n"):
            piece, rest = _cut(piece)
        yield piece
    yield rest


def _cut(piece: bytes) -> tuple[bytes, bytes]:
    """Splits in two, never inside a text that is replaced. The second part is too long to be taken for a page break."""
    cut = len(piece) - len(POD_TOKEN_FIELD)
    for text in (NODE_NAME, POD_TOKEN_FIELD):
        if (start := piece.find(text, cut - len(text) + 1, cut + len(text) - 1)) >= 0:
            cut = start
    return piece[:cut], piece[cut:]
