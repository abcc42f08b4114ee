"""The state machine that moves a pass through its stages."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from inspect import signature
from itertools import pairwise
from time import time_ns
from typing import Concatenate, Generic, TypeVar

import transitions
from loguru import logger

from kube.backoff import Backoff
from kube.errors import ApiError
from pipeline.outcomes import Failed, Outcome, Unfinished
from pipeline.report import Report, Step, made_by

P = TypeVar("P")

IDLE, COMPLETE, PAUSED, WAITING = "idle", "complete", "paused", "waiting to retry"
BETWEEN_PASSES = (IDLE, COMPLETE, PAUSED, WAITING)
SLOW_SECONDS = 1
RESYNC_SECONDS = 600


@dataclass(frozen=True)
class Stage(Generic[P]):
    """`run` takes the pass. Each further parameter gets what an earlier stage made, by the type that it declares."""

    name: str
    run: Callable[Concatenate[P, ...], Awaitable[Outcome]]

    @cached_property
    def takes(self) -> list[type]:
        return [each.annotation for each in signature(self.run).parameters.values()][1:]


def transition_table(names: Sequence[str]) -> list[tuple[str, str, str]]:
    return [
        *(("begin", state, names[0]) for state in BETWEEN_PASSES),
        *(("pause", state, PAUSED) for state in BETWEEN_PASSES),
        *(("advance", source, destination) for source, destination in pairwise([*names, COMPLETE])),
        *(("fail", name, WAITING) for name in names),
        *(("defer", name, IDLE) for name in names),
    ]


class Progress:
    """A model of the machine, in the sense of `transitions`: the state of one output's passes."""

    state: str
    trigger: Callable[[str], bool]

    def __init__(self, names: Sequence[str], backoff: Backoff) -> None:
        self.stage = IDLE
        # Each stage has its own backoff, so that a refused status write does not slow the retry of a config.
        self.backoffs = {name: replace(backoff) for name in names}

    def remember_stage(self) -> None:
        if self.state not in (IDLE, WAITING):
            self.stage = self.state


class Machine(Generic[P]):
    def __init__(self, stages: Sequence[Stage[P]], backoff: Backoff) -> None:
        self._stages, self._backoff = {stage.name: stage for stage in stages}, backoff
        self._machine = transitions.Machine(
            model=None,
            states=[*BETWEEN_PASSES, *self._stages],
            transitions=[list(row) for row in transition_table(list(self._stages))],
            initial=IDLE,
            auto_transitions=False,
            after_state_change="remember_stage",
        )

    @contextmanager
    def progress(self) -> Iterator[Progress]:
        progress = Progress(list(self._stages), self._backoff)
        self._machine.add_model(progress)
        try:
            yield progress
        finally:
            self._machine.remove_model(progress)

    def pause(self, progress: Progress) -> Report:
        progress.trigger("pause")
        return Report(progress.state, progress.stage, delay=RESYNC_SECONDS)

    async def run(self, progress: Progress, work: P, on_slow: Callable[[Report], None]) -> Report:
        """Runs one pass. `on_slow` gets a report when a stage has taken over a second."""
        steps: list[Step] = []
        progress.trigger("begin")
        while stage := self._stages.get(progress.state):
            began = time_ns()
            running = Step(stage.name, Unfinished(f"{stage.name} is taking over a second"), began, began)
            slow = Report(progress.state, progress.stage, (*steps, running))
            timer = asyncio.get_running_loop().call_later(SLOW_SECONDS, on_slow, slow)
            try:
                outcome = await _attempt(stage, work, steps)
            finally:
                timer.cancel()
            steps.append(Step(stage.name, outcome, began, time_ns()))
            logger.bind(stage=stage.name).debug("{}: {}", steps[-1].effects.result, outcome.message)
            progress.trigger(steps[-1].effects.trigger)
            delay, attempts = _requeue(steps[-1], progress.backoffs[stage.name])
        return Report(progress.state, progress.stage, tuple(steps), delay, attempts)


async def _attempt(stage: Stage[P], work: P, earlier: Sequence[Step]) -> Outcome:
    with logger.contextualize(stage=stage.name):
        try:
            return await stage.run(work, *(made_by(earlier, wanted) for wanted in stage.takes))
        except ApiError as error:
            return Failed("Forbidden" if error.status == 403 else "ApiError", str(error), False, error.retry_after)
        except Exception as error:
            logger.exception("the stage raised")
            return Failed("InternalError", f"promstage raised {type(error).__name__}; its log has the traceback")


def _requeue(step: Step, backoff: Backoff) -> tuple[float, int]:
    """The wait before the next pass if this step is the last, and the number of failures in a row."""
    match step.effects.requeue:
        case "after the backoff":
            return backoff.next(getattr(step.outcome, "retry_after", 0)), backoff.attempts
        case "at once":
            return 0, 0
        case "at the resync":
            backoff.reset()
            return RESYNC_SECONDS, 0
