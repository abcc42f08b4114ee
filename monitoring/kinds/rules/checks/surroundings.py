"""The monitors and the recording rules whose series the rules of one scope can read."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, TypeVar

from monitoring.common.containers import grouped
from monitoring.common.problems import Problem
from monitoring.kinds.rules.checks.cluster_series import exporter_of, exporter_of_job
from monitoring.promql.facts import LabelMatcher, Read, RuleFacts
from monitoring.scrape.series import SeriesSource

T = TypeVar("T")
_MOST_COMPARISONS = 500_000
MADE_BY_SCRAPES = re.compile("up|scrape_.*")


class ObjectRule(NamedTuple):
    """`key` names the rule's object, and `way_out` tells its author how to get a wider scope."""

    key: str
    facts: RuleFacts
    way_out: str = ""


class Cause(NamedTuple):
    fact: str
    fix: str


class TooMany(Exception):
    """One scope's checks have taken their share of the operator's time."""


@dataclass
class Surroundings:
    """`namespace` is empty for the cluster's scope. `records` has the recording rules by the name that they write.

    Without `is_complete`, the cluster may have more monitors, as it may when only some files are known.
    """

    namespace: str
    sources: Sequence[SeriesSource]
    records: Mapping[str, Sequence[ObjectRule]]
    is_complete: bool
    _comparisons: int = 0
    _selected: dict[tuple[LabelMatcher, ...], list[SeriesSource]] = field(default_factory=dict)

    @cached_property
    def by_job(self) -> dict[str, list[SeriesSource]]:
        return grouped((each for each in self.sources if each.job), lambda each: each.job)

    @cached_property
    def own(self) -> list[SeriesSource]:
        return [each for each in self.sources if each.namespace == self.namespace]

    @cached_property
    def with_any_job(self) -> list[SeriesSource]:
        """The cluster's own exporters never set `job`, even where their monitors would let them."""
        return [each for each in self.sources if each.is_open and not exporter_of_job(each.job)]

    def is_scraped(self, read: Read) -> bool:
        """False for what a rule may have recorded, which need not keep its job or its interval."""
        return bool(read.metric) and not (
            ":" in read.metric or read.metric in self.records or read.metric.startswith("ALERTS")
        )

    def with_job(self, read: Read) -> list[SeriesSource]:
        """The sources whose own `job` passes the selector's matchers."""
        matchers = tuple(read.matchers_on("job"))
        if matchers not in self._selected:
            named = [each.value for each in matchers if each.operator == "="]
            jobs = self.counted(
                [each for each in named[:1] if each in self.by_job] if named else list(self.by_job), len(matchers)
            )
            chosen = (job for job in jobs if all(each.matches(job) for each in matchers))
            self._selected[matchers] = [source for job in chosen for source in self.by_job[job]]
        return self._selected[matchers]

    def sources_of(self, read: Read) -> list[SeriesSource]:
        """The sources that may give the selector's series. Empty also when that cannot be told."""
        if not self.is_scraped(read):
            return []
        if read.matchers_on("job"):
            return self.counted(self.with_job(read))
        exporter, sources = exporter_of(read), self.counted(self.sources)
        if MADE_BY_SCRAPES.fullmatch(read.metric):
            return [each for each in sources if each.namespace or not exporter_of_job(each.job) or not self.namespace]
        return [each for each in sources if exporter_of_job(each.job) == exporter]

    def counted(self, items: Sequence[T], times: int = 1) -> list[T]:
        """Raises `TooMany`. A check passes each list that it walks through this."""
        self._comparisons += len(items) * times
        if self._comparisons > _MOST_COMPARISONS:
            raise TooMany
        return list(items)


def of_failing_reads(rule: RuleFacts, why_empty: Callable[[Read], Cause | None]) -> Iterable[Problem]:
    """`why_empty` gives the cause for a selector that can have no series. Only the first is reported.

    A selector that is one of several alternatives may stay empty, unless all of them do.
    """
    failing = {read: cause for read in rule.reads if (cause := why_empty(read))}
    for read, cause in failing.items():
        if not read.is_optional or len(failing) == len(rule.reads):
            always = "this alert always fires" if rule.is_alert else "absent() is always true"
            effect = always if read.is_absence else "this alert cannot fire" if rule.is_alert else "nothing is recorded"
            yield Problem(("expr",), f"{cause.fact}, so {effect}; {cause.fix}")
            return
