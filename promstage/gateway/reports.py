"""What the kubelet, the collectors and the operator read from a gateway."""

import asyncio
from collections.abc import Sequence

from aiohttp import web
from prometheus_client import Counter
from prometheus_client.aiohttp import make_aiohttp_handler

from kube.mutual_tls import Identity
from promstage.gateway.access import Access
from promstage.gateway.errors import Refusal, json_reply
from promstage.gateway.peers import Peers
from promstage.gateway.store import Store
from promstage.store.thanos import LoopbackThanos

_REQUESTS = Counter("promstage_gateway_requests", "Requests to the gateway, by their answer.", ["api", "code"])
_PROBE_PATHS = {Identity.ALERTMANAGER: "/-/healthy", Identity.EVALUATOR: "/status"}
_PROBE_SECONDS = 2


class Reports:
    """`installed` has the components whose pods it must reach."""

    def __init__(self, access: Access, peers: Peers, store: Store | None, installed: Sequence[Identity]) -> None:
        self._access, self._peers, self._store, self._installed = access, peers, store, installed

    def open_routes(self, query: LoopbackThanos | None) -> list[web.RouteDef]:
        """Any pod may ask these, so none names a tenant. The kubelet cannot reach Query's own port."""
        return [
            web.get("/healthz", _empty),
            web.get("/readyz", self._readiness),
            web.get("/metrics", make_aiohttp_handler()),
            web.get("/metrics/query", query.metrics if query else _empty),
            *([web.get("/-/healthy", query.liveness), web.get("/-/ready", query.readiness)] if query else []),
        ]

    def operator_routes(self) -> list[web.RouteDef]:
        """The operator checks the store with a query, which does not wait behind those of users."""
        return [
            web.get("/status", self._status),
            *([web.get("/api/v1/query", self._store.pass_on)] if self._store else []),
        ]

    async def _readiness(self, _: web.Request) -> web.Response:
        return web.Response(status=200 if self._peers.watch.tried.is_set() else 503)

    async def _status(self, _: web.Request) -> web.Response:
        errors = await asyncio.gather(self._access.problem(), *map(self._unreachable, self._installed))
        errors.append(str(self._peers.watch.error or ""))
        return json_reply({"error": "; ".join(filter(None, errors)), "store": bool(self._store)})

    async def _unreachable(self, identity: Identity) -> str:
        """A component with no ready pod has a condition of its own that says so."""
        try:
            if any(each.is_ready for each in self._peers.of(identity)):
                async with asyncio.timeout(_PROBE_SECONDS):
                    async with self._peers.ask_any(identity, "GET", _PROBE_PATHS[identity]) as reply:
                        reply.raise_for_status()
        except (Refusal, TimeoutError):
            return f"it cannot reach {identity}"
        return ""


async def _empty(_: web.Request) -> web.Response:
    return web.Response(content_type="text/plain")


async def count(request: web.Request, response: web.StreamResponse) -> None:
    api = "alertmanager" if "/alertmanager/" in request.path else "prometheus"
    _REQUESTS.labels(api, response.status).inc()
