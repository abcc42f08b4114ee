"""What the operator, the kubelet and the collectors read from an evaluator. Any pod may ask, so all is read-only."""

import asyncio
from collections.abc import Mapping
from math import inf
from time import monotonic

import aiohttp
from aiohttp import web
from prometheus_client import CollectorRegistry, generate_latest

from monitoring.common.models import Json
from promstage.sidecar.evaluator.delivery import Delivery
from promstage.sidecar.evaluator.outage import Outages
from promstage.sidecar.evaluator.queries import QueryApi
from promstage.sidecar.evaluator.ruler import Ruler
from promstage.web.relay import NO_ANSWER, cause_of

_RESULTS_KEPT_SECONDS = 1
_TIMEOUT_SECONDS = 10


class Reports:
    """`programs` has the URL of each program whose metrics are served, by its name."""

    def __init__(
        self,
        session: aiohttp.ClientSession,
        ruler: Ruler,
        queries: QueryApi,
        outages: Outages,
        delivery: Delivery,
        registry: CollectorRegistry,
        programs: Mapping[str, str],
    ) -> None:
        self._session, self._ruler, self._queries, self._outages = session, ruler, queries, outages
        self._delivery, self._registry, self._programs = delivery, registry, programs
        self._results: tuple[float, Json] = (-inf, {})
        self._one_at_a_time = asyncio.Lock()

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/healthz", self._health),
            web.get("/readyz", self._readiness),
            web.get("/status", self._status),
            web.get("/rules", self._rules),
            web.get("/metrics", self._metrics),
            web.get("/metrics/{program}", self._metrics_of_program),
        ]

    async def _health(self, request: web.Request) -> web.Response:
        return web.json_response({"alive": True})

    async def _readiness(self, request: web.Request) -> web.Response:
        """An outage of the store leaves it ready, so that it holds up no rollout and no eviction."""
        return web.json_response(self._state(), status=200 if self._ruler.loaded else 503)

    async def _status(self, request: web.Request) -> web.Response:
        return web.json_response(self._state())

    def _state(self) -> Json:
        ruler = self._ruler
        problems = (each.text for each in (ruler.write_problem, ruler.load_problem, self._outages.problem))
        return {
            "written": ruler.written.hash,
            "loaded": ruler.loaded and ruler.loaded.hash,
            "version": None,
            "error": "; ".join(filter(None, problems)) or None,
            "alertmanagers": self._delivery.report(),
        }

    async def _rules(self, request: web.Request) -> web.Response:
        loaded = self._ruler.loaded
        if not (loaded and self._outages.is_usable):
            return web.json_response({"error": self._state()["error"]}, status=503)
        try:
            async with asyncio.timeout(_TIMEOUT_SECONDS), self._one_at_a_time:
                if monotonic() - self._results[0] > _RESULTS_KEPT_SECONDS:
                    failures = await self._ruler.failures(loaded, self._queries.errors)
                    self._results = monotonic(), {"loaded": loaded.hash, "objects": failures}
        except NO_ANSWER as error:
            return web.json_response({"error": cause_of(error)}, status=503)
        return web.json_response(self._results[1])

    async def _metrics(self, request: web.Request) -> web.Response:
        return web.Response(body=generate_latest(self._registry), content_type="text/plain")

    async def _metrics_of_program(self, request: web.Request) -> web.Response:
        url = self._programs.get(request.match_info["program"])
        if not url:
            return web.Response(content_type="text/plain")  # With another store the pod has no Query.
        try:
            async with asyncio.timeout(_TIMEOUT_SECONDS), self._session.get(f"{url}/metrics") as reply:
                return web.Response(status=reply.status, body=await reply.read(), content_type="text/plain")
        except NO_ANSWER as error:
            return web.Response(status=503, text=cause_of(error))
