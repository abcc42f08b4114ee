"""What the operator and the gateway read from an evaluator. It names tenants, so its port needs their certificate."""

import asyncio
from math import inf
from time import monotonic

from aiohttp import web

from monitoring.common.models import Json
from promstage.sidecar.evaluator.delivery import Delivery
from promstage.sidecar.evaluator.listing import Listing
from promstage.sidecar.evaluator.outage import Outages
from promstage.sidecar.evaluator.queries import QueryApi
from promstage.sidecar.evaluator.ruler import Ruler
from promstage.web.relay import NO_ANSWER, cause_of

_RESULTS_KEPT_SECONDS = 1
_TIMEOUT_SECONDS = 10


class Reports:
    def __init__(self, ruler: Ruler, queries: QueryApi, outages: Outages, delivery: Delivery) -> None:
        self._ruler, self._queries, self._outages, self._delivery = ruler, queries, outages, delivery
        self._results: tuple[float, Json] = (-inf, {})
        self._one_at_a_time = asyncio.Lock()

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/status", self._status),
            web.get("/rules", self._rules),
            Listing(self._ruler, self._queries).route(),
        ]

    async def _status(self, request: web.Request) -> web.Response:
        return web.json_response(self._state())

    def _state(self) -> Json:
        ruler = self._ruler
        problems = (each.text for each in (ruler.write_problem, ruler.load_problem, self._outages.problem))
        return {
            "written": ruler.written.hash,
            "loaded": ruler.loaded and ruler.loaded.hash,
            "version": None,
            "error": "; ".join(filter(None, (*problems, ruler.parts_outage))) or None,
            "alertmanagers": self._delivery.report(),
        }

    async def _rules(self, request: web.Request) -> web.Response:
        loaded = self._ruler.loaded
        if not (loaded and self._outages.is_usable):
            return web.json_response({"error": self._state()["error"]}, status=503)
        try:
            async with asyncio.timeout(_TIMEOUT_SECONDS), self._one_at_a_time:
                if monotonic() - self._results[0] > _RESULTS_KEPT_SECONDS:
                    failures = await self._ruler.failures(loaded, self._delivery.refusals() | self._queries.errors)
                    self._results = monotonic(), {"loaded": loaded.hash, "objects": failures}
        except NO_ANSWER as error:
            return web.json_response({"error": cause_of(error)}, status=503)
        return web.json_response(self._results[1])
