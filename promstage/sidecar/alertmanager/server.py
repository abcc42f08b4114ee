"""The sidecar's ports. Two need a certificate: Alertmanager's API, and the reports. The plain one names no tenant."""

import asyncio
import re
from collections.abc import Sequence
from typing import NamedTuple

import aiohttp
from aiohttp import web

from kube.mutual_tls import Identity
from promstage.sidecar.alertmanager.loader import Loader, Verdict
from promstage.sidecar.alertmanager.monitor import Monitor
from promstage.sidecar.alertmanager.proxy import Proxy
from promstage.sidecar.loop import Loop
from promstage.sidecar.tls import PodCertificate
from promstage.store.thanos import without_lines
from promstage.web.listening import application, listening, only_for
from promstage.web.relay import NO_ANSWER

# The receiver of an AlertmanagerConfig is named NAMESPACE/CONFIG/RECEIVER.
_NAMESPACED_RECEIVERS = re.compile(rb'[{,]receiver_name="[^"/]*/[^"/]*/')


class Addresses(NamedTuple):
    plain: tuple[str, int]
    reports: tuple[str, int]
    api: tuple[str, int]


class Server:
    def __init__(self, url: str, loader: Loader, monitor: Monitor, loops: Sequence[Loop]) -> None:
        self._url, self._loader, self._monitor, self._loops = url, loader, monitor, loops

    async def run(self, addresses: Addresses, certificate: PodCertificate) -> None:
        """Raises `OSError` if it cannot listen, and otherwise runs for ever."""
        pages = {
            "/metrics": self._metrics,
            "/healthz": self._health,
            "/readyz": self._readiness,
            "/healthz/alertmanager": self._alertmanager_health,
        }
        reports = application([web.get("/status", self._status)], only_for(Identity.OPERATOR, Identity.GATEWAY))
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, ssl=certificate.client(Identity.ALERTMANAGER)),
            timeout=aiohttp.ClientTimeout(sock_connect=2, sock_read=60),
            auto_decompress=False,
            cookie_jar=aiohttp.DummyCookieJar(),
            skip_auto_headers=["Accept-Encoding", "Content-Type"],
        )
        proxy = Proxy(self._session, self._url, self._loader.memory)
        async with (
            self._session,
            listening(proxy.application(), addresses.api, certificate.server()),
            listening(reports, addresses.reports, certificate.server()),
            listening(application(web.get(path, handler) for path, handler in pages.items()), addresses.plain),
        ):
            await asyncio.Future()

    async def _metrics(self, _: web.Request) -> web.Response:
        try:
            async with self._session.get(f"{self._url}/metrics", raise_for_status=True) as reply:
                page = await reply.read()
        except NO_ANSWER:
            return _probe_reply("Alertmanager does not answer")
        return web.Response(body=without_lines(page, _NAMESPACED_RECEIVERS), content_type="text/plain")

    async def _status(self, _: web.Request) -> web.Response:
        verdict, state = self._loader.verdict or Verdict("", None), self._monitor.state
        return web.json_response(
            {
                "written": verdict.version,
                "loaded": None if verdict.refusal else verdict.version,
                "version": state and state.version,
                "error": self._loader.problem.text or self._monitor.problem.text,
                "refusal": verdict.refusal and verdict.refusal._asdict(),
                "discards": self._loader.discards,
                "members": state.members if state else 0,
                "deliveries": state.deliveries if state else [],
                **self._loader.objects.report,
            }
        )

    async def _health(self, _: web.Request) -> web.Response:
        return _probe_reply("" if all(map(Loop.is_healthy, self._loops)) else "a loop of the sidecar has stopped")

    async def _readiness(self, _: web.Request) -> web.Response:
        state = self._monitor.state
        if not (state and self._loader.verdict):
            return _probe_reply("Alertmanager is down, or has yet to load its config")
        return _probe_reply("" if state.is_settled else "the gossip has yet to settle")

    async def _alertmanager_health(self, _: web.Request) -> web.Response:
        """The kubelet cannot reach Alertmanager's loopback port, so it asks here whether to restart that container."""
        state = self._monitor.state
        if not state:
            return _probe_reply("Alertmanager does not answer")
        return _probe_reply("Alertmanager must restart to trust a new CA" if state.has_old_cas else "")


def _probe_reply(fault: str) -> web.Response:
    return web.Response(status=503 if fault else 200, text=fault or "ok")
