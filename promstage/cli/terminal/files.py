"""The files that a command is given: paths, folders, or `-` for standard input."""

import sys
from collections.abc import Iterator
from pathlib import Path

from monitoring.manifests.bundle import Bundle, Remark

MAX_FILE_BYTES = 32 * 2**20
_SUFFIXES = (".yaml", ".yml", ".json")


def read_bundle(paths: list[Path], namespace: str, public_namespace: str) -> Bundle:
    bundle = Bundle(namespace, public_namespace)
    for path in _files(paths):
        name = "<stdin>" if str(path) == "-" else str(path)
        try:
            with sys.stdin.buffer if str(path) == "-" else path.open("rb") as file:
                data = file.read(MAX_FILE_BYTES + 1)
        except OSError as error:
            bundle.remarks.append(Remark("", 0, "error", f"cannot read {name}: {error.strerror}"))
            continue
        if len(data) > MAX_FILE_BYTES:
            bundle.remarks.append(Remark(name, 1, "error", f"larger than {MAX_FILE_BYTES >> 20} MiB; split it"))
        else:
            bundle.read(name, data)
    return bundle


def _files(paths: list[Path]) -> Iterator[Path]:
    for path in dict.fromkeys(paths):
        if not path.is_dir():
            yield path
            continue
        for found in sorted(path.rglob("*")):
            hidden = any(part.startswith(".") for part in found.relative_to(path).parts)
            if found.suffix.lower() in _SUFFIXES and not hidden and not found.is_dir():
                yield found
