"""The names of rule files, and how a part holds several of them. The evaluator's sidecar imports this too."""

import re
from collections.abc import Iterable
from hashlib import sha256

from monitoring.common.gzipped import unpacked

SEPARATOR = b"---\n"
PARTS_FORMAT = "rules"
_LONGEST_KEY = 253
_START = re.compile(rb"^(?:#\n)?---\n", re.MULTILINE)


def file_name(key: str) -> str:
    """`key` is that of the rule object. A name that is too long for a ConfigMap's key is cut, and ends in a hash."""
    kind, *rest = key.split("/")
    name = "__".join((kind.lower(), *rest))
    if len(f"{name}.yaml") > _LONGEST_KEY:
        name = f"{name[:200]}__{sha256(name.encode()).hexdigest()[:32]}"
    return f"{name}.yaml"


def key_of_file(text: bytes) -> str:
    return text.partition(b"\n")[0].decode().removeprefix("# ")


def files_in(texts: Iterable[bytes]) -> dict[str, bytes]:
    """The files have the same names and texts as in one ConfigMap, so that spreading them resets no alert."""
    files = (each for text in texts for each in _START.split(unpacked(text)) if each)
    return {file_name(key_of_file(each)): each for each in files}
