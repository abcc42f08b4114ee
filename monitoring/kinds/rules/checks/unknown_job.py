"""A selector names a `job` that no monitor gives."""

from collections.abc import Iterable
from difflib import get_close_matches
from functools import partial

from monitoring.common.problems import Problem, quote
from monitoring.kinds.rules.checks.cluster_series import exporter_of
from monitoring.kinds.rules.checks.hidden_by_scope import hidden_exporter
from monitoring.kinds.rules.checks.surroundings import Cause, ObjectRule, Surroundings, of_failing_reads
from monitoring.promql.facts import Read

_MOST_COMPARED = 200


def check(rule: ObjectRule, around: Surroundings) -> Iterable[Problem]:
    knows_monitors = around.is_complete or (around.own if around.namespace else around.sources)
    return of_failing_reads(rule.facts, partial(_why_no_job, around)) if knows_monitors else ()


def _why_no_job(around: Surroundings, read: Read) -> Cause | None:
    matchers = [each for each in read.matchers_on("job") if not each.matches("")]
    if not matchers or not around.is_scraped(read) or around.with_any_job or around.with_job(read):
        return None
    if hidden_exporter(read, around) or (not around.is_complete and exporter_of(read)):
        return None
    jobs = around.counted(sorted(around.by_job)[:_MOST_COMPARED], 20)
    nearest = get_close_matches(matchers[0].value[:100], [each[:100] for each in jobs], n=1, cutoff=0.3)
    fix = f"the nearest is {quote(nearest[0])}" if nearest else "correct the matcher, or add that monitor"
    return Cause(f"no monitor {'' if around.is_complete else 'here '}gives {matchers[0]}", fix)
