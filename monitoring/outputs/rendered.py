"""One monitor's part of an output, or the reason why it has none."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from monitoring.common.monitor import Monitor
from monitoring.common.problems import Problem
from monitoring.common.service import Service
from monitoring.credentials.references import SecretUse
from monitoring.promql.facts import RuleFacts
from monitoring.scrape.series import SeriesSource


class SelectedServices(NamedTuple):
    """The Services of a monitor that are rendered one by one. They are sorted by namespace."""

    services: Sequence[Service]
    render: Callable[[Service], "Rendered"]
    are_linked: bool = False


@dataclass(frozen=True, slots=True, weakref_slot=True, eq=False)
class Rendered:
    """`jobs` has the sorted names of the entries that `text` holds.

    With `is_local`, none of them has a target but the pods of the monitor's namespace on a collector's own node.
    `sources` tell which series its jobs give, and `rules` which series its rules read and write.
    """

    monitor: Monitor
    text: bytes = b""
    jobs: tuple[str, ...] = ()
    secrets: tuple[SecretUse, ...] = ()
    warnings: tuple[Problem, ...] = ()
    rejection: Problem | None = None
    regex_cost: int = 0
    static_targets: int = 0
    selected: SelectedServices | None = None
    is_local: bool = True
    sources: tuple[SeriesSource, ...] = ()
    rules: tuple[RuleFacts, ...] = ()

    @property
    def is_in_use(self) -> bool:
        """Whether the output has text of it, or of its Services."""
        return bool(self.text or self.selected)

    @property
    def own_jobs(self) -> int:
        """How many jobs it takes of its namespace's quota."""
        return 0 if self.monitor.is_selected_from_outside else len(self.jobs)
