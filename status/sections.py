"""Parts of the OperatorConfig's status that do not come from a pass."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from kube.resources import Json


class Condition(NamedTuple):
    type: str
    status: str
    reason: str
    message: str


class SectionValues(NamedTuple):
    fields: Json
    conditions: list[Condition]


class Section(ABC):
    fields: Sequence[str] = ()
    """The names of the status fields that it may write."""
    conditions: Sequence[str] = ()
    """The types of the conditions that it may write."""

    @abstractmethod
    def current(self) -> SectionValues | None:
        """None when it knows nothing yet. Its fields and conditions then stay as they are."""

    async def run(self) -> None:
        """Keeps `current` up to date while this replica leads. It never returns."""
        await asyncio.Future()
