"""The metric rules of every monitor that could give a selector's metric drop it."""

from collections.abc import Iterable
from functools import partial

from monitoring.common.problems import Problem, quote
from monitoring.common.regexes import matches
from monitoring.kinds.rules.checks.surroundings import (
    MADE_BY_SCRAPES,
    Cause,
    ObjectRule,
    Surroundings,
    of_failing_reads,
)
from monitoring.promql.facts import Read
from monitoring.scrape.series import SeriesSource

# Compiling a regex takes about as long as this many comparisons.
_COST_OF_A_REGEX = 20


def check(rule: ObjectRule, around: Surroundings) -> Iterable[Problem]:
    return of_failing_reads(rule.facts, partial(_why_dropped, around))


def _why_dropped(around: Surroundings, read: Read) -> Cause | None:
    sources = [] if MADE_BY_SCRAPES.fullmatch(read.metric) else around.sources_of(read)
    if not sources or not all(_drops(each, read, around) for each in sources):
        return None
    fact = f"the metric relabeling of job {quote(sources[0].job)} drops {read.metric}"
    return Cause(fact, "change that monitor to keep it")


def _drops(source: SeriesSource, read: Read, around: Surroundings) -> bool:
    """That a list of kept metrics lacks one says nothing, unless the selector names this job."""
    for action, regex in around.counted(source.name_filters, _COST_OF_A_REGEX):
        if matches(regex, read.metric) == (action == "drop") and (action == "drop" or read.matchers_on("job")):
            return True
    return False
