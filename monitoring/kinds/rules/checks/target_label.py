"""A selector asks for a value that a label of the targets never has. Only `explain` knows the targets."""

from collections.abc import Iterable
from functools import partial

from monitoring.common.identity import IDENTITY
from monitoring.common.problems import Problem, quote
from monitoring.kinds.rules.checks.surroundings import (
    MADE_BY_SCRAPES,
    Cause,
    ObjectRule,
    Surroundings,
    of_failing_reads,
)
from monitoring.promql.facts import Read

# Only a cluster decides the values of these labels, and the scope is checked on its own.
_UNKNOWN = ("job", "namespace", "instance", "pod", "node", "__name__", *IDENTITY)


def check(rule: ObjectRule, around: Surroundings) -> Iterable[Problem]:
    return of_failing_reads(rule.facts, partial(_why_no_target, around))


def _why_no_target(around: Surroundings, read: Read) -> Cause | None:
    sources = around.sources_of(read) if read.matchers_on("job") else []
    if not sources or not all(each.targets for each in sources):
        return None
    targets = [target for each in sources for target in each.targets]
    for matcher in (each for each in read.matchers if each.label not in _UNKNOWN):
        values = sorted({each.get(matcher.label, "") for each in around.counted(targets)})
        may_be_in_samples = "" in values and not MADE_BY_SCRAPES.fullmatch(read.metric)
        if not may_be_in_samples and not any(map(matcher.matches, values)):
            has = (
                f"they have {matcher.label}={quote(values[-1])}"
                if values[-1]
                else f"they have no label {matcher.label}"
            )
            return Cause(f"no target of job {quote(sources[0].job)} has {matcher}", has)
    return None
