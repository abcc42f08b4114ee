"""What an object's rules may read and write."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Scope:
    """The labels that an object's selectors and results are held to.

    With `rejects_conflicts`, a matcher or label that differs from them is an error. Otherwise the scope is added beside
    it. `way_out` tells the author how to get a wider scope.
    """

    labels: dict[str, str]
    rejects_conflicts: bool = True
    way_out: str = ""
