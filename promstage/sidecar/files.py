"""Writes a small file so that no reader sees a part of it, and forces files to the disk."""

import os
from pathlib import Path


def replace_text(file: Path, text: str) -> None:
    replace_bytes(file, text.encode())


def replace_bytes(file: Path, content: bytes, *, is_durable: bool = False) -> None:
    """With `is_durable`, a crash of the node leaves the old content or the new, and never an empty file."""
    temporary = file.with_name(f".{file.name[:200]}.tmp")
    temporary.write_bytes(content)
    if is_durable:
        sync(temporary)
    temporary.replace(file)


def sync(path: Path) -> None:
    """A new file outlasts a crash of the node only if its folder is synced too."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
