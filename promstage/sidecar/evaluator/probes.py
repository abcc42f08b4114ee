"""What the kubelet and the collectors read from an evaluator. Any pod may ask, so nothing here names a tenant."""

import re

from aiohttp import web
from prometheus_client import CollectorRegistry, generate_latest

from promstage.sidecar.evaluator.ruler import Ruler
from promstage.store.thanos import LoopbackThanos

NAMESPACED_GROUPS = re.compile(rb'[{,](?:rule_group|file)="(?![^;"]*/(?:cluster|global)rules__[^;/"]*[;"])')
"""Matches a line of Rule's metrics about a group or a file, unless that is of a cluster-scoped object."""


class Probes:
    """`query` is None with a store of the user's own."""

    def __init__(
        self, ruler: Ruler, registry: CollectorRegistry, rule: LoopbackThanos, query: LoopbackThanos | None
    ) -> None:
        self._ruler, self._registry, self._rule, self._query = ruler, registry, rule, query

    def routes(self) -> list[web.RouteDef]:
        pages = {
            "/healthz": _empty,
            "/healthz/rule": self._rule.liveness,
            "/healthz/query": self._query.liveness if self._query else _empty,
            "/readyz": self._readiness,
            "/metrics": self._metrics,
            "/metrics/rule": self._rule.metrics,
            "/metrics/query": self._query.metrics if self._query else _empty,
        }
        return [web.get(path, handler) for path, handler in pages.items()]

    async def _readiness(self, _: web.Request) -> web.Response:
        """An outage of the store leaves it ready, so that it holds up no rollout and no eviction."""
        if not self._ruler.loaded:
            return web.Response(status=503, text="Thanos Rule is down, or has yet to load the rules\n")
        return web.Response(text="ok\n")

    async def _metrics(self, _: web.Request) -> web.Response:
        return web.Response(body=generate_latest(self._registry), content_type="text/plain")


async def _empty(_: web.Request) -> web.Response:
    return web.Response(content_type="text/plain")
