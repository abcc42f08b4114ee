"""The folder that the collector has at /etc/secrets: the keys of the volume, and those of this node's parts."""

from collections.abc import Collection
from importlib import import_module
from pathlib import Path

from monitoring.common.parts import SEALING_KEY, Files
from promstage.sidecar.files import replace_bytes
from promstage.sidecar.secret_files import MissingFileError
from promstage.sidecar.volume import View


class KeyFolder:
    def __init__(self, path: Path) -> None:
        self.view = View(path)
        self._volume: View | None = None
        self._of_volume, self._sealed = set[str](), dict[str, bytes]()
        self._is_pruned = False

    def add(self, volume: View, sealed: Files) -> None:
        """Writes the keys that are new or have changed. Raises `MissingFileError` for one that it cannot unseal."""
        self.view.folder.mkdir(parents=True, exist_ok=True)
        self._is_pruned = False
        if volume != self._volume or self._sealed.keys() - sealed.keys():
            files = volume.secrets()
            for file in (each for each in files if each.name not in sealed):
                self._write(file.name, file.read_bytes())
            self._volume, self._of_volume = volume, {each.name for each in files}
        self._sealed = {name: value for name, value in self._sealed.items() if sealed.get(name) == value}
        for name in sealed.keys() - self._sealed.keys():
            self._write(name, _unsealed(volume, name, sealed[name]))
            self._sealed[name] = sealed[name]

    def prune(self, named: Collection[str]) -> None:
        """Call this once the collector has loaded the config that names these files."""
        if not self._is_pruned:
            kept, self._is_pruned = {*named, *self._of_volume, *self._sealed}, True
            for file in (each for each in self.view.secrets() if each.name not in kept):
                file.unlink()

    def _write(self, name: str, value: bytes) -> None:
        file = self.view.folder / name
        if not file.exists() or file.read_bytes() != value:
            replace_bytes(file, value)


def _unsealed(volume: View, name: str, sealed: bytes) -> bytes:
    """The library is loaded only on a node that has such a key."""
    file, unseal = volume.folder / SEALING_KEY, import_module("monitoring.credentials.sealing").unseal
    value: bytes | None = unseal(file.read_bytes(), name, sealed) if file.exists() else None
    if value is None:
        raise MissingFileError(f"has keys that are sealed with a {SEALING_KEY} which the volume does not have yet")
    return value
