"""Turns a whole spec into its entry in Alertmanager's config, and counts what that entry costs."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from functools import partial, reduce
from operator import or_
from typing import Any

import orjson

from monitoring.common.containers import without_nulls
from monitoring.common.models import Json
from monitoring.common.monitor import Monitor
from monitoring.common.parse import unknown_field
from monitoring.common.problems import Invalid, Path, quote
from monitoring.credentials.references import SecretUse
from monitoring.kinds.routes.fields import Conversion, Converter, Section, each_of, list_of, typed
from monitoring.kinds.routes.receivers import INTEGRATIONS
from monitoring.kinds.routes.routes import INHIBIT_RULE, ROUTE, TIME_INTERVAL, own_name
from monitoring.kinds.routes.templates import Budget
from monitoring.outputs.alertmanager import quotas
from monitoring.outputs.alertmanager.entries import HIDDEN, NOTIFICATIONS, STEPS, TEXT
from monitoring.scrape.notes import Notes
from monitoring.settings.options import Options

Usage = Counter[str]
_AT: Path = ("spec",)
# v1beta1 calls them timeIntervals.
_INTERVAL_FIELDS = "muteTimeIntervals timeIntervals"


def entry_of(obj: Monitor, options: Options, notes: Notes) -> Json:
    """The fields of an `Entry`."""
    spec = typed(dict, without_nulls(orjson.loads(obj.spec)) or {}, _AT)
    if all(map(spec.get, _INTERVAL_FIELDS.split())):
        raise Invalid(_AT, "set only one of muteTimeIntervals and timeIntervals")
    costs: dict[str, Usage] = {}
    fields: dict[str, Converter] = {
        "route": ROUTE,
        "receivers": list_of(partial(_receiver, costs)),
        "inhibitRules": list_of(INHIBIT_RULE),
        **each_of(list_of(TIME_INTERVAL), _INTERVAL_FIELDS),
    }
    section = Section(fields, names={"muteTimeIntervals": "time_intervals"})
    config = section(spec, _AT, Conversion(obj, options, notes, Budget(notes)))
    _check_names(config, "timeIntervals" if spec.get("timeIntervals") else "muteTimeIntervals")
    if costs and "route" not in config:
        notes.warn((*_AT, "route"), "is missing, so no alert reaches these receivers; add one that names a receiver")
    usage = _usage(config, costs, notes)
    if problem := quotas.excess(usage, "this object"):
        raise Invalid(problem.path, problem.cause, problem.reason)
    uses = dict(_take_secrets(config, ()))
    notes.secrets += uses.values()
    secrets = [[path, use.ref.copied_key] for path, use in uses.items()]
    return {
        "key": obj.key,
        "config": config,
        "secrets": secrets,
        "usage": dict(sorted(usage.items())),
        "receivers": {name: dict(cost) for name, cost in costs.items()},
    }


def _receiver(costs: dict[str, Usage], value: Any, at: Path, conversion: Conversion) -> Json:
    """`costs` gets what one alert costs at this receiver. An unknown field is refused, as its alerts would be lost."""
    cost = Usage()
    fields = {"name": own_name} | {name: list_of(partial(_costed, each, cost)) for name, each in INTEGRATIONS.items()}
    for name in (each for each in typed(dict, value, at) if each not in fields):
        raise Invalid((*at, name), unknown_field(name[:80], list(fields)))
    receiver: Json = Section(fields, required="name")(value, at, conversion)
    costs[receiver["name"]] = cost
    return receiver


def _costed(integration: Converter, cost: Usage, value: Any, at: Path, conversion: Conversion) -> Any:
    budget = Budget(conversion.notes)
    converted = integration(value, at, replace(conversion, budget=budget))
    cost.update({NOTIFICATIONS: 1, TEXT: budget.bytes, STEPS: budget.steps})
    return converted


def _check_names(config: Json, interval_field: str) -> None:
    receivers = _unique_names(config.get("receivers", ()), (*_AT, "receivers"))
    intervals = _unique_names(config.get("time_intervals", ()), (*_AT, interval_field))
    for at, route in _routes(config.get("route"), (*_AT, "route")):
        if "receiver" in route:
            _check_defined(route["receiver"], receivers, (*at, "receiver"), "receivers")
        for field in ("mute", "active"):
            for index, name in enumerate(route.get(f"{field}_time_intervals", ())):
                _check_defined(name, intervals, (*at, f"{field}TimeIntervals", index), interval_field)


def _unique_names(items: Collection[Json], at: Path) -> Collection[str]:
    first: dict[str, int] = {}
    for index, name in enumerate(each["name"] for each in items):
        if first.setdefault(name, index) != index:
            raise Invalid((*at, index, "name"), f"{at[-1]}[{first[name]}] has this name; choose another")
    return first


def _check_defined(name: str, defined: Collection[str], at: Path, field: str) -> None:
    if name not in defined:
        cause = f"spec.{field} has none named {quote(name.split('/', 2)[2])}"
        raise Invalid(at, f"{cause}; add it there, or correct the name")


def _routes(route: Json | None, at: Path) -> Iterator[tuple[Path, Json]]:
    if route is not None:
        yield at, route
        for index, child in enumerate(route.get("routes", ())):
            yield from _routes(child, (*at, "routes", index))


def _usage(config: Json, costs: Mapping[str, Usage], notes: Notes) -> Usage:
    routes = [route for _, route in _routes(config.get("route"), ())]
    usage = Usage(
        {
            quotas.ROUTES: max(1, len(routes)),
            quotas.MATCHERS: sum(len(each.get("matchers", ())) for each in routes),
            quotas.INTEGRATIONS: sum(max(1, each[NOTIFICATIONS]) for each in costs.values()),
            quotas.INHIBIT_RULES: len(config.get("inhibit_rules", ())),
            quotas.REGEXES: notes.regex_cost,
        }
    )
    return usage + (_cost_of_an_alert(config["route"], "", costs) if "route" in config else Usage())


def _cost_of_an_alert(route: Json, inherited: str, costs: Mapping[str, Usage]) -> Usage:
    """An alert may take every child route that continues, and one more."""
    receiver = route.get("receiver", inherited)
    children = [(each.get("continue"), _cost_of_an_alert(each, receiver, costs)) for each in route.get("routes", ())]
    last = reduce(or_, (cost for continues, cost in children if not continues), Usage())
    return costs[receiver] | sum((cost for continues, cost in children if continues), last)


def _take_secrets(node: Any, path: Path) -> Iterator[tuple[Path, SecretUse]]:
    """Puts `HIDDEN` in the place of each. Their paths are listed apart, so no text of a spec can stand for a key."""
    children = node.items() if isinstance(node, dict) else enumerate(node if isinstance(node, list) else ())
    for name, child in list(children):
        if isinstance(child, SecretUse):
            node[name] = HIDDEN
            yield (*path, name), child
        else:
            yield from _take_secrets(child, (*path, name))
