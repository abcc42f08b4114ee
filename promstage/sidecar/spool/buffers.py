"""Buffers for requests. A tenant decides how large its series are, so a large buffer is a file, and not memory."""

import os
from mmap import mmap
from pathlib import Path
from tempfile import TemporaryFile

Buffer = bytearray | mmap
_LARGEST_IN_MEMORY = 2**20


def allocate(size: int, folder: Path) -> Buffer:
    """Raises `OSError` if the disk is full."""
    if size <= _LARGEST_IN_MEMORY:
        return bytearray(size)
    with TemporaryFile(dir=folder) as file:
        os.posix_fallocate(file.fileno(), 0, size)  # Otherwise a full disk would end the process with SIGBUS.
        return mmap(file.fileno(), size)
