"""One AlertmanagerConfig's entry in Alertmanager's config: a line of the ConfigMap. The sidecar imports this too."""

import json
from collections.abc import Mapping
from copy import deepcopy
from functools import reduce
from hashlib import sha256
from operator import getitem
from typing import Any, NamedTuple, Self

KIND = "AlertmanagerConfig"
REJECTED = "RouteConfigError"
HIDDEN = "<secret>"
LINE_START = "- "
NOTIFICATIONS, TEXT, STEPS = "notifications", "text", "steps"


class Entry(NamedTuple):
    """`key` is that of its object. `config` has `HIDDEN` at each path of `secrets`, which names the copied key.

    `receivers` has the notifications, the text and the steps that one alert costs at each.
    """

    key: str
    config: dict[str, Any]
    secrets: list[tuple[list[str | int], str]]
    usage: dict[str, int]
    receivers: dict[str, dict[str, int]]
    digest: str

    @classmethod
    def of(cls, line: bytes) -> Self:
        return cls(**json.loads(line.removeprefix(LINE_START.encode())), digest=digest_of(line))

    def with_values(self, values: Mapping[str, str]) -> dict[str, Any]:
        config = deepcopy(self.config) if self.secrets else self.config
        for path, copied_key in self.secrets:
            parent: Any = reduce(getitem, path[:-1], config)  # type: ignore[arg-type]
            parent[path[-1]] = values[copied_key]
        return config


def digest_of(line: bytes) -> str:
    return sha256(line).hexdigest()[:16]


def read_entries(text: bytes) -> list[Entry]:
    return [Entry.of(line) for line in text.splitlines(keepends=True) if line.startswith(LINE_START.encode())]


def object_of(receiver: str) -> str:
    """The key of the object that a receiver named NAMESPACE/NAME/RECEIVER comes from. Empty for any other name."""
    names = receiver.split("/", 2)
    return f"{KIND}/{names[0]}/{names[1]}" if len(names) == 3 else ""
