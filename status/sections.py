"""Parts of the OperatorConfig's status that do not come from a pass."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Literal, NamedTuple

from kube.resources import Json


class Condition(NamedTuple):
    type: str
    status: str
    reason: str
    message: str


class SectionValues(NamedTuple):
    """With `is_passing`, its conditions are False only during a rollout, and do not make Healthy False."""

    fields: Json
    conditions: list[Condition]
    is_passing: bool = False


class Section(ABC):
    fields: Sequence[str] = ()
    """The names of the status fields that it may write."""
    conditions: Sequence[str] = ()
    """The types of the conditions that it may write. If others write the same type, the status shows the worst."""
    health: Literal["counts", "unchecked", "unrelated"] = "counts"
    """What its conditions mean for Healthy. They are `unchecked` where the installation can never report on them."""
    outputs: Sequence[str] = ()
    """It is not asked before each of these outputs has had a pass."""

    @abstractmethod
    def current(self) -> SectionValues | None:
        """None when it knows nothing yet. Its fields then stay as they are, and its conditions for two minutes."""

    def take_over(self, previous: Json) -> None:  # noqa: B027
        """A new leader passes in the status that it found, so that a failure which has ended since gets its Event."""

    async def run(self) -> None:
        """Keeps `current` up to date while this replica leads. It never returns."""
        await asyncio.Future()
