"""A config with the files beside it, as the operator's Secret holds it and as Alertmanager reads it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from monitoring.outputs.alertmanager.keys import CONFIG_KEY, DISCARD_ALL, FILE_PREFIX, ROUTES_KEY
from monitoring.outputs.candidates import CheckedContent, Content
from promstage.sidecar.volume import View

CONFIG_FILE = "alertmanager.yaml"


@dataclass(frozen=True)
class Config:
    text: bytes = DISCARD_ALL
    files: Mapping[str, bytes] = field(default_factory=dict)

    @classmethod
    def of(cls, content: Content) -> Self:
        files = {key.removeprefix(FILE_PREFIX): content.data[key] for key in content.data if key != CONFIG_KEY}
        return cls(content.data.get(CONFIG_KEY, DISCARD_ALL), files)

    def write(self, folder: Path) -> None:
        files = {**self.files, CONFIG_FILE: self.text}
        for name, content in files.items():
            write_if_changed(folder / name, content)
        for path in folder.iterdir():
            if path.name not in files:
                path.unlink()


def read_volume(view: View) -> tuple[CheckedContent, dict[str, bytes]]:
    """The administrator's config, and the files of the AlertmanagerConfigs: the ConfigMap's and the copied keys."""
    files = {path.name: path.read_bytes() for path in view.folder.iterdir()}
    of_objects = {
        name: files.pop(name) for name in (ROUTES_KEY, *(each.name for each in view.secrets())) if name in files
    }
    return CheckedContent.of(files), of_objects


def write_if_changed(path: Path, content: bytes) -> None:
    """A reader sees the old content or the new, never a part."""
    if not path.exists() or path.read_bytes() != content:
        temporary = path.with_name("..new")  # No key of a Secret starts with two dots.
        temporary.write_bytes(content)
        temporary.replace(path)
