"""Writes a small file so that no reader sees a part of it."""

from pathlib import Path


def replace_text(file: Path, text: str) -> None:
    temporary = file.with_name(f".{file.name}.tmp")
    temporary.write_text(text)
    temporary.replace(file)
