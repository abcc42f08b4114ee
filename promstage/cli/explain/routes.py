"""The link `routing` of an object with alerts or with routes, and the links `notifier` and `delivery`."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

import yaml

from monitoring.common.models import Json
from monitoring.common.problems import Invalid
from monitoring.common.text import inline
from monitoring.outputs.alertmanager.entries import KIND, Entry
from monitoring.outputs.alertmanager.merge import AdminConfig, Unmergeable
from promstage.cli.explain.links import Chain, Link
from promstage.cli.explain.observations import Observations
from promstage.cli.explain.routing import Reach, Route
from promstage.cli.installation.installation import Installation
from promstage.cli.installation.monitors import UNKNOWN, MonitorState
from promstage.cli.installation.parsed_config import load_yaml
from promstage.cli.terminal.printing import first_few
from status.components.alertmanager import Alertmanager
from status.wording import counted

_REPAIR_RECEIVER = "correct the receiver, or repair its server"
_ASK_ADMINISTRATOR = "ask the cluster's administrator to run promstage status"


class _Alert(NamedTuple):
    name: str
    labels: Mapping[str, str]


def rule_routing(monitor: MonitorState, seen: Observations) -> Link | None:
    """None for an object with no alert, and when nothing is known of any route."""
    alerts, admin = _chosen_alerts(monitor, seen), _admin_route(seen.admin_config)
    routes = [*filter(None, [admin, *(_own_route(each) for each in seen.monitors if each.holds_routes)])]
    has_alertmanager = seen.installation and seen.installation.operator.condition(Alertmanager.condition)
    if not alerts or not (routes or has_alertmanager):
        return None
    reached = [(alert, [each for route in routes for each in route.reaches(alert.labels)]) for alert in alerts]
    details = first_few(_described(*each) for each in sorted(reached, key=lambda each: bool(each[1])))
    routed = sum(bool(found) for _, found in reached)
    message = f"{routed} of {counted(len(alerts), 'alert')} can reach a receiver"
    is_complete = admin or seen.admin_config == b""
    if not is_complete:
        message += f" of an {KIND}; the administrator's routes could not be seen"
    if routed == len(alerts):
        return Link("routing", "ok", message, details)
    fix = f"add an {KIND} whose route matches, in the namespace of the alert"
    return Link("routing", "warning" if is_complete else "unknown", message, details, fix)


def rule_delivery(monitor: MonitorState, seen: Observations) -> Link | None:
    """None unless an Alertmanager is in use, and the object has alerts."""
    alerts = _chosen_alerts(monitor, seen)
    condition = seen.installation.operator.condition(Alertmanager.condition) if seen.installation else None
    if not (alerts and condition):
        return None
    routes = {each.key: _own_route(each) for each in seen.monitors if each.key in seen.failed_deliveries}
    reached = (key for key, route in routes.items() if route and any(route.reaches(each.labels) for each in alerts))
    if failures := [f"{key}: {seen.failed_deliveries[key]}" for key in reached]:
        return Link("delivery", "warning", "a receiver fails", first_few(failures), _REPAIR_RECEIVER)
    if condition["status"] != "True":
        return Link("delivery", "warning", _condition_text(condition), fix=_ASK_ADMINISTRATOR)
    return Link("delivery", "ok", "no failure is reported")


def follow_routes(chain: Chain, monitor: MonitorState, seen: Observations) -> None:
    if seen.installation and not chain.add(_alertmanager_link(seen.installation, seen)):
        return
    chain.add(_own_routing(monitor, seen))
    if failure := seen.failed_deliveries.get(monitor.key):
        chain.add(Link("delivery", "broken", failure, fix=_REPAIR_RECEIVER))
    elif seen.installation:
        chain.add(Link("delivery", "ok", "no Event reports a failure"))


def _alertmanager_link(installation: Installation, seen: Observations) -> Link:
    """A tenant may not read the workload, and sees the condition in the operator's summary."""
    workload, operator = Alertmanager.workload, installation.operator
    condition = operator.condition(Alertmanager.condition)
    if seen.alertmanager == {} or (seen.alertmanager is None and operator.status and not condition):
        return Link("notifier", "broken", f"{workload} does not exist", fix=Alertmanager.when_missing)
    if not condition:
        return Link("notifier", "unknown", f"nothing has been reported about {workload}")
    if condition["status"] == "True":
        return Link("notifier", "ok", f"{workload} is ready")
    return Link("notifier", "warning", _condition_text(condition), fix=_ASK_ADMINISTRATOR)


def _condition_text(condition: Json) -> str:
    return f"{condition['type']} is {condition['status']}: {condition.get('message') or condition.get('reason')}"


def _own_routing(monitor: MonitorState, seen: Observations) -> Link | None:
    route = _own_route(monitor)
    if not route:
        return None
    alerts = [alert for each in seen.monitors if each.holds_rules for alert in _alerts(each)]
    if not alerts:
        return Link("routing", "unknown", "no alerting rule was seen", first_few(map(str, route.reaches({}))))
    details = [_described(alert, found) for alert in alerts if (found := route.reaches(alert.labels))]
    message = f"{len(details)} of {counted(len(alerts), 'alert')} can reach a receiver of this object"
    if details:
        return Link("routing", "ok", message, first_few(details))
    matchers = ", ".join(map(str, route.matchers))
    return Link("routing", "warning", message, fix=f"give a rule labels that match {matchers}, or change the route")


def _described(alert: _Alert, reached: list[Reach]) -> str:
    return f"{alert.name} -> {'; '.join(first_few(dict.fromkeys(map(str, reached)))) or 'no receiver'}"


def _chosen_alerts(monitor: MonitorState, seen: Observations) -> list[_Alert]:
    return [each for each in _alerts(monitor) if seen.rule in ("", each.name)]


def _alerts(monitor: MonitorState) -> Iterator[_Alert]:
    groups = load_yaml(monitor.text.decode()) if monitor.text and not monitor.rejection else ()
    for rule in (rule for group in groups for rule in group["rules"] if "alert" in rule):
        labels = {
            name: value for name, value in rule.get("labels", {}).items() if "{{" not in value and value != UNKNOWN
        }
        yield _Alert(rule["alert"], labels | {"alertname": rule["alert"]})


def _own_route(monitor: MonitorState) -> Route | None:
    route = Entry.of(monitor.text).config.get("route") if monitor.text and not monitor.rejection else None
    return Route.of(yaml.compose(inline(route), yaml.CSafeLoader)) if route else None


def _admin_route(config: bytes | None) -> Route | None:
    """None also for a config that Alertmanager would refuse, which `promstage status` reports."""
    with suppress(Unmergeable, Invalid, RecursionError):
        return Route.of(AdminConfig(config).fields["route"]) if config else None
    return None
