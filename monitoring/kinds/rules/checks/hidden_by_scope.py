"""A rule that is held to its namespace reads the series of the cluster's own exporters."""

import re
from collections.abc import Iterable
from functools import partial

from monitoring.common.problems import Problem
from monitoring.kinds.rules.checks.cluster_series import Exporter, exporter_of
from monitoring.kinds.rules.checks.surroundings import Cause, ObjectRule, Surroundings, of_failing_reads
from monitoring.promql.facts import Read


def check(rule: ObjectRule, around: Surroundings) -> Iterable[Problem]:
    return of_failing_reads(rule.facts, partial(_why_hidden, rule, around))


def hidden_exporter(read: Read, around: Surroundings) -> Exporter | None:
    exporter = exporter_of(read) if around.namespace and around.is_scraped(read) else None
    if not exporter or exporter.is_namespaced(read.metric):
        return None
    # A tenant may scrape such an exporter of its own.
    own = around.with_job(read) if read.matchers_on("job") else ()
    is_own = any(each.namespace == around.namespace for each in own) or any(
        not each.job or re.search(exporter.keyword, each.job) for each in around.counted(around.own)
    )
    return None if is_own else exporter


def _why_hidden(rule: ObjectRule, around: Surroundings, read: Read) -> Cause | None:
    exporter = hidden_exporter(read, around)
    return exporter and Cause(
        f"the series {read.metric} of {exporter.name} have no namespace {around.namespace}", rule.way_out
    )
