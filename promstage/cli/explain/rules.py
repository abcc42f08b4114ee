"""Follows an object that holds rules, from its scope to the delivery of its alerts."""

from difflib import get_close_matches

from monitoring.common.problems import Problem, quote
from monitoring.kinds.statuses import EVALUATED
from monitoring.outputs.rules.context import RULES
from promstage.cli.explain.links import Chain, Link
from promstage.cli.explain.observations import Observations
from promstage.cli.explain.routes import rule_delivery, rule_routing
from promstage.cli.explain.rule_checks import checks_link, scope_link
from promstage.cli.installation.installation import Installation
from promstage.cli.installation.monitors import MonitorState
from promstage.cli.terminal.errors import CommandError
from status.components.registry import reader_of


def follow_rules(chain: Chain, monitor: MonitorState, seen: Observations) -> None:
    chain.add(scope_link(monitor))
    chain.add(checks_link(_warnings(monitor, seen)))
    links = (
        [_evaluator_link(seen.installation, seen), _evaluation_link(monitor, seen.installation, seen)]
        if seen.installation
        else []
    )
    from_store = [each for each in seen.store_links if each.name != "receiver"]
    from_alertmanager = [each for each in seen.store_links if each.name == "receiver"]
    for link in (*links, *from_store, rule_routing(monitor, seen), *from_alertmanager, rule_delivery(monitor, seen)):
        if not chain.add(link):
            return


def check_rule_name(name: str, monitor: MonitorState) -> None:
    """For the flag --rule. Raises `CommandError`."""
    if name and not monitor.holds_rules:
        raise CommandError(f"--rule needs an object with rules, and {monitor.key} has none")
    names = [each.name for each in monitor.rendered_rules.rules] if monitor.rendered_rules else []
    if name and names and name not in names:
        nearest = get_close_matches(name, names, n=1, cutoff=0)[0]
        raise CommandError(f"--rule: {monitor.key} has no rule {quote(name)}; did you mean {quote(nearest)}?")


def _warnings(monitor: MonitorState, seen: Observations) -> list[Problem]:
    rendered = monitor.rendered_rules
    own = rendered.warnings if rendered and seen.installation else monitor.warnings
    warnings = [*own, *seen.rule_warnings.get(monitor.key, ())]
    if not (seen.rule and rendered):
        return warnings
    places = {place for each in rendered.rules if each.name == seen.rule for place in (each.at, each.at[:3])}
    return [each for each in warnings if (each.path[:5] if "rules" in each.path else each.path[:3]) in places]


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
