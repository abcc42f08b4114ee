"""Reads a file of a ConfigMap, which may be gzipped."""

import zlib
from gzip import GzipFile
from io import BytesIO

from monitoring.common.problems import format_bytes

MAX_UNPACKED_BYTES = 512 * 2**20


class BadGzip(Exception):
    """The message completes a sentence that begins with the file's name."""


def is_gzipped(content: bytes) -> bool:
    return content.startswith(b"\x1f\x8b")


def unpacked(content: bytes) -> bytes:
    return gunzip(content) if is_gzipped(content) else content


def gunzip(content: bytes, limit: int = MAX_UNPACKED_BYTES) -> bytes:
    try:
        text = GzipFile(fileobj=BytesIO(content)).read(limit + 1)
    except (OSError, EOFError, zlib.error):
        raise BadGzip("is damaged") from None
    if len(text) > limit:
        raise BadGzip(f"unpacks to over {format_bytes(limit)}")
    return text
