"""The links for the jobs of the cluster collector. Their targets are known only from that collector itself."""

from collections.abc import Iterator

from monitoring.outputs.cluster.output import CLUSTER
from promstage.cli.explain.exports import check_exports
from promstage.cli.explain.links import Chain, Finding, Link, LinkResult, warning_of
from promstage.cli.explain.observations import CollectorStates, Observations
from promstage.cli.explain.scrape_errors import fix_for_error
from promstage.cli.explain.scrapes import reported_failure
from promstage.cli.installation.monitors import MonitorState
from promstage.cli.terminal.printing import first_few
from status.components.registry import reader_of
from status.wording import counted


def follow_cluster_jobs(chain: Chain, monitor: MonitorState, seen: Observations) -> None:
    collectors = seen.cluster_collectors
    chain.add(warning_of("targets", _short_names(monitor, seen)))
    if not seen.installation:
        chain.add(Link("collector", "unknown", f"needs {reader_of(CLUSTER).workload}, which finds its targets"))
    elif chain.add(check_cluster_collector(collectors, "broken")):
        link, chain.has_other_target_up = _scrape_link(monitor, collectors, seen)
        if chain.add(link):
            chain.add(check_exports(seen.installation.operator))


def _short_names(monitor: MonitorState, seen: Observations) -> Iterator[Finding]:
    """A name with no dot may be a host of the nodes' network, so it is a mistake only if a Service has it."""
    names = {each.name for each in seen.services or () if each.namespace == monitor.namespace}
    lists = (each for job in monitor.cluster_jobs for each in job.fields.get("static_configs", ()))
    for target in (target for each in lists for target in each["targets"]):
        if (host := target.partition(":")[0]) in names and "prober" not in monitor.obj.get("spec", {}):
            fix = f"write {target.replace(host, f'{host}.{monitor.namespace}.svc', 1)}"
            yield Finding("a Service's short name is looked up in the collector's namespace", target, fix)


def check_cluster_collector(collectors: CollectorStates | None, when_missing: LinkResult) -> Link:
    workload = reader_of(CLUSTER).workload
    if collectors is None:
        return Link("collector", "unknown", f"needs {workload}, which could not be seen")
    if not collectors.all:
        return Link(
            "collector", when_missing, f"needs {workload}, which has no pod", fix=reader_of(CLUSTER).when_missing
        )
    if ready := [each.name for each in collectors.all if not each.down]:
        return Link("collector", "ok", f"ready: {', '.join(ready)}")
    first = collectors.all[0]
    fix = f"see why: kubectl -n {collectors.namespace} describe pod {first.name}"
    return Link("collector", when_missing, f"{first.name} {first.down}", fix=fix)


def _scrape_link(monitor: MonitorState, collectors: CollectorStates | None, seen: Observations) -> tuple[Link, bool]:
    """Also returns whether a target is up."""
    jobs = {job.name: job for job in monitor.cluster_jobs}
    lists = [each.targets for each in collectors.all if each.targets is not None] if collectors else []
    if not lists:
        unknown = Link("scrape", "unknown", "no scrape has been seen: only the cluster collector lists these")
        return reported_failure(monitor, seen) or unknown, False
    health = {key: each for targets in lists for key, each in targets.items() if key[0] in jobs}
    if not health:
        fix = "a change takes up to two minutes to arrive; if this lasts, check the monitor's targets and relabelings"
        return Link("scrape", "broken", "the cluster collector has no target of it", fix=fix), False
    up = sum(each.state == "up" for each in health.values())
    message = f"{up} of {counted(len(health), 'target')} up"
    down = [(key, each.error) for key, each in health.items() if each.state == "down"]
    if not down:
        return Link("scrape", "ok" if up else "unknown", message), bool(up)
    (job, url, _), error = down[0]
    details = first_few(f"{instance}: {cause}" for (_, _, instance), cause in down)
    fix = fix_for_error(error, url, jobs[job], seen.limits)
    return Link("scrape", "broken" if len(down) == len(health) else "warning", message, details, fix), bool(up)
