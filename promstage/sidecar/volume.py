"""The projected volume. The kubelet writes each version to a new folder, and then points `..data` at it."""

import hashlib
from collections.abc import Container
from dataclasses import dataclass
from pathlib import Path

from monitoring.common.parts import COPIED_KEY_PREFIXES

DATA = "..data"


@dataclass(frozen=True)
class View:
    """One version of the volume. Files read from it are consistent only if it is still current afterwards."""

    folder: Path
    stamps: tuple[tuple[str, int, int, int], ...] = ()

    def secrets(self) -> list[Path]:
        return sorted(path for prefix in COPIED_KEY_PREFIXES for path in self.folder.glob(f"{prefix}*"))

    def secrets_digest(self, only: Container[str] | None = None) -> bytes:
        digest = hashlib.sha256()
        for path in self.secrets():
            if only is not None and path.name not in only:
                continue
            with path.open("rb") as file:
                digest.update(path.name.encode() + b"\0" + hashlib.file_digest(file, "sha256").digest())
        return digest.digest()


def current_view(source: Path) -> View:
    if (source / DATA).is_symlink():
        return View(source / (source / DATA).readlink())
    # In an ordinary folder, files change in place.
    stats = ((path.name, path.stat()) for path in sorted(source.iterdir()))
    return View(source, tuple((name, stat.st_ino, stat.st_size, stat.st_mtime_ns) for name, stat in stats))


def is_settled(source: Path, view: View) -> bool:
    """The kubelet links new keys into the volume only after the swap, and the config names them by those links."""
    return all((source / path.name).exists() for path in view.secrets()) and current_view(source) == view
