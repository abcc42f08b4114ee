"""The valid objects of one namespace in one output, with results that hold until one of them changes."""

from collections.abc import Callable, Hashable, Iterable
from itertools import count
from typing import Any, TypeVar

from monitoring.limits.fairness import oldest_first
from monitoring.outputs.rendered import Rendered

T = TypeVar("T")
_MOST_RESULTS = 16
_revisions = count(1)


class Namespace:
    """`revision` differs after each change, also from that of an earlier namespace with the same name."""

    def __init__(self) -> None:
        self.revision = 0
        self.rendered: dict[str, Rendered] = {}
        self._results: dict[Hashable, Any] = {}

    def put(self, rendered: Rendered) -> None:
        self.rendered[rendered.monitor.key] = rendered
        self._changed()

    def remove(self, key: str) -> None:
        del self.rendered[key]
        self._changed()

    def _changed(self) -> None:
        self.revision = next(_revisions)
        self._results.clear()

    def result(self, compute: Callable[..., T], left_out: Iterable[str], *arguments: Hashable) -> T:
        """What `compute` gives for the objects that are not left out, oldest first, and for the arguments."""
        hidden = frozenset(left_out)
        inputs = compute, hidden, arguments
        if inputs not in self._results:
            if len(self._results) == _MOST_RESULTS:
                del self._results[next(iter(self._results))]
            kept = oldest_first(each for key, each in self.rendered.items() if key not in hidden)
            self._results[inputs] = compute(kept, *arguments)
        result: T = self._results[inputs]
        return result
