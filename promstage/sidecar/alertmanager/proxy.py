"""Passes the requests of the evaluators and of the gateway to Alertmanager's API on loopback."""

from http import HTTPStatus

import aiohttp
import orjson
from aiohttp import web
from yarl import URL

from kube.mutual_tls import Identity
from promstage.sidecar.alertmanager.memory import AlertMemory
from promstage.web.listening import application, caller_of, only_for
from promstage.web.relay import NO_ANSWER, cause_of, forwarded, relay

_ALERTS = "/api/v2/alerts"
# The evaluator ends a batch at 1 MiB, and sends no alert of more than 4 MiB.
_MAX_ALERTS_BYTES = 8 * 2**20


class Proxy:
    """`session` has the pod's certificate, and does not decompress."""

    def __init__(self, session: aiohttp.ClientSession, url: str, memory: AlertMemory) -> None:
        self._session, self._url, self._memory = session, url, memory

    def application(self) -> web.Application:
        callers = only_for(Identity.EVALUATOR, Identity.GATEWAY)
        return application([web.route("*", "/{path:.*}", self._answer)], callers, max_bytes=_MAX_ALERTS_BYTES)

    async def _answer(self, request: web.Request) -> web.StreamResponse:
        try:
            return await (self._of_gateway if caller_of(request) == Identity.GATEWAY else self._of_evaluator)(request)
        except NO_ANSWER as error:
            return web.Response(status=503, text=f"Alertmanager does not answer: {cause_of(error)}\n")

    async def _of_gateway(self, request: web.Request) -> web.StreamResponse:
        async with self._session.request(
            request.method,
            URL(self._url + request.rel_url.raw_path_qs, encoded=True),
            data=request.content if request.body_exists else None,
            headers=forwarded(request.headers, "expect", "host"),
            allow_redirects=False,
        ) as reply:
            return await relay(request, reply)

    async def _of_evaluator(self, request: web.Request) -> web.StreamResponse:
        """The answer has an item for each alert, which is empty or says why that alert is left out."""
        if (request.method, request.rel_url.raw_path_qs) != ("POST", _ALERTS):
            raise web.HTTPForbidden(text=f"an evaluator may only post to {_ALERTS}\n")
        alerts = orjson.loads(await request.read())
        causes = list(map(self._memory.take_alert, alerts))
        taken = orjson.dumps([alert for alert, cause in zip(alerts, causes, strict=True) if not cause])
        headers = {"Content-Type": "application/json"}
        async with self._session.post(self._url + _ALERTS, data=taken, headers=headers) as reply:
            # With 400, Alertmanager has kept all the alerts but the invalid ones.
            if reply.status in (HTTPStatus.OK, HTTPStatus.BAD_REQUEST):
                return web.json_response(causes)
            return await relay(request, reply)
