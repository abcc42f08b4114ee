"""`explain -f`: monitors and workloads from manifests, with no cluster."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from monitoring.common.problems import Invalid, Problem
from monitoring.kinds.registry import KINDS
from monitoring.manifests.bundle import Bundle
from monitoring.manifests.services import ServiceManifests
from monitoring.node.discovery import Candidate
from monitoring.settings.options import Options
from promstage.cli.explain.chain import explain_candidates, explain_monitor
from promstage.cli.explain.explanation import Explanation
from promstage.cli.explain.observations import Observations
from promstage.cli.explain.routes_reader import admin_config_among
from promstage.cli.explain.rule_checks import review_rules
from promstage.cli.explain.rules import check_rule_name
from promstage.cli.explain.unknowns import Unknowns
from promstage.cli.explain.workloads import candidate_of
from promstage.cli.installation.candidate_index import CandidateIndex
from promstage.cli.installation.monitors import MonitorState, assumed_sources, operator_config_of, render_monitors
from promstage.cli.terminal.arguments import KindAndName
from promstage.cli.terminal.errors import CommandError
from promstage.cli.terminal.files import read_bundle
from promstage.cli.terminal.printing import first_few

_DEFAULT_NAMESPACE = "default"


def explain_files(
    paths: list[Path], subject: KindAndName | None, namespace: str | None, options: Options, rule: str = ""
) -> Explanation:
    """`namespace` is None when the user gave none."""
    bundle = read_bundle(paths, namespace or _DEFAULT_NAMESPACE, options.public_namespace)
    candidates = list({str(each): each for each in _candidates(bundle)}.values())
    monitors = _monitors(bundle, options)
    unread = {key: _why_unread(each, bundle) for key, each in monitors.items() if each.passed_over}
    warnings = [each for each in bundle.remarks if each.severity == "warning"]
    warnings += (bundle.manifests[key].remark("warning", Problem((), cause)) for key, cause in unread.items())
    monitors |= _with_sources_on(bundle, unread, options)
    unknowns = Unknowns.of(bundle.others, candidates, () if namespace else _without_namespace(bundle))
    index = CandidateIndex(candidates)
    seen = Observations(
        None,
        index,
        list(monitors.values()),
        list(ServiceManifests.among(bundle.others).services()),
        unknowns,
        admin_config=admin_config_among(bundle, options),
        rule=rule,
        rule_warnings=review_rules(list(monitors.values()), index),
    )
    if subject and not subject.is_monitor:
        key = _find(subject, namespace or _DEFAULT_NAMESPACE, [str(each) for each in candidates])
        chains = explain_candidates([each for each in candidates if str(each) == key], seen)
        return Explanation(key, chains, "files", [], warnings)
    written = [each for each in monitors.values() if each.kind and not each.kind.of_service]
    # Beside monitors that are read for certain, one that may not be read is left to the warnings.
    written = [each for each in written if each.key not in unread] or written
    if not subject and not written:
        raise CommandError(*warnings, "the files have no monitor; add them, or name a workload as KIND/NAME")
    key = _find(subject, namespace or _DEFAULT_NAMESPACE, list(monitors)) if subject else ""
    # Files with no workload at all, or no node, say nothing about what a monitor will find.
    roles = {each.role for each in candidates} | ({"pod"} if unknowns.custom_objects else set())
    without_candidates = replace(seen, candidates=None)
    chosen = [monitors[key]] if key else written
    check_rule_name(rule, chosen[0])
    chains = [explain_monitor(each, seen if each.role in roles else without_candidates) for each in chosen]
    return Explanation(key, chains, "files", [], warnings)


def _candidates(bundle: Bundle) -> Iterator[Candidate]:
    for manifest in bundle.others:
        try:
            yield from filter(None, [candidate_of(manifest.obj)])
        except Invalid as invalid:
            bundle.remarks.append(manifest.remark("error", invalid.problem))


def _monitors(bundle: Bundle, options: Options) -> dict[str, MonitorState]:
    """A monitor that the API server would refuse is a broken link. Any other error makes the files unusable."""
    refused = {key: each for key, each in bundle.refused.items() if each.manifest.obj["kind"] in KINDS}
    remarks = {key: each.manifest.remark("error", each.problem) for key, each in refused.items()}
    about_monitors = set(remarks.values())
    if errors := [each for each in bundle.remarks if each.severity == "error" and each not in about_monitors]:
        raise CommandError(*errors)
    monitors = render_monitors(bundle, options)
    for key, refusal in refused.items():
        rejection = f"{remarks[key].file}:{remarks[key].line}: {refusal.problem}"
        monitors[key] = MonitorState(key, [], refusal.manifest.obj, rejection=rejection)
    return dict(sorted(monitors.items()))


def _why_unread(monitor: MonitorState, bundle: Bundle) -> str:
    if bundle.config or not monitor.kind:
        return monitor.passed_over
    setting = f"sources.{monitor.kind.source}.enabled"
    return f"not read unless the cluster's OperatorConfig sets {setting}; add that to the files to check this"


def _with_sources_on(bundle: Bundle, unread: dict[str, str], options: Options) -> dict[str, MonitorState]:
    """Files with no OperatorConfig do not show whether these kinds are read. They are explained as if they were."""
    if bundle.config or not unread:
        return {}
    manifests = {key: bundle.manifests[key] for key in unread} | operator_config_of(
        {"sources": assumed_sources()}, options
    )
    monitors = render_monitors(replace(bundle, manifests=manifests), options)
    assumed = "explained as if its source were on and its namespace trusted, since the files have no OperatorConfig"
    return {key: replace(monitors[key], warnings=(Problem((), assumed), *monitors[key].warnings)) for key in unread}


def _without_namespace(bundle: Bundle) -> Iterator[str]:
    for manifest in (*bundle.manifests.values(), *bundle.others):
        if "namespace" not in manifest.obj["metadata"].lines:
            yield manifest.key


def _find(subject: KindAndName, namespace: str, keys: list[str]) -> str:
    """A name that the files have only once needs no -n."""
    of_kind = [key for key in keys if key.startswith(f"{subject.kind}/")]
    named = [key for key in of_kind if key.endswith(f"/{subject.name}")]
    if subject.key(namespace) in named or len(named) == 1:
        return named[0] if len(named) == 1 else subject.key(namespace)
    others = ", ".join(first_few(of_kind or keys)) or "none"
    raise CommandError(f"the files have no {subject.key(namespace)}; they have {others}")
