"""The monitors of a cluster, each with its published jobs and with the operator's verdict on it."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from kube.resources import Json
from monitoring.kinds.registry import KINDS
from monitoring.manifests.bundle import Bundle
from promstage.cli.installation.installation import Installation
from promstage.cli.installation.monitors import (
    MonitorState,
    assumed_sources,
    current_condition,
    key_of_object,
    manifests_of,
    operator_config_of,
    render_monitors,
)
from promstage.cli.installation.reader import Reader
from promstage.cli.terminal.errors import CommandError


async def live_monitors(
    reader: Reader, installation: Installation, objects: list[Json], services: Iterable[Json] = ()
) -> list[MonitorState]:
    """The monitors of `objects`, in their order. When the config cannot be read, those that have no object follow.

    Read `objects` before `installation`: the operator writes a monitor's status after the config.
    """
    local = _render(installation, objects, services)
    monitors = []
    for obj in objects:
        key = key_of_object(obj)
        cause = "not read: it lacks the annotation prometheus.io/scrape, or sources.annotations.enabled is not set"
        monitor = replace(local.pop(key), obj=obj) if key in local else MonitorState(key, [], obj, passed_over=cause)
        monitors.append(await _as_reported(reader, installation, monitor))
    return monitors if installation.configs else [*monitors, *local.values()]


def _render(installation: Installation, objects: list[Json], services: Iterable[Json]) -> dict[str, MonitorState]:
    """An invalid OperatorConfig is reported by the stages. Here, the defaults then take its place."""
    options, settings = installation.options, installation.operator.settings
    if settings is None:
        settings = {"sources": assumed_sources()}
    listed = [obj for obj in objects if not KINDS[obj["kind"]].of_service]

    def render(fields: Iterable[str]) -> dict[str, MonitorState]:
        config = operator_config_of({name: settings[name] for name in fields if name in settings}, options)
        bundle = Bundle("", options.public_namespace, manifests_of(listed) | config)
        bundle.others = list(manifests_of(services).values())
        return render_monitors(bundle, options)

    for fields in (("collection", "sources"), ("sources",)):
        with suppress(CommandError):
            return render(fields)
    return render(())


async def _as_reported(reader: Reader, installation: Installation, local: MonitorState) -> MonitorState:
    """What the operator has published and reported takes the place of what was rendered here."""
    monitor = local
    if installation.configs and local.outputs.keys() <= installation.configs.keys():
        published = installation.published_monitor(local.key)
        outputs = dict.fromkeys(local.outputs, ()) | published.outputs
        monitor = replace(local, jobs=published.jobs, cluster_jobs=published.cluster_jobs, outputs=outputs)
    if local.kind and local.kind.verdict == "event":
        has_entries = any(local.outputs.values())
        rejection = local.rejection or (await _reported_rejection(reader, installation, monitor) if has_entries else "")
        is_late = (local.jobs or local.cluster_jobs) and not (monitor.jobs or monitor.cluster_jobs or rejection)
        return replace(monitor, rejection=rejection, lag="the published config has no job of it" if is_late else "")
    if condition := current_condition(local.obj):
        message = condition.get("message", "")
        if condition["status"] == "True":
            return replace(monitor, rejection="", warning=message.removeprefix("warning: "))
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
        if each["object"] == monitor.key:
            return str(each.get("message", ""))
    has_jobs = monitor.jobs or monitor.cluster_jobs
    if (installation.configs and has_jobs) or (operator.operator_config and not operator.status.get("rejectedObjects")):
        return ""
    if not (latest := await reader.latest_event(monitor.obj, "MonitorRejected")):
        return ""
    if installation.configs and not monitor.holds_rules:
        return str(latest.get("message", ""))
    # An Event outlives its cause, and without the config nothing shows whether the cause is gone.
    when, message = latest.get("lastTimestamp"), latest.get("message")
    reader.note(f"whether this rejection of {monitor.key} at {when} still holds: {message}")
    return ""
