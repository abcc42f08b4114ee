"""Remote write, for senders that are not promstage's collectors."""

import aiohttp
from aiohttp import web

from kube.mutual_tls import Identity
from promstage.gateway.call import Call
from promstage.gateway.errors import Refusal
from promstage.sidecar.tls import PodCertificate
from promstage.web.relay import NO_ANSWER, cause_of, pick, relay

_HEADERS = ("Content-Encoding", "Content-Length", "Content-Type")


class Writes:
    def __init__(self, session: aiohttp.ClientSession, url: str, certificate: PodCertificate) -> None:
        self._session, self._url, self._tls = session, url, certificate.client(Identity.STORE)

    async def write(self, call: Call) -> web.StreamResponse:
        request, headers = call.request, pick(call.request.headers, _HEADERS)
        try:
            async with self._session.post(self._url, data=request.content, headers=headers, ssl=self._tls) as reply:
                return await relay(request, reply)
        except NO_ANSWER as error:
            raise Refusal(503, f"the store does not answer: {cause_of(error)}") from None
