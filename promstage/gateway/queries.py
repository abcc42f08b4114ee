"""The paths of Prometheus's API that the store answers.

A tenant's request is built anew from the parameters that are named here, so that no other one reaches Thanos.
"""

from dataclasses import replace
from functools import partial
from math import inf
from time import time
from urllib.parse import quote

from aiohttp import ClientResponse, web
from multidict import MultiDict

from monitoring.promql.cost import Limits
from promstage.gateway import graph, pages
from promstage.gateway.call import Call, Parameters
from promstage.gateway.errors import Refusal
from promstage.gateway.expressions import check_query, scoped_query, scoped_selectors
from promstage.gateway.sizes import LimitedQueries, Reading
from promstage.gateway.store import Deliver, Store
from promstage.web.relay import relay

_MOST_STEPS = 11_000
_LOOKBACK_DELTA_SECONDS = 300
_ALL_TIME = (0, 2**33)


class Queries:
    """The limits are those of `LimitedQueries`. A tenant's query ends after `timeout` seconds."""

    def __init__(self, store: Store, limits: Limits, series: int, points: int, timeout: float) -> None:
        self._store, self._limits, self._series, self._timeout = store, limits, series, timeout
        self._limited = LimitedQueries(store, series, points)

    async def instant(self, call: Call) -> web.StreamResponse:
        parameters = await call.parameters()
        if not call.namespace:
            return await self._unscoped(call, parameters, 0)
        at = parameters.time("time") if "time" in parameters else round(time(), 3)
        return await self._scoped(call, "query", parameters, {"time": at}, 1)

    async def range(self, call: Call) -> web.StreamResponse:
        parameters = await call.parameters()
        start, end = parameters.time("start"), parameters.time("end")
        if end < start:
            raise Refusal(400, "end is before start; swap them")
        if not call.namespace:
            return await self._unscoped(call, parameters, end - start)
        step = parameters.duration("step")
        if (steps := int((end - start) / step)) > _MOST_STEPS:
            raise Refusal(400, f"this has {steps:,} steps, and the limit is {_MOST_STEPS:,}; use a longer step")
        return await self._scoped(
            call, "query_range", parameters, {"start": start, "end": end, "step": step}, steps + 1
        )

    async def graph(self, call: Call) -> web.StreamResponse:
        expression, end = (await call.parameters()).get(graph.EXPRESSION, ""), round(time(), 3)
        page = partial(graph.page, call.namespace, expression)
        if not expression:
            return page("")

        async def deliver(_: web.Request, reply: ClientResponse) -> web.StreamResponse:
            return page(await graph.results(reply, end))

        times = {"start": end - graph.SECONDS, "end": end, "step": graph.STEP_SECONDS}
        steps = graph.SECONDS // graph.STEP_SECONDS + 1
        uncompressed = replace(call, request=call.request.clone(headers={}))
        try:
            return await self._scoped(uncompressed, "query_range", Parameters(query=expression), times, steps, deliver)
        except Refusal as refusal:
            return page(pages.paragraph(str(refusal)), refusal.status)

    async def series(self, call: Call) -> web.StreamResponse:
        return await self._store.ask(call.request, "series", await self._matching(call))

    async def labels(self, call: Call) -> web.StreamResponse:
        return await self._store.ask(call.request, "labels", await self._matching(call))

    async def label_values(self, call: Call) -> web.StreamResponse:
        name = call.request.match_info["label"]
        if "/" in name or not name.strip("."):
            raise Refusal(400, "the store cannot list the values of a label with this name; ask for its series")
        api = f"label/{quote(name, errors='replace')}/values"
        return await self._store.ask(call.request, api, await self._matching(call))

    async def exemplars(self, call: Call) -> web.StreamResponse:
        parameters = await call.parameters()
        query = await call.compute(partial(scoped_query, parameters.required("query"), call.namespace, 0, self._limits))
        return await self._store.ask(
            call.request, "query_exemplars", {**parameters.only("start", "end"), "query": query.text}
        )

    async def build_info(self, call: Call) -> web.StreamResponse:
        return await self._store.ask(call.request, "status/buildinfo", {})

    async def anything(self, call: Call) -> web.StreamResponse:
        """For the whole cluster: the rest of Thanos's API, and its web pages."""
        return await self._store.pass_on(call.request, await call.body())

    async def _unscoped(self, call: Call, parameters: Parameters, span: float) -> web.StreamResponse:
        await call.compute(partial(check_query, parameters.get("query", ""), span, self._limits))
        return await self.anything(call)

    async def _scoped(
        self,
        call: Call,
        api: str,
        parameters: Parameters,
        times: dict[str, float],
        steps: int,
        deliver: Deliver = relay,
    ) -> web.StreamResponse:
        start, end = (times.get(name, times.get("time", 0)) for name in ("start", "end"))
        if "lookback_delta" in parameters:
            times = times | {"lookback_delta": parameters.duration("lookback_delta")}
        text = parameters.required("query")
        query = await call.compute(partial(scoped_query, text, call.namespace, end - start, self._limits))
        # The gateway's own time limit comes first, since its message says more.
        timeout = min(parameters.duration("timeout") if "timeout" in parameters else inf, self._timeout + 1)
        form = parameters.only("stats")
        form.update({name: f"{value:.3f}" for name, value in (times | {"timeout": timeout}).items()}, query=query.text)
        earliest = start - query.lookback - times.get("lookback_delta", _LOOKBACK_DELTA_SECONDS)
        earliest, latest = _ALL_TIME if query.is_shifted else (earliest, end)
        reading = Reading(query.selectors, earliest, latest, max(steps, query.points), not query.is_shifted)
        return await self._limited.run(call, reading, partial(self._store.send, call.request, api, form), deliver)

    async def _matching(self, call: Call) -> MultiDict[str]:
        parameters = await call.parameters()
        selectors = await call.compute(partial(scoped_selectors, parameters.getall("match[]", []), call.namespace))
        form = parameters.only("start", "end")
        form.extend([("match[]", each) for each in selectors], limit=str(parameters.limit(self._series)))
        return form
