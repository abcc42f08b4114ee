"""The sidecar's two ports: one for alerts, which needs a certificate, and a read-only one for reports and probes."""

import asyncio
import ssl
from collections.abc import Sequence

import aiohttp
from aiohttp import web

from promstage.sidecar.alertmanager.loader import Loader, Verdict
from promstage.sidecar.alertmanager.monitor import Monitor
from promstage.sidecar.loop import Loop
from promstage.sidecar.tls import PodCertificate

_MAX_ALERTS_BYTES = 32 * 2**20
Address = tuple[str, int]


class Server:
    def __init__(self, url: str, loader: Loader, monitor: Monitor, loops: Sequence[Loop]) -> None:
        self._url, self._loader, self._monitor, self._loops = url, loader, monitor, loops

    async def run(self, reports: Address, alerts: Address, certificate: PodCertificate) -> None:
        """Raises `OSError` if it cannot listen, and otherwise runs for ever."""
        routes = {
            "/status": self._status,
            "/metrics": self._forward,
            "/healthz": self._health,
            "/readyz": self._readiness,
            "/healthz/alertmanager": self._alertmanager_health,
        }
        async with aiohttp.ClientSession(self._url, timeout=aiohttp.ClientTimeout(total=30)) as self._session:
            await _listen(alerts, [web.post("/api/v2/alerts", self._forward)], certificate.server())
            await _listen(reports, [web.get(path, handler) for path, handler in routes.items()], None)
            await asyncio.Future()

    async def _forward(self, request: web.Request) -> web.Response:
        body = await request.read() if request.method == "POST" else None
        try:
            async with self._session.request(
                request.method, request.path, data=body, headers={"Content-Type": "application/json"}
            ) as reply:
                headers = {"Content-Type": reply.headers.get("Content-Type", "text/plain")}
                return web.Response(status=reply.status, body=await reply.read(), headers=headers)
        except (aiohttp.ClientError, TimeoutError):
            return web.Response(status=503, text="Alertmanager does not answer")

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


async def _listen(address: Address, routes: list[web.RouteDef], tls: ssl.SSLContext | None) -> None:
    application = web.Application(client_max_size=_MAX_ALERTS_BYTES)
    application.add_routes(routes)
    runner = web.AppRunner(application, access_log=None)
    await runner.setup()
    await web.TCPSite(runner, address[0] or None, address[1], ssl_context=tls).start()
