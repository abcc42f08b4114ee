"""The link `scrape`: the last scrape of each target succeeded, and some of its samples are kept."""

from collections.abc import Iterable
from urllib.parse import urlsplit

from monitoring.common.models import Json
from monitoring.outputs.formats.registry import COLLECTORS
from monitoring.scrape.targets import Target
from promstage.cli.explain.collection import serving
from promstage.cli.explain.links import Link, TargetHealth
from promstage.cli.explain.observations import CollectorState, Observations, SampleCounts, TargetKey
from promstage.cli.explain.scrape_errors import UNDISCOVERED, fix_for, fix_for_error
from promstage.cli.installation.installation import Installation
from promstage.cli.installation.monitors import MonitorState
from promstage.cli.installation.operator_state import TARGET_STATUS_SETTING
from promstage.cli.terminal.printing import first_few
from status.wording import counted

_NOT_FOUND = "its page, read through the API server, has HTTP status 404"


def check_scrapes(
    targets: list[Target], monitor: MonitorState, installation: Installation, seen: Observations
) -> tuple[Link, dict[TargetKey, TargetHealth]]:
    statuses = {each["name"]: each for each in monitor.obj.get("status", {}).get("endpointStatuses", [])}
    statuses |= {each["name"]: each for each in installation.operator.status.get("kubeletTargets", [])}
    health = {each.key: _health(each, statuses.get(each.job), installation, seen) for each in targets}
    up = [target for target in targets if health[target.key].state == "up"]
    down = [target for target in targets if health[target.key].state == "down"]
    message = f"{len(up)} of {counted(len(targets), 'target')} up"
    if down:
        job = next(job for job in monitor.jobs if job.name == down[0].job)
        details = first_few(f"{target.candidate}: {health[target.key].error}" for target in down)
        fix = fix_for(health[down[0].key].error, down[0], job, seen.limits)
        # When no collector answers, only a few pages are read, and each represents its job.
        is_all = len(down) == len(targets) or (not up and _all_not_found(targets, seen))
        return Link("scrape", "broken" if is_all else "warning", message, details, fix), health
    if link := _no_samples(targets, message if up else "the page can be read", seen):
        return link, health
    if up:
        return Link("scrape", "ok", message), health
    has_status = any(job.name in statuses for job in monitor.jobs)
    return reported_failure(monitor, seen) or _not_seen(monitor, has_status, installation), health


def reported_failure(monitor: MonitorState, seen: Observations) -> Link | None:
    """It is only a warning, since an Event can outlive its cause."""
    event = seen.failed_scrapes
    if not event:
        return None
    job = (monitor.jobs or monitor.cluster_jobs)[0]
    fix = fix_for_error(event["message"].rpartition('": ')[2], "", job, seen.limits)
    return Link("scrape", "warning", f"an Event of {event['lastTimestamp']} reports a failure", [event["message"]], fix)


def _health(target: Target, status: Json | None, installation: Installation, seen: Observations) -> TargetHealth:
    if asked := _from_collectors(target, serving(target, seen.collectors)):
        return asked
    polled, is_running = _from_status(target, status), installation.operator.is_running
    # A monitor's status stays as it is when the operator stops, so "up" counts only while one is known to run.
    if polled.state != "unknown" and (is_running or (is_running is None and polled.state == "down")):
        return polled
    is_not_found = seen.samples.get(target.key, SampleCounts()).is_not_found
    return TargetHealth("down", _NOT_FOUND) if is_not_found else TargetHealth()


def _from_collectors(target: Target, collectors: Iterable[CollectorState]) -> TargetHealth | None:
    lists = [each.targets for each in collectors if each.targets is not None]
    found = [targets[target.key] for targets in lists if target.key in targets]
    if not found:
        return TargetHealth("down", UNDISCOVERED) if lists else None
    return max(found, key=lambda health: health.state == "up")


def _from_status(target: Target, status: Json | None) -> TargetHealth:
    """The monitor's status, which a tenant can read, has counts and only some targets by name."""
    if not status:
        return TargetHealth()
    samples = [each for group in status.get("sampleGroups", []) for each in group.get("sampleTargets", [])]
    active, unhealthy = status.get("activeTargets", 0), status.get("unhealthyTargets", 0)
    if status.get("lastError") and (status.get("node") == target.candidate.node or unhealthy == active):
        return TargetHealth("down", status["lastError"])  # The OperatorConfig's entry for a job of the kubelets.
    for sample in samples:
        if sample.get("labels", {}).get("instance") == target.labels["instance"]:
            return TargetHealth(sample.get("health", "unknown"), sample.get("lastError", ""))
    if not active and status.get("collectorsFraction") == "1":
        return TargetHealth("down", "by the monitor's status, no collector has a target for this endpoint")
    return TargetHealth("up") if active > len(samples) and not unhealthy else TargetHealth()


def _all_not_found(targets: list[Target], seen: Observations) -> bool:
    measured = [target for target in targets if target.key in seen.samples]
    covers_all_jobs = {each.job for each in measured} == {each.job for each in targets}
    return covers_all_jobs and all(seen.samples[each.key].is_not_found for each in measured)


def _no_samples(targets: list[Target], message: str, seen: Observations) -> Link | None:
    counts = [(target, seen.samples[target.key]) for target in targets if target.key in seen.samples]
    empty = [(target, each) for target, each in counts if not each.kept and not each.is_not_found]
    if not empty:
        return None
    details = first_few(
        f"{target.candidate}: 0 of {counted(each.scraped, 'sample')} kept from {urlsplit(target.url).path}"
        for target, each in empty
    )
    if empty[0][1].scraped:
        cause = "the metric rules drop every sample"
        fix = "correct the keep and drop rules; they see a series' own and target labels, and no __meta_ label"
    else:
        cause, fix = "the page has no sample", "check the endpoint's path, and that the program has its metrics on"
    is_all = len(empty) == len(counts) and {target.job for target, _ in empty} == {target.job for target in targets}
    where = "" if is_all else f"for {'at least ' * (len(counts) < len(targets))}{counted(len(empty), 'target')} "
    return Link("scrape", "broken" if is_all else "warning", f"{message}, but {where}{cause}", details, fix)


def _not_seen(monitor: MonitorState, has_status: bool, installation: Installation) -> Link:
    operator, message = installation.operator, "no scrape has been seen"
    if not COLLECTORS[installation.options.collector].serves_targets:
        return Link("scrape", "unknown", f"{message}: this collector lists no targets", fix="query `up` in your store")
    if monitor.kind and monitor.kind.verdict == "event":
        return Link(
            "scrape", "unknown", f"{message}: only failures of this kind are reported", fix="query `up` in your store"
        )
    if has_status and not operator.is_running:
        return Link("scrape", "unknown", f"{message}: the monitor's status counts only while an operator runs")
    if operator.has_target_status is False or (operator.has_target_status is None and not has_status):
        state = "is" if operator.has_target_status is False else "seems to be"
        fix = f"ask the cluster's administrator to set {TARGET_STATUS_SETTING}: true in the OperatorConfig"
        return Link("scrape", "unknown", f"{message}: target status {state} off", fix=fix)
    return Link("scrape", "unknown", f"{message} yet")
