"""The monitors of a cluster, each with its published jobs and with the operator's verdict on it."""

from collections.abc import Iterable
from dataclasses import replace

from kube.resources import Json
from monitoring.common.problems import Problem
from monitoring.common.service import SERVICE_LEFT_OUT
from monitoring.outputs.replaced import may_be_replaced, replaced_by
from promstage.cli.installation.installation import Installation
from promstage.cli.installation.monitors import (
    MonitorState,
    current_condition,
    key_of_object,
    render_objects,
)
from promstage.cli.installation.reader import Reader
from status.conditions import MONITOR_REJECTED
from status.verdicts import MONITOR_ACCEPTED


async def live_monitors(
    reader: Reader, installation: Installation, objects: list[Json], services: Iterable[Json] = ()
) -> list[MonitorState]:
    """The monitors of `objects`, in their order. When the config cannot be read, those that have no object follow.

    Read `objects` before `installation`: the operator writes a monitor's status after the config.
    """
    local = render_objects(objects, services, installation.operator.settings, installation.options)
    monitors = []
    for obj in objects:
        key = key_of_object(obj)
        cause = "not read: it lacks the annotation prometheus.io/scrape, or sources.annotations.enabled is not set"
        monitor = replace(local.pop(key), obj=obj) if key in local else MonitorState(key, [], obj, passed_over=cause)
        monitors.append(await _as_reported(reader, installation, monitor))
    return monitors if installation.configs else [*monitors, *local.values()]


async def _as_reported(reader: Reader, installation: Installation, local: MonitorState) -> MonitorState:
    """What the operator has published and reported takes the place of what was rendered here."""
    monitor = local
    if installation.configs and local.outputs.keys() <= installation.configs.keys():
        published = installation.published_monitor(local.key)
        outputs = dict.fromkeys(local.outputs, ()) | published.outputs
        monitor = replace(local, jobs=published.jobs, cluster_jobs=published.cluster_jobs, outputs=outputs)
    is_replaceable = may_be_replaced(local.key, installation.options.operator_namespace) and not local.rejection
    is_current = current_condition(local.obj) or (local.kind and local.kind.verdict == "event")
    if is_replaceable and is_current and not (monitor.jobs or monitor.cluster_jobs):
        return replace(monitor, warnings=(replaced_by("a trusted monitor"),))
    if local.kind and local.kind.verdict == "event":
        has_entries = any(local.outputs.values())
        rejection = local.rejection or (await _reported_rejection(reader, installation, monitor) if has_entries else "")
        is_late = (local.jobs or local.cluster_jobs) and not (monitor.jobs or monitor.cluster_jobs or rejection)
        return replace(monitor, rejection=rejection, lag="the published config has no job of it" if is_late else "")
    if condition := current_condition(local.obj):
        message = condition.get("message", "")
        if condition["status"] == "True":
            warnings = (Problem((), message.removeprefix("warning: ")),) if message else ()
            return replace(monitor, rejection="", warnings=warnings)
        return replace(monitor, rejection=message or condition.get("reason") or "no cause is given")
    operator = installation.operator
    if installation.configs and monitor.jobs and operator.is_ready and operator.status.get("stage") == "status patch":
        return monitor  # The config is published, and the operator is still writing the monitors' conditions.
    lag = f"the operator has not reported on generation {local.obj['metadata'].get('generation')} of this monitor"
    is_new = not installation.configs and not local.obj.get("status", {}).get("conditions")
    return replace(monitor, lag=lag, jobs=[] if is_new else monitor.jobs)


async def _reported_rejection(reader: Reader, installation: Installation, monitor: MonitorState) -> str:
    """The rejection of an object with no status of ours. Only the operator finds a missing Secret or a full quota."""
    operator = installation.operator
    for each in operator.status.get("rejectedObjects", []):
        if each["object"] == monitor.key and each.get("reason") != SERVICE_LEFT_OUT:
            return str(each.get("message", ""))
    has_jobs = monitor.jobs or monitor.cluster_jobs
    if (installation.configs and has_jobs) or (operator.operator_config and not operator.status.get("rejectedObjects")):
        return ""
    latest = await reader.lasting_failure(monitor.obj, MONITOR_REJECTED, MONITOR_ACCEPTED)
    if not latest:
        return ""
    if installation.configs and monitor.is_scrape:
        return str(latest.get("message", ""))
    # The Event of a recovery may have been lost, and without the config nothing else shows one.
    when, message = latest.get("lastTimestamp"), latest.get("message")
    reader.note(f"whether this rejection of {monitor.key} at {when} still holds: {message}")
    return ""
