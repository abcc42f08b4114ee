"""Each path of the gateway, with the permission that it needs."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from aiohttp import web
from aiohttp.typedefs import Handler

from monitoring.common.problems import quote
from promstage.gateway.access import Permission
from promstage.gateway.alerts import PREFIX, Alertmanager
from promstage.gateway.alerts_page import NAMESPACE, or_own_namespace
from promstage.gateway.errors import Refusal
from promstage.gateway.guard import Guard, Serve
from promstage.gateway.queries import Queries
from promstage.gateway.rules import Rules
from promstage.gateway.silences import Silences
from promstage.gateway.targets import Targets
from promstage.gateway.writes import Writes

_NAMESPACE = f"/namespaces/{{namespace:{NAMESPACE}}}"
# Go serves its profiler under /debug.
_ANY_PAGE = "{page:(?!/*debug).*}"
_GET, _POST, _READ = ("GET",), ("POST",), ("GET", "POST")
_METRICS, _ALERTS, _SILENCES = (Permission("get", each) for each in ("metrics", "alerts", "silences"))


class Route(NamedTuple):
    methods: tuple[str, ...]
    path: str
    permission: Permission
    serve: Serve
    wrap: Callable[[Handler], Handler] = lambda guarded: guarded


def store_routes(queries: Queries, writes: Writes, rules: Rules, targets: Targets) -> Iterator[Route]:
    for prefix in (f"{_NAMESPACE}/api/v1", "/api/v1"):
        yield Route(_READ, f"{prefix}/query", _METRICS, queries.instant)
        yield Route(_READ, f"{prefix}/query_range", _METRICS, queries.range)
        yield Route(_READ, f"{prefix}/targets", _METRICS, targets.targets)
        yield Route(_READ, f"{prefix}/metadata", _METRICS, targets.metadata)
        yield Route(_READ, f"{prefix}/rules", _ALERTS, rules.rules)
        yield Route(_READ, f"{prefix}/alerts", _ALERTS, rules.alerts)
    prefix = f"{_NAMESPACE}/api/v1"
    yield Route(_READ, f"{prefix}/series", _METRICS, queries.series)
    yield Route(_READ, f"{prefix}/labels", _METRICS, queries.labels)
    yield Route(_READ, f"{prefix}/label/{{label}}/values", _METRICS, queries.label_values)
    yield Route(_READ, f"{prefix}/query_exemplars", _METRICS, queries.exemplars)
    yield Route(_READ, f"{prefix}/status/buildinfo", _METRICS, queries.build_info)
    yield Route(_GET, f"{_NAMESPACE}/graph", _METRICS, queries.graph)
    yield Route(_POST, "/api/v1/write", Permission("create", "metrics"), writes.write)
    yield Route(_READ, f"/{_ANY_PAGE}", _METRICS, queries.anything)


def alertmanager_routes(alertmanager: Alertmanager) -> Iterator[Route]:
    silences, create, delete = (
        Silences(alertmanager),
        Permission("create", "silences"),
        Permission("delete", "silences"),
    )
    prefix = f"{_NAMESPACE}{PREFIX}/api/v2"
    yield Route(_GET, f"{prefix}/alerts", _ALERTS, alertmanager.alerts)
    yield Route(_GET, f"{prefix}/alerts/groups", _ALERTS, alertmanager.groups)
    yield Route(_GET, f"{prefix}/receivers", _ALERTS, alertmanager.receivers)
    yield Route(_GET, f"{prefix}/status", _ALERTS, alertmanager.status)
    yield Route(_GET, f"{prefix}/silences", _SILENCES, silences.all)
    yield Route(_POST, f"{prefix}/silences", create, silences.post)
    yield Route(_GET, f"{prefix}/silence/{{id}}", _SILENCES, silences.one)
    yield Route(("DELETE",), f"{prefix}/silence/{{id}}", delete, silences.end)
    yield Route(_GET, f"{_NAMESPACE}{PREFIX}/", _ALERTS, alertmanager.page)
    yield Route(_GET, f"{PREFIX}/", _ALERTS, alertmanager.anything, or_own_namespace)
    prefix = f"{PREFIX}/api/v2"
    yield Route(_GET, f"{prefix}/silence{{rest:.+}}", _SILENCES, alertmanager.anything)
    yield Route(_POST, f"{prefix}/silences", create, alertmanager.anything)
    yield Route(("DELETE",), f"{prefix}/silence/{{id}}", delete, alertmanager.anything)
    yield Route(_POST, f"{prefix}/alerts", Permission("create", "alerts"), alertmanager.anything)
    yield Route(_GET, f"{PREFIX}/{_ANY_PAGE}", _ALERTS, alertmanager.anything)


def guarded(routes: list[Route], guard: Guard) -> Iterator[web.RouteDef]:
    """aiohttp tries the routes with the longest fixed start first, so Thanos's pages get none of these other paths."""
    yield web.get(PREFIX, _add_slash)
    for route in routes:
        handler = route.wrap(guard.handler(route.permission, route.serve))
        yield from (web.route(method, route.path, handler) for method in route.methods)
    for start in ("/namespaces/", f"{PREFIX}/", "/"):
        yield web.route("*", f"{start}{{unknown:.*}}", partial(_not_found, {each.permission for each in routes}))


async def _add_slash(_: web.Request) -> web.StreamResponse:
    """Alertmanager's page finds its files by relative paths."""
    raise web.HTTPFound(f".{PREFIX}/")


async def _not_found(served: set[Permission], request: web.Request) -> web.StreamResponse:
    if PREFIX in request.path and _SILENCES not in served:
        raise Refusal(404, "Alertmanager is not installed; set the chart's alertmanager.enabled")
    if PREFIX not in request.path and _METRICS not in served:
        raise Refusal(404, "the built-in store is not installed; set the chart's store.enabled")
    raise Refusal(404, f"the gateway does not serve {request.method} {quote(request.raw_path.partition('?')[0])}")
