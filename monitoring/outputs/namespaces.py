"""The valid objects of one namespace in one output, with results that hold until one of them changes."""

from collections.abc import Callable, Hashable, Iterable
from typing import Any, TypeVar

from monitoring.limits.fairness import oldest_first
from monitoring.outputs.rendered import Rendered

T = TypeVar("T")


class Namespace:
    def __init__(self) -> None:
        self.rendered: dict[str, Rendered] = {}
        self._results: dict[Hashable, tuple[Hashable, Any]] = {}

    def put(self, rendered: Rendered) -> None:
        self.rendered[rendered.monitor.key] = rendered
        self._results.clear()

    def remove(self, key: str) -> None:
        del self.rendered[key]
        self._results.clear()

    def result(self, compute: Callable[..., T], left_out: Iterable[str], *arguments: Hashable) -> T:
        """What `compute` gives for the objects that are not left out, oldest first, and for the arguments."""
        inputs = frozenset(left_out), arguments
        known = self._results.get(compute)
        if not known or known[0] != inputs:
            kept = oldest_first(each for key, each in self.rendered.items() if key not in inputs[0])
            known = self._results[compute] = inputs, compute(kept, *arguments)
        result: T = known[1]
        return result
