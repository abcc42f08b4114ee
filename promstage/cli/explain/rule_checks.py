"""The links `scope` and `checks` of a rule object. They need no store."""

from collections import deque
from collections.abc import Iterator, Sequence

from monitoring.build.review import RuleReview
from monitoring.common.identity import IDENTITY
from monitoring.common.problems import Problem
from monitoring.kinds.rules.kinds import scope_of
from monitoring.scrape.series import SeriesSource
from promstage.cli.explain.links import Link
from promstage.cli.installation.candidate_index import CandidateIndex
from promstage.cli.installation.monitors import MonitorState
from status.wording import counted


def review_rules(monitors: Sequence[MonitorState], candidates: CandidateIndex | None) -> dict[str, list[Problem]]:
    """The warnings that come from comparing each rule object with the other objects, by its key."""
    review = RuleReview(is_complete=False)
    if rule_objects := [each.rendered_rules for each in monitors if each.rendered_rules and not each.rejection]:
        review.put(None, rule_objects, [source for each in monitors for source in _sources(each, candidates)])
        deque(review.run(), maxlen=0)
    return {key: warnings for of_scope in review.warnings.values() for key, warnings in of_scope.items()}


def _sources(monitor: MonitorState, candidates: CandidateIndex | None) -> Iterator[SeriesSource]:
    """A monitor whose Services were not seen may give any job."""
    if monitor.uses_services and not monitor.services:
        yield SeriesSource("", monitor.namespace, 0, is_open=True)
    changes_labels = any(rule.action not in ("keep", "drop") for job in monitor.jobs for rule in job.metric_rules)
    targets = [
        target.labels
        for job in (() if changes_labels or monitor.cluster_jobs else monitor.jobs)
        for pod in (candidates.selected(job, "pod") if candidates else ())
        for target in job.targets(pod)
    ]
    for source in () if monitor.rejection else monitor.sources:
        yield source._replace(targets=tuple(each for each in targets if each.get("job") == source.job))


def scope_link(monitor: MonitorState) -> Link | None:
    if not monitor.rendered_rules:
        return None
    labels = scope_of(monitor.rendered_rules.monitor, dict.fromkeys(IDENTITY, "")).labels
    if "namespace" in labels:
        return Link("scope", "ok", f'reads only the series with namespace="{labels["namespace"]}"')
    return Link("scope", "ok", "reads the series of this cluster" if labels else "reads every series in the store")


def checks_link(warnings: Sequence[Problem]) -> Link:
    if not warnings:
        return Link("checks", "ok", "no known mistake")
    in_order = sorted(warnings, key=lambda each: [part for part in each.path if isinstance(part, int)])
    return Link("checks", "warning", counted(len(warnings), "warning"), list(map(str, in_order)))
