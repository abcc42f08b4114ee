"""Follows the chain for a monitor or for pods, as far as the first broken link."""

from dataclasses import replace

from monitoring.common.service import NO_SERVICE
from monitoring.node.discovery import Candidate
from monitoring.outputs.alertmanager.entries import Entry
from monitoring.scrape.targets import Target
from promstage.cli.explain.cluster_jobs import check_cluster_collector, follow_cluster_jobs
from promstage.cli.explain.collection import check_collectors, check_config
from promstage.cli.explain.exports import check_exports, check_findings
from promstage.cli.explain.links import Chain, Link, TargetHealth
from promstage.cli.explain.observations import Observations
from promstage.cli.explain.phases import check_phases
from promstage.cli.explain.pipeline import with_pipeline
from promstage.cli.explain.ports import check_ports
from promstage.cli.explain.routes import follow_routes
from promstage.cli.explain.rules import follow_rules
from promstage.cli.explain.scrapes import check_scrapes
from promstage.cli.explain.selection import check_selector, no_monitor, selects
from promstage.cli.explain.services import check_services, no_service_port
from promstage.cli.explain.targets import check_targets
from promstage.cli.installation.candidate_index import CandidateIndex
from promstage.cli.installation.installation import Installation
from promstage.cli.installation.monitors import MonitorState
from status.wording import counted


def explain_monitor(monitor: MonitorState, seen: Observations) -> Chain:
    chain = Chain(monitor.key, is_scrape=monitor.is_scrape)
    if chain.add(_monitor_link(monitor)):
        if chain.is_scrape:
            _follow_jobs(chain, monitor, seen)
        elif monitor.holds_routes:
            follow_routes(chain, monitor, seen)
        else:
            follow_rules(chain, monitor, seen)
    return with_pipeline(chain, monitor, seen.installation) if seen.installation else chain


def explain_candidates(candidates: list[Candidate], seen: Observations) -> list[Chain]:
    selecting = [monitor for monitor in seen.monitors if any(selects(monitor, each) for each in candidates)]
    narrowed = replace(seen, candidates=CandidateIndex(candidates), is_partial=False)
    chains = [explain_monitor(monitor, narrowed) for monitor in sorted(selecting, key=lambda each: each.key)]
    return chains or [Chain("", [no_monitor(list(seen.monitors), candidates[0], seen)])]


def _monitor_link(monitor: MonitorState) -> Link:
    if monitor.rejection:
        return Link("monitor", "broken", f"rejected: {monitor.rejection}", fix="correct what the message names")
    if monitor.passed_over:
        return Link("monitor", "broken", monitor.passed_over, fix="ask the cluster's administrator to change that")
    if monitor.replacement:
        return Link("monitor", "warning", monitor.replacement)
    if monitor.holds_rules:
        entries = counted(sum(map(len, monitor.outputs.values())), "rule")
    elif monitor.holds_routes:
        entries = counted(len(Entry.of(monitor.text).config.get("receivers", ())), "receiver")
    elif monitor.jobs or monitor.cluster_jobs or monitor.uses_services:
        entries = counted(len(monitor.jobs) + len(monitor.cluster_jobs), "job")
    else:
        return Link("monitor", "broken", f"has no job: {monitor.warning}", fix="correct or delete the monitor")
    # The links `service` and `checks` report the other warnings.
    own = () if monitor.holds_rules else (each for each in monitor.warnings if each.reason != NO_SERVICE)
    details = list(map(str, own))
    return Link("monitor", "warning" if details else "ok", f"accepted, with {entries}", details)


def _follow_jobs(chain: Chain, monitor: MonitorState, seen: Observations) -> None:
    if monitor.replacement:
        return
    chain.add(check_findings(monitor, seen))
    if monitor.uses_services and monitor.obj:
        chain.add(check_services(monitor, seen))
        if not monitor.jobs and not monitor.cluster_jobs:
            chain.add(no_service_port(monitor, seen) if monitor.services else None)
            return
    if not monitor.jobs:
        follow_cluster_jobs(chain, monitor, seen)
        return
    if monitor.cluster_jobs and seen.installation:
        link = check_cluster_collector(seen.cluster_collectors, "warning")
        chain.add(replace(link, name="cluster"))
    if not chain.broken and (targets := _find_targets(chain, monitor, seen)):
        chain.targets = [(target, TargetHealth()) for target in targets]
        chain.add(check_targets(targets, monitor, seen))
        if seen.installation:
            _follow_targets(chain, targets, monitor, seen.installation, seen)


def _find_targets(chain: Chain, monitor: MonitorState, seen: Observations) -> list[Target]:
    if seen.candidates is None:
        chain.add(Link("selector", "unknown", f"the {monitor.role}s could not be seen"))
        return []
    link, pairs = check_selector(monitor, seen.candidates, seen)
    chain.add(link)
    if pairs and monitor.role == "pod":
        link, pairs = check_ports(pairs, monitor, seen)
        chain.add(link)
    if not pairs:
        return []
    link, targets = check_phases(pairs)
    # Manifests have no phase. For them, this link shows only what the monitor's own rules drop.
    if seen.installation or link.result != "ok":
        chain.add(link)
    return targets


def _follow_targets(
    chain: Chain, targets: list[Target], monitor: MonitorState, installation: Installation, seen: Observations
) -> None:
    for check in (check_collectors, check_config):
        link, targets = check(targets, seen.collectors)
        if not chain.add(link):
            return
    link, health = check_scrapes(targets, monitor, installation, seen)
    if chain.add(link):
        chain.add(check_exports(installation.operator))
    chain.targets = [(target, health.get(target.key, unknown)) for target, unknown in chain.targets]
