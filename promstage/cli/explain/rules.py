"""The links `evaluator`, `evaluation` and `routing`, for an object that holds rules."""

from monitoring.kinds.statuses import EVALUATED
from monitoring.outputs.rules.context import RULES
from promstage.cli.explain.links import Chain, Link
from promstage.cli.explain.observations import Observations
from promstage.cli.explain.routes import rule_routing
from promstage.cli.installation.installation import Installation
from promstage.cli.installation.monitors import MonitorState
from status.components.registry import reader_of


def follow_rules(chain: Chain, monitor: MonitorState, seen: Observations) -> None:
    if seen.installation and chain.add(_evaluator_link(seen.installation, seen)):
        chain.add(_evaluation_link(monitor, seen.installation, seen))
    if not chain.broken:
        chain.add(rule_routing(monitor, seen))


def _evaluator_link(installation: Installation, seen: Observations) -> Link:
    workload, namespace = reader_of(RULES).workload_with(installation.options), installation.options.operator_namespace
    if seen.evaluator is None:
        return Link("evaluator", "unknown", f"{workload} could not be seen")
    if not seen.evaluator:
        return Link("evaluator", "broken", f"{workload} does not exist", fix=reader_of(RULES).when_missing)
    if not seen.evaluator.get("status", {}).get("readyReplicas"):
        fix = f"see why: kubectl -n {namespace} describe {workload.kind.lower()} {workload.name}"
        return Link("evaluator", "broken", f"{workload} has no ready pod", fix=fix)
    return Link("evaluator", "ok", f"{workload} is ready")


def _evaluation_link(monitor: MonitorState, installation: Installation, seen: Observations) -> Link:
    fix = "correct the rule that the message names, or the store that it queries"
    if seen.failed_evaluation:
        return Link("evaluation", "warning", f"an Event reports a failure: {seen.failed_evaluation}", fix=fix)
    conditions = monitor.obj.get("status", {}).get("conditions", [])
    condition = next((each for each in conditions if each["type"] == EVALUATED), None)
    if not condition or monitor.lag:
        return Link("evaluation", "unknown", "no result has been reported")
    if condition["status"] == "False":
        return Link("evaluation", "broken", condition.get("message", ""), fix=fix)
    if condition["status"] == "True" and installation.operator.is_running:
        return Link("evaluation", "ok", "every rule ran without an error")
    return Link("evaluation", "unknown", condition.get("message") or "a result counts only while an operator runs")
