"""Reads what the links of a rule object need from a cluster: its neighbours, and the answers of the gateway."""

from collections.abc import Awaitable, Callable
from dataclasses import replace

from kube.resources import WORKLOADS
from monitoring.common.identity import IDENTITY
from monitoring.kinds.rules.checks.registry import HIDDEN_BY_SCOPE, UNKNOWN_JOB
from monitoring.kinds.rules.kinds import scope_of
from monitoring.outputs.rules.context import RULES
from monitoring.promql.scoping import Scope
from promstage.cli.explain.links import Link
from promstage.cli.explain.observations import Observations
from promstage.cli.explain.routes_reader import neighbour_objects, with_routes
from promstage.cli.explain.rule_alerts import for_link, receiver_link
from promstage.cli.explain.rule_checks import review_rules
from promstage.cli.explain.rule_queries import LiveRule, Queries
from promstage.cli.explain.rule_results import result_link, result_of
from promstage.cli.explain.rule_series import SelectorCheck, series_link
from promstage.cli.installation.gateway import Gateway, GatewayError
from promstage.cli.installation.installation import Installation, scrape_outputs
from promstage.cli.installation.monitors import MonitorState, key_of_object, render_objects
from promstage.cli.installation.reader import Reader
from status.components.registry import reader_of
from status.components.store import Receive

_EVALUATION_EVENTS = ("EvaluationFailed", "EvaluationRecovered")
_MOST_RULES = 50


async def observe_rules(
    reader: Reader, installation: Installation, monitor: MonitorState, gateway_for: Callable[[str], Gateway], rule: str
) -> Observations:
    """`rule` is the name of the one rule to follow, or empty for all."""
    workload = reader_of(RULES).workload_with(installation.options)
    evaluator = await reader.get(WORKLOADS[workload.kind], installation.options.operator_namespace, workload.name)
    has_events = monitor.kind and monitor.kind.verdict == "event"
    event = await reader.lasting_failure(monitor.obj, *_EVALUATION_EVENTS) if has_events else None
    failure = f"{event.get('message')} (at {event.get('lastTimestamp')})" if event else ""
    seen = Observations(installation, None, evaluator=evaluator, failed_evaluation=failure, rule=rule)
    if monitor.rejection or not monitor.rendered_rules:
        return seen
    scope = scope_of(monitor.rendered_rules.monitor, dict.fromkeys(IDENTITY, ""))
    warnings = review_rules(await _neighbours(reader, installation, monitor), None).get(monitor.key, [])
    links = await _ask_gateway(reader, installation, monitor, scope, gateway_for, rule)
    if any((each.name, each.result) == ("series", "ok") for each in links):  # A monitor that was not seen gives them.
        warnings = [each for each in warnings if each.reason not in (HIDDEN_BY_SCOPE, UNKNOWN_JOB)]
    seen = replace(seen, rule_warnings={monitor.key: warnings}, store_links=links)
    return await with_routes(reader, installation, monitor, seen)


async def _neighbours(reader: Reader, installation: Installation, monitor: MonitorState) -> list[MonitorState]:
    quiet, outputs = reader.quiet(), [RULES, *scrape_outputs(installation.options)]
    objects = await neighbour_objects(quiet, installation, monitor.namespace, outputs)
    objects = [monitor.obj, *(each for each in objects if key_of_object(each) != monitor.key)]
    services = await quiet.services("") or await quiet.services(monitor.namespace) or []
    return list(render_objects(objects, services, installation.operator.settings, installation.options).values())


async def _ask_gateway(
    reader: Reader,
    installation: Installation,
    monitor: MonitorState,
    scope: Scope,
    gateway_for: Callable[[str], Gateway],
    name: str,
) -> list[Link]:
    if not installation.operator.condition(Receive.condition):
        return [Link("series", "unknown", "not asked, as this cluster has no built-in store")]
    namespace = scope.labels.get("namespace", "")
    queries = Queries(gateway_for(namespace))
    try:
        groups = (await queries.gateway.get("/api/v1/rules", **{"file[]": monitor.key}))["data"]["groups"]
    except GatewayError as error:
        return [Link("series", "unknown", f"could not be asked: {error}")]
    listed = [each for group in groups for each in group["rules"] if name in ("", each["name"])]
    if not listed:
        return [Link("series", "unknown", "not asked, as the evaluator has not loaded these rules")]
    if listed[_MOST_RULES:]:
        reader.note(f"the series of the rules after the first {_MOST_RULES}: name one with --rule")
    rules = list(map(LiveRule.of, listed[:_MOST_RULES]))
    check = SelectorCheck(queries, Queries(gateway_for("")) if scope.labels else None, namespace, scope.way_out)
    return await _store_links(rules, check, queries)


async def _store_links(rules: list[LiveRule], check: SelectorCheck, queries: Queries) -> list[Link]:
    async def series() -> Link:
        return series_link([(each, await check.of_rule(each)) for each in rules])

    async def result() -> Link:
        return result_link([await result_of(each, queries) for each in rules])

    alerts = [each for each in rules if each.is_alert]
    steps: dict[str, Callable[[], Awaitable[Link | None]]] = {"series": series, "result": result}
    if alerts:
        steps |= {"for": lambda: for_link(alerts, queries), "receiver": lambda: receiver_link(alerts, queries.gateway)}
    links = []
    for name, step in steps.items():
        try:
            links.append(await step())
        except GatewayError as error:
            links.append(Link(name, "unknown", f"could not be asked: {error}"))
    return list(filter(None, links))
