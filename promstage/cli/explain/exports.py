"""The links `export` and `samples`: the collectors' samples reach the store, and so do this monitor's."""

from monitoring.kinds.statuses import COLLECTED
from promstage.cli.explain.links import Link
from promstage.cli.explain.observations import Observations
from promstage.cli.installation.monitors import MonitorState
from promstage.cli.installation.operator_state import OperatorState
from status.exports.summary import EXPORTS_HEALTHY

_WITHOUT_MESSAGE = {
    "Sending": "the collectors send their samples",
    "SamplesDropped": "collectors drop samples that a store does not take",
    "SamplesDelayed": "samples wait in the collectors, as a store does not take them",
    "NothingSent": "no collector has had a sample to send yet",
    "NotReported": "the collectors do not report on their exports",
}


def check_exports(operator: OperatorState) -> Link | None:
    """None when there is no export. A tenant sees the condition's reason, and not its message."""
    condition = operator.condition(EXPORTS_HEALTHY)
    if not condition:
        return None
    if operator.is_running is False:
        return Link("export", "unknown", "no operator runs to report on the exports")
    reason = condition.get("reason", "")
    message = str(condition.get("message") or _WITHOUT_MESSAGE.get(reason, reason))
    if condition["status"] != "False":
        return Link("export", "ok" if condition["status"] == "True" else "unknown", message)
    if operator.operator_config:
        fix = "the monitor needs no change; correct the OperatorConfig's exports, or the store"
    else:
        fix = "the monitor needs no change; tell the cluster's administrator, whom promstage status shows the cause"
    return Link("export", "broken", message, fix=fix)


def check_findings(monitor: MonitorState, seen: Observations) -> Link | None:
    """It is only a warning, since a pause or a refusal may concern one node, or some of the samples."""
    conditions = monitor.obj.get("status", {}).get("conditions", []) if seen.installation else []
    finding = next((each for each in conditions if each["type"] == COLLECTED), seen.failed_collection)
    return Link("samples", "warning", "some do not reach a store", [finding["message"]]) if finding else None
