"""Which of several evaluators or cluster collectors has a namespace or a job. Sidecars import this too."""

from collections.abc import Mapping
from functools import lru_cache
from hashlib import sha256
from typing import NamedTuple, Self


class Shard(NamedTuple):
    number: int = 0
    total: int = 1

    @classmethod
    def of_pod(cls, name: str, flags: Mapping[str, str]) -> Self:
        """`flags` are those of its sidecar."""
        total, replicas = (_number(flags.get(flag, "")) or 1 for flag in ("--shards", "--replicas"))
        return cls(_number(flags["--shard"]), total) if "--shard" in flags else cls.of_ordinal(name, total, replicas)

    @classmethod
    def of_ordinal(cls, name: str, total: int, replicas: int) -> Self:
        """Each shard has `replicas` pods of a StatefulSet, in a row."""
        return cls(_number(name.rpartition("-")[2]) // replicas % total, total)

    def has(self, name: str) -> bool:
        return self.total == 1 or shard_of(name, self.total) == self.number


ONLY_SHARD = Shard()


@lru_cache(maxsize=2**14)
def shard_of(name: str, total: int) -> int:
    """This is rendezvous hashing, so a new shard takes names from the others, and no name moves between those."""
    return max(range(total), key=lambda number: sha256(f"{number}/{name}".encode()).digest())


def _number(text: str) -> int:
    return int(text) if text.isdecimal() else 0
