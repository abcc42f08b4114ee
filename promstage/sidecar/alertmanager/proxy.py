"""Passes the requests of the evaluators and of the gateway to Alertmanager's API on loopback."""

import aiohttp
from aiohttp import web
from yarl import URL

from kube.mutual_tls import Identity
from promstage.web.listening import application, caller_of, only_for
from promstage.web.relay import NO_ANSWER, cause_of, relay

_CONNECTION_HEADERS = {"connection", "expect", "host", "keep-alive", "transfer-encoding"}


class Proxy:
    """`session` has the pod's certificate, and does not decompress."""

    def __init__(self, session: aiohttp.ClientSession, url: str) -> None:
        self._session, self._url = session, url

    def application(self) -> web.Application:
        return application([web.route("*", "/{path:.*}", self._pass)], only_for(Identity.EVALUATOR, Identity.GATEWAY))

    async def _pass(self, request: web.Request) -> web.StreamResponse:
        path = request.rel_url.raw_path_qs
        if caller_of(request) != Identity.GATEWAY and (request.method, path) != ("POST", "/api/v2/alerts"):
            raise web.HTTPForbidden(text="an evaluator may only post to /api/v2/alerts\n")
        try:
            async with self._session.request(
                request.method,
                URL(self._url + path, encoded=True),
                data=request.content if request.body_exists else None,
                headers=[each for each in request.headers.items() if each[0].lower() not in _CONNECTION_HEADERS],
                allow_redirects=False,
            ) as reply:
                return await relay(request, reply)
        except NO_ANSWER as error:
            return web.Response(status=503, text=f"Alertmanager does not answer: {cause_of(error)}\n")
