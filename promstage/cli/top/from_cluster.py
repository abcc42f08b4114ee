"""Finds the targets that `top` measures."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from kube.resources import NODES, PODS
from monitoring.node.discovery import Candidate
from promstage.cli.installation.candidate_index import CandidateIndex
from promstage.cli.installation.gateway import Gateway
from promstage.cli.installation.installation import Installation, read_installation
from promstage.cli.installation.live_monitors import (
    live_monitors,
)
from promstage.cli.installation.monitors import MonitorState
from promstage.cli.installation.reader import Reader
from promstage.cli.terminal.errors import CommandError
from promstage.cli.top.budgets import read_budgets
from promstage.cli.top.costs import Cost, TargetGroup, costs_by, label_costs, metric_costs
from promstage.cli.top.measure import Measurement
from promstage.cli.top.ranking import Ranking
from status.components.store import Receive

_RULES_FIELD = "metricRelabeling"


@dataclass(frozen=True)
class TopRequest:
    """An empty `namespace` stands for all that the caller may see, and an empty `monitor` for all monitors."""

    namespace: str
    monitor: str
    flags: Mapping[str, Any]
    collector_urls: Sequence[str]
    pages_per_job: int
    rows: int


async def read_ranking(reader: Reader, request: TopRequest) -> Ranking:
    installation = await read_installation(reader, request.flags)
    monitors = await _monitors(reader, installation, request)
    # A monitor that was asked for by name is counted in every namespace in which it has targets.
    is_wider = request.monitor and any(job.only_namespace != request.namespace for job in monitors[0].jobs)
    namespace = "" if is_wider else request.namespace
    candidates = await _candidates(reader, monitors, namespace, request.namespace or reader.client.namespace)
    groups = [group for monitor in monitors for group in _groups(monitor, candidates, namespace)]
    measurement = Measurement(reader, groups, request.pages_per_job, keeps_series=bool(request.monitor))
    if request.collector_urls:
        await measurement.ask_urls(request.collector_urls)
    else:
        await measurement.ask_collectors(installation)
    await measurement.read_pages()
    places = installation.options.operator_namespace, request.flags.get("operator_namespace")
    for scope in dict.fromkeys(("", request.namespace)) if installation.operator.condition(Receive.condition) else ():
        await measurement.ask_store(Gateway(reader.client, *places, scope))
    measurement.note_unreadable_pages()
    for group in (each for each in groups if not each.size):
        reader.note(
            f"the targets of {group.monitor} that are no pods or nodes: neither a collector nor the store counts them"
        )
    groups = [each for each in groups if each.size]
    by_namespace, by_monitor = costs_by(groups, "namespace"), costs_by(groups, "monitor")
    field = _rules_field(monitors[0]) if request.monitor else ""
    details = metric_costs(groups), label_costs(groups), field
    budgets = [] if request.monitor else await read_budgets(reader, installation, request.namespace)
    return Ranking(Cost.of(groups), by_namespace, by_monitor, *details, request.rows, reader.unseen, budgets)


async def _monitors(reader: Reader, installation: Installation, request: TopRequest) -> list[MonitorState]:
    if installation.configs:
        keys = [key for key in installation.published_keys() if request.monitor in ("", key)]
        monitors = [installation.published_monitor(key) for key in keys]
    else:
        namespace, quiet = request.namespace or reader.client.namespace, reader.quiet()
        kinds = installation.kinds_in_use()
        objects = [obj for kind in kinds for obj in await quiet.objects(kind, namespace) or []]
        reader.note(f"the monitors outside {namespace}: they are known from the published config alone")
        monitors = await live_monitors(reader, installation, objects, await quiet.services(namespace) or [])
        monitors = [each for each in monitors if request.monitor in ("", each.key) and not each.rejection]
    if request.monitor and not any(each.jobs or each.cluster_jobs for each in monitors):
        raise CommandError(f"{request.monitor} has no published job; check its name and -n, or run promstage explain")
    return monitors


async def _candidates(reader: Reader, monitors: list[MonitorState], namespace: str, own: str) -> CandidateIndex:
    """`own` is the namespace to list when the caller may not list all."""
    roles = {job.role for monitor in monitors for job in monitor.jobs}
    found: list[Candidate] = []
    if "pod" in roles:
        if namespace:
            pods = await reader.each(PODS, namespace, Candidate.of_pod)
        else:
            pods = await reader.widest(PODS, own, Candidate.of_pod)
        if pods is None:
            raise CommandError(f"top needs to list the pods in {own}, and you may not")
        found += pods
    if "node" in roles and not namespace:
        found += await reader.each(NODES, "", Candidate.of_node) or []
    return CandidateIndex(found)


def _groups(monitor: MonitorState, candidates: CandidateIndex, namespace: str) -> Iterator[TargetGroup]:
    for job in monitor.jobs:
        groups: dict[str, TargetGroup] = {}
        for target in (each for candidate in candidates.selected(job, job.role) for each in job.targets(candidate)):
            place = target.candidate.namespace
            groups.setdefault(place, TargetGroup(monitor.key, job, place)).targets.append(target)
        yield from groups.values()
    if namespace in ("", monitor.namespace):
        yield from (TargetGroup(monitor.key, job, monitor.namespace) for job in monitor.cluster_jobs)


def _rules_field(monitor: MonitorState) -> str:
    """Empty for an annotated Service, which has no such field."""
    if monitor.kind and monitor.kind.of_service:
        return ""
    return monitor.kind.field_names.get(_RULES_FIELD, _RULES_FIELD) if monitor.kind else _RULES_FIELD
