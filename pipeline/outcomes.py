"""What a stage can return, and the one table of what each outcome causes."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple


@dataclass(frozen=True)
class Succeeded:
    """`made` is the stage's result, which later stages take."""

    message: str
    made: object = field(default=None, compare=False, repr=False)


@dataclass(frozen=True)
class Warned:
    """The pass goes on to the next stage, as after `Succeeded`."""

    message: str
    made: object = field(default=None, compare=False, repr=False)


@dataclass(frozen=True)
class Unfinished:
    """The pass ends here so that another can start at once. The stage does the rest of its work in that one."""

    message: str


@dataclass(frozen=True)
class Failed:
    """The pass ends, and is tried again after a delay. `stalled` says that only a change of spec can help."""

    reason: str
    message: str
    stalled: bool = False
    retry_after: float = 0


Outcome = Succeeded | Warned | Unfinished | Failed


class Effects(NamedTuple):
    trigger: Literal["advance", "defer", "fail"]
    """The machine's transition."""
    result: str
    """The stage's entry in `status.stages`."""
    stage_status: str
    """`status.stageStatus`, and the label of `promstage_passes_total`, when the pass ends on this outcome."""
    ready: str
    """The status of the output's condition, when the pass ends on this outcome before the output is published."""
    requeue: Literal["at the resync", "at once", "after the backoff"]
    log_level: str
    """The level at which the message is logged, or empty for none."""
    event: str
    """The reason of the Event when the pass ends on this outcome. StageRecovered is raised only after a failure."""


EFFECTS: dict[type, Effects] = {
    Succeeded: Effects("advance", "success", "success", "True", "at the resync", "", "StageRecovered"),
    Warned: Effects("advance", "warning", "success", "True", "at the resync", "WARNING", "StageRecovered"),
    Unfinished: Effects("defer", "in progress", "in progress", "Unknown", "at once", "", ""),
    Failed: Effects("fail", "failed", "failed", "False", "after the backoff", "ERROR", "StageFailed"),
}
