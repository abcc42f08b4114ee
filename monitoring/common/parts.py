"""How an output is spread over ConfigMaps. Sidecars read this format, so it imports only the standard library.

The output's own ConfigMap keeps the settings, and has the key `format`. Each namespace has one part, which holds its
entries and the sealed copies of their keys. If those do not fit, it lists further parts instead, which are named after
their content and never change. So one write replaces all of a namespace, and every state of the ConfigMaps is usable.
"""

from base64 import b64decode
from collections.abc import Iterable, Iterator, Mapping
from hashlib import sha256
from typing import Any, NamedTuple

OUTPUT_LABEL, NAMESPACE_LABEL = "promstage/output", "promstage/namespace"
EVERY_NODE = "ALL"
"""The value of `NAMESPACE_LABEL` on what every node reads. No namespace can have this name."""
FORMAT_KEY, TEXT_KEY, _LIST_KEY = "format", "config.yaml", "parts"
SEALING_KEY = "sealing-key"
"""The key of the output's Secret with which the keys in parts are sealed."""
COPIED_KEY_PREFIXES = ("secret_", "configmap_")
"""How the name of a copied key begins, in a Secret, a volume or a part."""
PART_BYTES = 1000 * 2**10
"""The most content of one part. With its metadata it is within the limits of Kubernetes and of etcd."""

Files = Mapping[str, bytes]


class IncompleteError(Exception):
    """The ConfigMaps are not those of one whole output. The message completes a sentence about the output.

    It names no part, since anyone may read a sidecar's error, and a part's name has a tenant's.
    """


class Version(NamedTuple):
    """What the operator writes last, to name the config that the parts make. `settings` is its ConfigMap's hash."""

    hash: str = ""
    settings: str = ""
    entries: str = "0"

    @classmethod
    def of(cls, files: Files) -> "Version":
        return cls(**{name: files[name].decode(errors="replace") for name in cls._fields if name in files})


class Assembled(NamedTuple):
    """`settings` are the files of the output's own ConfigMap. Each of `texts` is plain or gzipped."""

    settings: Files
    texts: tuple[bytes, ...]
    sealed: Files


def files_of(config_map: Mapping[str, Any]) -> dict[str, bytes]:
    files = {key: text.encode() for key, text in config_map.get("data", {}).items()}
    return files | {key: b64decode(text) for key, text in config_map.get("binaryData", {}).items()}


def version_name(output: str) -> str:
    return f"{output}.version"


def pack(name: str, label: str, format: str, texts: Iterable[bytes], sealed: Files) -> dict[str, Files]:
    """The parts of one namespace by name, with the part `name` last. `label` is their value of `NAMESPACE_LABEL`."""
    of_texts = [{TEXT_KEY: b"".join(each.values())} for each in _within_size(enumerate(texts))]
    of_keys = list(_within_size(sorted(sealed.items())))
    contents, own = [*of_texts, *of_keys], {FORMAT_KEY: format.encode()}
    if len(of_texts) <= 1 and sum(size_of(*each) for files in contents for each in files.items()) <= PART_BYTES:
        return {name: own | {key: value for files in contents for key, value in files.items()}}
    further: dict[str, Files] = {f"{name}.{_digest(label, each)}": each for each in contents}
    return further | {name: own | {_LIST_KEY: "\n".join(further).encode()}}


def assemble(output: str, config_maps: Mapping[str, Files]) -> Assembled:
    """`config_maps` are by name, from one list or one watch. Raises `IncompleteError`."""
    settings, texts, sealed = config_maps.get(output, {}), list[bytes](), dict[str, bytes]()
    if FORMAT_KEY not in settings:
        raise IncompleteError("is no longer in parts")
    for name, part in sorted(config_maps.items()):
        if name == output or FORMAT_KEY not in part:
            continue
        if part[FORMAT_KEY] != settings[FORMAT_KEY]:
            raise IncompleteError("has a part in the format of another collector")
        for listed in part.get(_LIST_KEY, name.encode()).decode(errors="replace").split():
            if listed not in config_maps:
                raise IncompleteError("lacks a part that another lists")
            files = config_maps[listed]
            texts += filter(None, [files.get(TEXT_KEY)])
            sealed |= {key: value for key, value in files.items() if key.startswith(COPIED_KEY_PREFIXES)}
    return Assembled(settings, tuple(texts), sealed)


def size_of(key: object, value: bytes) -> int:
    """A key counts twice, since the API server repeats it in `managedFields`."""
    return len(value) + 2 * len(str(key))


def _within_size(items: Iterable[tuple[Any, bytes]]) -> Iterator[dict[Any, bytes]]:
    taken: dict[Any, bytes] = {}
    size = 0
    for key, value in items:
        if taken and size + size_of(key, value) > PART_BYTES:
            yield taken
            taken, size = {}, 0
        taken[key] = value
        size += size_of(key, value)
    yield from filter(None, [taken])


def _digest(label: str, files: Files) -> str:
    """A part with another label gets another name, so that it exists for its new readers before it is listed."""
    digests = (sha256(key.encode() + b"\0" + value).digest() for key, value in files.items())
    return sha256(label.encode() + b"".join(digests)).hexdigest()[:20]
