"""The keys of a Secret whose content the pods must accept before it is published. Their sidecar imports this too.

The candidate's keys start with `candidate.`, and the others are the last content that was accepted.
"""

from collections.abc import Mapping
from typing import NamedTuple, Self

_PREFIX, _VERSION = "candidate.", "version"


class Content(NamedTuple):
    """`version` is random, since pods show it to anyone, and a hash would help to guess a password in the content."""

    version: str
    data: Mapping[str, bytes]

    @classmethod
    def of(cls, keys: Mapping[str, bytes]) -> Self:
        data = {key: value for key, value in keys.items() if key != _VERSION}
        return cls(keys.get(_VERSION, b"").decode(errors="replace"), data)

    def as_keys(self) -> dict[str, bytes]:
        return {**self.data, _VERSION: self.version.encode()} if self.version else dict(self.data)


class CheckedContent(NamedTuple):
    candidate: Content = Content("", {})
    published: Content = Content("", {})

    @classmethod
    def of(cls, keys: Mapping[str, bytes]) -> Self:
        candidate = {key.removeprefix(_PREFIX): value for key, value in keys.items() if key.startswith(_PREFIX)}
        published = {key: value for key, value in keys.items() if not key.startswith(_PREFIX)}
        return cls(Content.of(candidate), Content.of(published))

    def as_keys(self) -> dict[str, bytes]:
        return self.published.as_keys() | {_PREFIX + key: value for key, value in self.candidate.as_keys().items()}
