"""Writes a small file so that no reader sees a part of it."""

from pathlib import Path


def replace_text(file: Path, text: str) -> None:
    replace_bytes(file, text.encode())


def replace_bytes(file: Path, content: bytes) -> None:
    temporary = file.with_name(f".{file.name[:200]}.tmp")
    temporary.write_bytes(content)
    temporary.replace(file)
