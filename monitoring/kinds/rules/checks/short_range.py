"""A range holds too few samples for its function, or a series is stale between two of its samples."""

from collections.abc import Iterator
from typing import NamedTuple

from monitoring.common.durations import duration_text
from monitoring.common.problems import Problem
from monitoring.kinds.rules.checks.surroundings import ObjectRule, Surroundings
from monitoring.promql.facts import Read
from monitoring.promql.functions import NEED_TWO_SAMPLES

_LOOKBACK_SECONDS = 300


class _Writer(NamedTuple):
    interval: float
    verb: str


def check(rule: ObjectRule, around: Surroundings) -> Iterator[Problem]:
    for read in rule.facts.reads:
        if (writer := min(_writers(rule, read, around), default=None)) and (
            cause := _why_too_few(read, writer.interval)
        ):
            yield Problem(
                ("expr",), f"{read.metric} is {writer.verb} every {duration_text(writer.interval)}, so {cause}"
            )


def _writers(rule: ObjectRule, read: Read, around: Surroundings) -> Iterator[_Writer]:
    """A rule that runs right after another of its group finds that one's latest sample, whatever the interval."""
    yield from (_Writer(each.interval, "scraped") for each in around.sources_of(read))
    for key, facts, _ in around.counted(around.records.get(read.metric, ())):
        is_just_before = key == rule.key and facts.at[:3] == rule.facts.at[:3] and facts.at < rule.facts.at
        yield _Writer(0 if is_just_before and read.function not in NEED_TWO_SAMPLES else facts.interval, "recorded")


def _why_too_few(read: Read, interval: float) -> str:
    written = f"{read.function} over [{duration_text(read.range)}]"
    if read.function in NEED_TWO_SAMPLES and read.range < 2 * interval:
        often = "" if read.range <= interval else "often "
        return f"{written} {often}has under two samples; use [{duration_text(4 * interval)}]"
    if 0 < read.range < interval:
        return f"{written} often has no sample; use [{duration_text(2 * interval)}]"
    if not read.range and interval > _LOOKBACK_SECONDS:
        fix = f"use an interval of at most 4m, or last_over_time with [{duration_text(2 * interval)}]"
        return f"it is stale from 5m after each sample until the next, and this rule then finds nothing; {fix}"
    return ""
