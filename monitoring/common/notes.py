"""What the checks of one resource collect."""

from dataclasses import dataclass, field

from monitoring.common.problems import Invalid, Path, Problem
from monitoring.common.regexes import FIXED_COST, MAX_COST, cost, loadable


@dataclass
class CheckNotes:
    warnings: list[Problem] = field(default_factory=list)
    instructions: int = 0
    regex_cost: int = 0

    def warn(self, path: Path, cause: str) -> None:
        self.warnings.append(Problem(path, cause))

    def regex(self, regex: str, at: Path) -> str:
        """Checks `regex`, adds its cost, and returns it as the config must spell it."""
        instructions = cost(regex, at)
        self.instructions += instructions
        self.regex_cost += instructions + FIXED_COST
        if self.instructions > MAX_COST:
            cause = "the regexes up to here are too costly to compile; use fewer, or smaller repeat counts"
            raise Invalid(at, cause, "LimitExceeded")
        if "\n" in regex.rstrip("\n"):
            self.warn(at, "has a line break inside, which the value must then have too; write the regex on one line")
        elif regex.endswith("\n"):
            self.warn(
                at,
                "ends in a newline, which the value must then have too; write the regex on one line, in single quotes",
            )
        return loadable(regex)
