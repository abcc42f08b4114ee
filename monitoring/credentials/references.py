"""References to keys of Secrets and ConfigMaps, and the name and path of each copy."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Literal, NamedTuple

from monitoring.common.monitor import Monitor
from monitoring.common.problems import Invalid, Path, quote
from monitoring.common.values import DNS_LABEL, OBJECT_NAME

COLLECTION = "collection"
"""The Secret into which keys are copied for the collectors."""
RULES_SECRET, ALERTMANAGER = "rules", "alertmanager"
"""The Secrets that the operator writes for the rule evaluator and for Alertmanager."""
RECEIVERS_SECRET = "alertmanager-receivers"
"""The Secret into which the keys that AlertmanagerConfigs name are copied."""
MOUNT = "/etc/secrets"
Content = Literal["text", "password", "token", "certificate", "key"]
SourceKind = Literal["Secret", "ConfigMap"]
_KEY = re.compile(r"[-._a-zA-Z0-9]{1,253}")


class ObjectName(NamedTuple):
    namespace: str
    name: str

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}"


class Source(NamedTuple):
    """The Secret or ConfigMap that holds a key."""

    namespace: str
    name: str
    kind: SourceKind = "Secret"

    def __str__(self) -> str:
        return f"{self.kind} {self.namespace}/{self.name}"


@dataclass(frozen=True, slots=True, order=True)
class SecretRef:
    """A key of a Secret or of a ConfigMap. Both are granted, read and copied in the same way."""

    namespace: str
    name: str
    key: str
    kind: SourceKind = "Secret"

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}/{self.key}"

    @property
    def source(self) -> Source:
        return Source(self.namespace, self.name, self.kind)

    @property
    def secret(self) -> ObjectName:
        return ObjectName(self.namespace, self.name)

    @property
    def copied_key(self) -> str:
        """The key of the copy. Names of objects have no underscore, so two references never share a key."""
        key = f"{self.kind.lower()}_{self.namespace}_{self.name}_{self.key}"
        return key if len(key) <= 253 else f"{self.kind.lower()}_{sha256(key.encode()).hexdigest()}"

    @property
    def file(self) -> str:
        return f"{MOUNT}/{self.copied_key}"

    def checked(self, at: Path) -> "SecretRef":
        for part, pattern in (("namespace", DNS_LABEL), ("name", OBJECT_NAME), ("key", _KEY)):
            if not pattern.fullmatch(value := getattr(self, part)):
                raise Invalid((*at, part), f"no {self.kind} can have the {part} {quote(value)}; check the spelling")
        return self


def namespace_of_copy(copied_key: str) -> str:
    """Empty for a key whose name was hashed, or that promstage did not write."""
    parts = copied_key.split("_", 3)
    return parts[1] if len(parts) == 4 else ""


@dataclass(frozen=True, slots=True)
class SecretUse:
    """A field that reads a key. A private key names the certificate that it must match.

    `fault` is a further check of the value's text. It completes a sentence about the key, or returns an empty one.
    """

    ref: SecretRef
    path: Path
    content: Content = "text"
    certificate: SecretRef | None = None
    fault: Callable[[str], str] | None = field(default=None, compare=False)


@dataclass(frozen=True, slots=True, eq=False)
class SecretUser:
    monitor: Monitor
    secrets: tuple[SecretUse, ...]
