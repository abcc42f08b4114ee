"""The state of the machine after a pass, with the outcome of each stage."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeVar

from pipeline.outcomes import EFFECTS, Effects, Outcome, Succeeded, Warned

T = TypeVar("T")


@dataclass(frozen=True)
class Step:
    stage: str
    outcome: Outcome
    began_ns: int
    ended_ns: int

    @property
    def effects(self) -> Effects:
        return EFFECTS[type(self.outcome)]

    @property
    def seconds(self) -> float:
        return (self.ended_ns - self.began_ns) / 1e9


@dataclass(frozen=True)
class Report:
    """`stage` is the machine's state, or the stage that it left when it went to wait or became idle.

    `delay` is the longest wait before the next pass. `attempts` counts the failures in a row of the failed stage.
    """

    state: str
    stage: str
    steps: tuple[Step, ...] = ()
    delay: float = 0
    attempts: int = 0

    @property
    def stage_status(self) -> str:
        return self.steps[-1].effects.stage_status if self.steps else "success"


def made_by(steps: Iterable[Step], wanted: type[T]) -> T | None:
    """The result of this type that one of the steps made."""
    results = (step.outcome.made for step in steps if isinstance(step.outcome, Succeeded | Warned))
    return next((each for each in results if isinstance(each, wanted)), None)
