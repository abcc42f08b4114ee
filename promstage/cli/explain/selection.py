"""The link `selector`. When it matches nothing, it names the nearest pods or monitors and the label that differs."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from difflib import SequenceMatcher
from itertools import chain, islice
from typing import NamedTuple

from monitoring.common.labels import LabelSelector
from monitoring.common.monitor import compact
from monitoring.common.parse import parse
from monitoring.common.problems import Invalid
from monitoring.node.discovery import Candidate
from monitoring.node.meta_labels import NAMESPACE, discovered_name, meta_labels
from monitoring.relabel.builders import keep
from monitoring.relabel.rule import RelabelRule
from monitoring.scrape.models import Selector
from monitoring.scrape.notes import Notes
from monitoring.scrape.selectors import google_selector_rules, selector_rules
from monitoring.scrape.targets import ScrapeJob
from monitoring.settings.annotated_pods import SCRAPE
from promstage.cli.explain.links import Link, Pair
from promstage.cli.explain.observations import Observations
from promstage.cli.installation.candidate_index import CandidateIndex
from promstage.cli.installation.monitors import MonitorState
from promstage.cli.terminal.printing import first_few
from status.wording import counted

_LABEL = re.compile(r"__meta_kubernetes_[a-z]+_label(present)?_(.*)")
_SERVICE_SUFFIX = re.compile(r"-(metrics|headless|hl|svc|service)$")
_NEAREST, _NEAR_MISS = 3, 0.5
_MOST_COMPARED = 500


class _Miss(NamedTuple):
    """How far a pod is from a selector: 1 for each term that it fails, and less for one that it nearly meets."""

    distance: float
    text: str
    fix: str = ""


def check_selector(monitor: MonitorState, candidates: CandidateIndex, seen: Observations) -> tuple[Link, list[Pair]]:
    pairs = [(job, each) for job in monitor.jobs for each in candidates.selected(job, monitor.role)]
    if not pairs:
        return _no_candidate(monitor, candidates, seen), []
    noun = "workload" if seen.unknowns.is_offline and monitor.role == "pod" else monitor.role
    terms = " or ".join(first_few(_terms(monitor, job) or "the empty selector" for job in dict(pairs)))
    return Link("selector", "ok", f"{terms} matches {counted(len({each for _, each in pairs}), noun)}"), pairs


def selects(monitor: MonitorState, candidate: Candidate) -> bool:
    return monitor.role == candidate.role and any(job.selects(candidate) for job in _scopes(monitor))


def no_monitor(monitors: list[MonitorState], pod: Candidate, seen: Observations) -> Link:
    monitors = [each for each in monitors if each.role == pod.role and each.kind]
    for monitor in monitors:
        if link := _namespace_left_out(monitor, [pod], seen):
            return link
    labels = ", ".join(f"{key}={value}" for key, value in sorted(pod.labels.items())) or "none"
    details, fix = _nearest((each.key, _miss(each, job, pod)) for each in monitors for job in _scopes(each)[:1])
    place = f" in {pod.namespace}" if pod.namespace else ""
    usual = f"create a monitor{place} that selects it, or change the selector of one"
    if pod.role == "node":
        fix = fix or f"set collection.kubeletScraping in the OperatorConfig, or {usual}"
    elif pod.annotations.get(SCRAPE) == "true":
        fix = f"its annotation {SCRAPE} is read only with sources.annotations.enabled in the OperatorConfig; or {usual}"
    message = f"no monitor {'that could be seen ' if seen.is_partial else ''}selects it; its labels: {labels}"
    return Link("selector", "broken", message, details, fix or usual)


def _scopes(monitor: MonitorState) -> list[ScrapeJob]:
    """Jobs that select what the monitor is meant to, even when the config has none of it, or an older one."""
    if monitor.jobs and not (monitor.lag and monitor.obj and not monitor.services):
        return monitor.jobs
    rules = [keep([NAMESPACE], monitor.namespace)] if monitor.namespace else []
    if not monitor.kind or (monitor.cluster_jobs and not monitor.jobs):
        return []
    if monitor.uses_services:
        selectors = (LabelSelector.equal_to(each.selector) for each in monitor.services if each.selector)
        return [ScrapeJob({"relabel_configs": rules + selector_rules(each, monitor.role)}) for each in selectors]
    with suppress(Invalid):
        rules += list(google_selector_rules(_selector(monitor), monitor.role, Notes()))
    return [ScrapeJob({"relabel_configs": rules})]


def _selector(monitor: MonitorState) -> Selector:
    spec = monitor.obj.get("spec")
    with suppress(Invalid):
        return parse(Selector, compact(spec.get("selector", {}) if isinstance(spec, dict) else {}))
    return Selector()


def _no_candidate(monitor: MonitorState, candidates: CandidateIndex, seen: Observations) -> Link:
    job, role = monitor.jobs[0], monitor.role
    within = list(islice(candidates.in_namespaces(job, role), _MOST_COMPARED))
    elsewhere = list(islice(candidates.with_labels(job, role), _MOST_COMPARED))
    if link := _namespace_left_out(monitor, elsewhere, seen):
        return link
    namespace = job.only_namespace or monitor.namespace
    place = f" in {namespace}" if namespace else ""
    message = f"{_terms(monitor, job)} matches no {role}{place}" if within else f"there is no {role}{place}"
    details, fix = _nearest((str(each), _miss(monitor, job, each)) for each in chain(within, elsewhere))
    if makers := seen.unknowns.pod_makers(job):
        unread = [f"{key} may start pods, which explain cannot read from its manifest" for key in makers[:_NEAREST]]
        return Link("selector", "unknown", f"{message} in the files", [*unread, *details])
    if seen.unknowns.selects_injected_label(job):
        return Link("selector", "unknown", f"{message} in the files; a service mesh may add that label", details)
    if seen.unknowns.is_offline and role == "pod" and not _has_meant_workload(monitor, within, elsewhere):
        return Link("selector", "unknown", f"{message} in the files; the cluster may have such pods", details)
    if seen.is_partial:
        return Link("selector", "unknown", f"{message} that could be seen", details, fix)
    return Link("selector", "broken", message, details, fix or _usual_fix(monitor, any_near=bool(within)))


def _has_meant_workload(monitor: MonitorState, within: list[Candidate], elsewhere: list[Candidate]) -> bool:
    """Whether the files have the workload that the selector is meant for. Charts often have Services of other pods."""
    if not monitor.services:
        return bool(within or elsewhere)
    names = {name for each in monitor.services for name in (each.name, _SERVICE_SUFFIX.sub("", each.name))}
    misses = (_miss(monitor, monitor.jobs[0], each) for each in within)
    is_near = any(each and each.distance < _NEAR_MISS for each in misses)
    return is_near or any(each.name in names for each in (*within, *elsewhere))


def _namespace_left_out(monitor: MonitorState, pods: Iterable[Candidate], seen: Observations) -> Link | None:
    """`helm template -n shop` prints no namespace for a manifest that leaves it to the release."""
    unplaced = seen.unknowns.unplaced
    for pod in pods:
        matches = any(not job.failed_filters(pod, "selector") for job in _scopes(monitor))
        if matches and monitor.namespace and (monitor.key in unplaced) != (str(pod) in unplaced):
            name, namespace = (pod, monitor.namespace) if str(pod) in unplaced else (monitor.key, pod.namespace)
            kind, _, own_name = str(name).split("/")
            message = f"the labels of {pod.kind} {pod.name} match, but the {kind} {own_name} names no namespace"
            return Link("selector", "unknown", message, fix=f"pass -n {namespace} if it is installed there")
    return None


def _usual_fix(monitor: MonitorState, *, any_near: bool) -> str:
    selector = "the Service's spec.selector" if monitor.services else "spec.selector"
    if monitor.role == "node":
        return f"make {selector} and the labels of the nodes agree"
    if any_near:
        return f"make {selector} and the labels of the pod template agree"
    return "deploy the pods, or move the monitor to their namespace"


def _nearest(misses: Iterable[tuple[str, _Miss | None]]) -> tuple[list[str], str]:
    """Replicas differ from the selector in the same way, and so share a line."""
    alike: dict[_Miss, list[str]] = {}
    for name, miss in misses:
        if miss:
            alike.setdefault(miss, []).append(name)
    nearest = sorted(alike)[:_NEAREST]
    return [_line(alike[miss], miss) for miss in nearest], nearest[0].fix if nearest else ""


def _line(names: list[str], miss: _Miss) -> str:
    others = f" and {len(names) - 1} more" if len(names) > 1 else ""
    return f"{names[0]}{others}: {miss.text}"


def _miss(monitor: MonitorState, job: ScrapeJob, candidate: Candidate) -> _Miss | None:
    """None for a pod that is in another namespace and also has other labels."""
    failed = job.failed_filters(candidate, "selector")
    if not job.covers(candidate.namespace):
        if failed or not job.filters("selector") or monitor.services:
            return None
        text = f"the labels match, but the pod is in {candidate.namespace} and the monitor in {monitor.namespace}"
        return _Miss(0.1, text, other_namespace_fix(monitor, candidate.namespace))
    if not failed:
        return None
    parts = [_term_miss(rule, _key(rule, monitor, candidate), candidate) for rule in failed]
    fix = next((part.fix for part in parts if part.fix), "")
    return _Miss(sum(part.distance for part in parts), "; ".join(part.text for part in parts), fix)


def other_namespace_fix(monitor: MonitorState, namespace: str) -> str:
    kind = monitor.kind
    if kind and kind.source:
        wider = (
            f"add {namespace} to spec.namespaceSelector, which needs {monitor.namespace} in sources.trustedNamespaces"
        )
        return f"move the monitor to {namespace}, or {wider}"
    name = kind.name if kind else "monitor"
    return f"a {name} sees its own namespace only; move it to {namespace}, or use a Cluster{name}"


def _term_miss(rule: RelabelRule, key: str, candidate: Candidate) -> _Miss:
    wanted, role = _term(rule, key), candidate.role
    if key in candidate.labels:
        value = candidate.labels[key]
        likeness = SequenceMatcher(None, value, rule.regex[:256]).ratio()
        return _Miss(1 - likeness * 0.7, f"wants {wanted}, has {key}={value}")
    if rule.apply(dict(meta_labels(role, candidate.annotations))):
        fix = f"selectors read labels only; move {key} from the {role}'s annotations to its labels"
        return _Miss(0.05, f"wants {wanted}, which is an annotation there, not a label", fix)
    if rule.apply(dict(meta_labels(role, candidate.workload_labels))):
        fix = f"selectors read the pod's labels; add {key} to the metadata.labels of the pod template"
        return _Miss(0.05, f"wants {wanted}, which is on the {candidate.kind}, not on its pods", fix)
    for other, value in sorted(candidate.labels.items()):
        if "=" in wanted and rule.apply(dict(meta_labels(role, {key: value}))):
            return _Miss(0.2, f"wants {wanted}, has no label {key} but {other}={value}")
    return _Miss(1, f"wants {wanted}, has no label {key}")


def _terms(monitor: MonitorState, job: ScrapeJob) -> str:
    if job.filters("annotation") and not monitor.kind:
        return "the annotation prometheus.io/scrape"
    return ", ".join(_term(rule, _key(rule, monitor)) for rule in job.filters("selector"))


def _key(rule: RelabelRule, monitor: MonitorState, candidate: Candidate | None = None) -> str:
    """A rule has a label's name with `_` for each special character. The pod or the monitor has the real name."""
    name = _LABEL.sub(r"\2", rule.source_labels[0])
    return next((key for key in _known_keys(monitor, candidate) if discovered_name(key) == name), name)


def _known_keys(monitor: MonitorState, candidate: Candidate | None) -> Iterator[str]:
    yield from candidate.labels if candidate else ()
    yield from (key for service in monitor.services for key in service.selector)
    selector = _selector(monitor)
    yield from (*selector.match_labels, *(each.key for each in selector.match_expressions))


def _term(rule: RelabelRule, key: str) -> str:
    """The rule in the syntax of kubectl's --selector."""
    is_kept = rule.action == "keep"
    if _LABEL.sub(r"\1", rule.source_labels[-1]) == "present":
        return key if is_kept else f"!{key}"
    values = (rule.regex.removeprefix("true;(?:")[:-1] if rule.source_labels[1:] else rule.regex).replace("\\.", ".")
    if "|" in values:
        return f"{key} {'in' if is_kept else 'notin'} ({values.replace('|', ',')})"
    return f"{key}{'=' if is_kept else '!='}{values}"
