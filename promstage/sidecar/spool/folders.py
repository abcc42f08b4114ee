"""Which folder of the spool has the backlog of which export. A backlog follows its export through any one change."""

import json
import secrets
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple, Self

from promstage.sidecar.files import replace_bytes
from promstage.sidecar.spool.exports import Export

_OWNER_FILE = "export.json"


class Owner(NamedTuple):
    """`address` is a hash, since a URL can hold a key. `dropped` counts the samples that this folder has lost."""

    name: str
    address: str
    is_otlp: bool
    position: int
    dropped: int = 0

    @classmethod
    def of(cls, export: Export, dropped: int = 0) -> Self:
        return cls(export.name, sha256(export.url.encode()).hexdigest(), export.is_otlp, export.index, dropped)

    def write(self, folder: Path) -> None:
        replace_bytes(folder / _OWNER_FILE, json.dumps(self._asdict()).encode(), is_durable=True)


def read_owners(spool: Path) -> dict[Path, Owner]:
    """A folder whose file is damaged goes to any export that has no other."""
    owners = {}
    for folder in spool.glob("export-*"):
        owners[folder] = Owner("", "", folder.name.endswith("otlp"), 0)
        with suppress(FileNotFoundError, ValueError, TypeError):
            owners[folder] = Owner(**json.loads((folder / _OWNER_FILE).read_text()))
    return dict(sorted(owners.items(), key=lambda each: each[1].position))


def new_folder(spool: Path, export: Export) -> Path:
    return spool / f"export-{secrets.token_hex(4)}{'-otlp' * export.is_otlp}"


def assign(exports: list[Export], owners: dict[Path, Owner]) -> dict[int, Path]:
    """The folder of each export that has one, by its index: the one with its name, with its URL, or else any."""
    wanted, free, found = list(map(Owner.of, exports)), dict(owners), dict[int, Path]()
    for fields in (("name", "address"), ("name",), ("address",), ()):
        for each in wanted:
            if each.position in found or (fields == ("name",) and not each.name):
                continue
            same = (folder for folder, had in free.items() if all(getattr(had, f) == getattr(each, f) for f in fields))
            if folder := next(same, None):
                found[each.position] = folder
                del free[folder]
    return found
