"""Reads the name of an object from the command line, in the forms that kubectl takes."""

import os
from difflib import get_close_matches
from pathlib import Path
from typing import NamedTuple

from monitoring.common.monitor import key_of
from monitoring.common.problems import quote
from monitoring.common.values import DNS_LABEL, OBJECT_NAME
from monitoring.kinds.registry import KINDS
from promstage.cli.terminal.errors import CommandError

_NODE = "Node"
_SHORT_NAMES = {
    "Pod": "po",
    _NODE: "no",
    "Deployment": "deploy",
    "StatefulSet": "sts",
    "DaemonSet": "ds",
    "ReplicaSet": "rs",
    "ReplicationController": "rc",
    "Job": "job",
    "CronJob": "cj",
    "Rollout": "ro",
}
_KINDS = {name: kind for kind, short in _SHORT_NAMES.items() for name in (short, kind.lower(), f"{kind.lower()}s")}
_KINDS |= {
    name: kind.name for kind in KINDS.values() for name in (kind.name.lower(), kind.plural, kind.short_name) if name
}


class KindAndName(NamedTuple):
    kind: str
    name: str

    @property
    def is_monitor(self) -> bool:
        return self.kind in KINDS

    def key(self, namespace: str) -> str:
        is_namespaced = KINDS[self.kind].namespaced if self.is_monitor else self.kind != _NODE
        return key_of(self.kind, namespace if is_namespaced else "", self.name)


def read_kind_and_name(words: list[str]) -> KindAndName:
    """`KIND/NAME` or `KIND NAME`. The kind may be plural, short, in any case, and have its group."""
    parts = "/".join(words).split("/")
    if len(parts) != 2:
        got = f", not {quote(' '.join(words))}" if words else ""
        raise CommandError(f"name one monitor or pod as KIND/NAME{got}, and its namespace with -n")
    kind, name = parts[0].lower().partition(".")[0], parts[1]
    if kind not in _KINDS:
        nearest = get_close_matches(kind, _KINDS, n=1, cutoff=0.7)
        advice = f"did you mean {nearest[0]}?" if nearest else f"use one of {', '.join([*KINDS, 'Pod', _NODE]).lower()}"
        raise CommandError(f"cannot explain the kind {quote(parts[0])}; {advice}")
    if not OBJECT_NAME.fullmatch(name):
        raise CommandError(f"no {_KINDS[kind]} can have the name {quote(name)}")
    return KindAndName(_KINDS[kind], name)


def checked_namespace(name: str) -> str:
    if not DNS_LABEL.fullmatch(name):
        raise CommandError(f"no namespace can have the name {quote(name)}")
    return name


def split_words(words: list[str]) -> tuple[KindAndName | None, list[Path]]:
    """The shell expands `-f *.yaml` into one value of -f and further arguments, which are files too."""
    paths = [word for word in words if word == "-" or word.endswith((".yaml", ".yml", ".json")) or _is_path(word)]
    rest = [word for word in words if word not in paths]
    return read_kind_and_name(rest) if rest else None, list(map(Path, paths))


def _is_path(word: str) -> bool:
    return os.path.exists(word)  # noqa: PTH110  Path.exists raises on a name that is too long.
