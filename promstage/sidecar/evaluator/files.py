"""Unpacks the operator's outputs into the files that vmalert reads."""

import gzip
import hashlib
import json
from dataclasses import dataclass
from pathlib import Path

from monitoring.common.digest import hash_of_pages
from promstage.sidecar.unpack import GZIP_MAGIC
from promstage.sidecar.volume import View

NOTIFIERS, RULES, MARKER = "notifiers.yaml", "rules", "version.yaml"
_CONFIG_KEY = "config.yaml"


@dataclass(frozen=True)
class WrittenRules:
    """`objects` has the key of each file's object. `version` also covers the notifiers and their secrets."""

    hash: str
    version: str
    objects: dict[str, str]


def replace(path: Path, content: bytes) -> None:
    temporary = path.with_name(f".{path.name}.tmp")
    temporary.write_bytes(content)
    temporary.replace(path)


def write_files(view: View, output: Path, alertmanager_url: str | None) -> WrittenRules:
    """The marker is a group with no rules, named for the version. vmalert's API then shows what it has loaded."""
    folder, digests, objects = output / RULES, [], {}
    folder.mkdir(parents=True, exist_ok=True)
    for name in sorted(path.name for path in view.folder.glob("*.yaml") if _is_rule_file(path.name)):
        stored = (view.folder / name).read_bytes()
        text = gzip.decompress(stored) if stored.startswith(GZIP_MAGIC) else stored
        digests.append(hashlib.sha256(text).digest())
        if text:
            objects[name] = text.partition(b"\n")[0].decode().removeprefix("# ")
            replace(folder / name, text)
    for path in folder.glob("*.yaml"):
        if path.name not in objects and path.name != MARKER:
            path.unlink()
    notifiers = _notifiers(view.folder / _CONFIG_KEY, alertmanager_url)
    replace(output / NOTIFIERS, notifiers)
    digest = hash_of_pages(digests)
    version = hash_of_pages([digest.encode(), notifiers, view.secrets_digest()])
    replace(folder / MARKER, f'groups: [{{name: "{version}", rules: []}}]\n'.encode())
    return WrittenRules(digest, version, objects)


def _is_rule_file(name: str) -> bool:
    """The same volume has the notifiers' config and their secrets, whose names may end in .yaml too."""
    return name != _CONFIG_KEY and not name.startswith(("secret_", "configmap_"))


def _notifiers(source: Path, alertmanager_url: str | None) -> bytes:
    config = json.loads(source.read_bytes()) if source.exists() else {"static_configs": []}
    if alertmanager_url:
        config["static_configs"].append({"targets": [f"{alertmanager_url}/api/v2/alerts"]})
    return json.dumps(config).encode()
