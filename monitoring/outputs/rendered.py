"""One monitor's part of an output, or the reason why it has none."""

from dataclasses import dataclass

from monitoring.common.monitor import Monitor
from monitoring.common.problems import Problem
from monitoring.credentials.references import SecretUse


@dataclass(frozen=True, slots=True, weakref_slot=True, eq=False)
class Rendered:
    """`jobs` has the sorted names of the entries that `text` holds."""

    monitor: Monitor
    text: bytes = b""
    jobs: tuple[str, ...] = ()
    secrets: tuple[SecretUse, ...] = ()
    warnings: tuple[Problem, ...] = ()
    rejection: Problem | None = None
    regex_cost: int = 0
    static_targets: int = 0
