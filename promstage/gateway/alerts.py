"""Alertmanager's API. It is asked for one namespace, and the gateway checks that label in its answer again."""

from collections.abc import Callable
from typing import Any
from urllib.parse import urlencode

import orjson
from aiohttp import web

from kube.mutual_tls import Identity
from kube.resources import Json
from promstage.gateway import alerts_page
from promstage.gateway.call import Call
from promstage.gateway.errors import Refusal, json_reply
from promstage.gateway.peers import Peers
from promstage.web.relay import pick, relay

PREFIX = "/alertmanager"
_SWITCHES = ("active", "silenced", "inhibited", "unprocessed", "muted", "expired", "pending", "receiver")
_LISTS = ("filter", "receiver_matchers")
_HEADERS = ("Accept", "Accept-Encoding", "Content-Type")
# Grafana refuses a status whose config is not valid.
_HIDDEN_CONFIG = "route:\n  receiver: hidden\nreceivers:\n- name: hidden\n"


class Alertmanager:
    def __init__(self, peers: Peers) -> None:
        self._peers = peers

    async def alerts(self, call: Call) -> web.Response:
        return await self.listed(call, "alerts", lambda alerts: _own(alerts, call.namespace))

    async def page(self, call: Call) -> web.Response:
        alerts = await self.ask(call, "GET", f"alerts?{urlencode([namespace_filter(call.namespace)])}")
        return await call.compute(lambda: alerts_page.page(call.namespace, _own(alerts, call.namespace)))

    async def groups(self, call: Call) -> web.Response:
        def own(groups: list[Json]) -> list[Json]:
            held = (each | {"alerts": _own(each["alerts"], call.namespace)} for each in groups)
            return [each for each in held if each["alerts"]]

        return await self.listed(call, "alerts/groups", own)

    async def receivers(self, call: Call) -> web.Response:
        receivers = await self.ask(call, "GET", "receivers")
        return json_reply([each for each in receivers if each["name"].startswith(f"{call.namespace}/")])

    async def status(self, call: Call) -> web.Response:
        status = await self.ask(call, "GET", "status")
        shown = {
            "cluster": {"status": status["cluster"]["status"], "peers": []},
            "config": {"original": _HIDDEN_CONFIG},
        }
        return json_reply(shown | {name: status[name] for name in ("uptime", "versionInfo")})

    async def anything(self, call: Call) -> web.StreamResponse:
        """For the whole cluster: all of the API, and the web pages."""
        request, body = call.request, await call.body()
        path, headers = request.rel_url.raw_path_qs.removeprefix(PREFIX), pick(request.headers, _HEADERS)
        sent = {"data": body or None, "headers": headers}
        async with self._peers.ask_any(Identity.ALERTMANAGER, request.method, path, **sent) as reply:
            return await relay(request, reply)

    async def listed(self, call: Call, api: str, keep: Callable[[list[Json]], list[Json]]) -> web.Response:
        parameters = await call.parameters()
        query = [*parameters.only(*_SWITCHES).items(), *(each for each in parameters.items() if each[0] in _LISTS)]
        listed = await self.ask(call, "GET", f"{api}?{urlencode([*query, namespace_filter(call.namespace)])}")
        return await call.compute(lambda: json_reply(keep(listed)))

    async def ask(self, call: Call, method: str, api: str, body: Json | None = None) -> Any:
        """The JSON of the answer, or None if it is empty."""
        sent = {"data": orjson.dumps(body), "headers": {"Content-Type": "application/json"}} if body else {}
        async with self._peers.ask_any(Identity.ALERTMANAGER, method, f"/api/v2/{api}", **sent) as reply:
            content = await reply.read()
        if reply.status != 200:
            status = reply.status if reply.status in (400, 404, 422) else 503
            raise Refusal(
                status, f"Alertmanager answers {reply.status}: {content[:1000].decode(errors='replace').strip()}"
            )
        return await call.compute(lambda: orjson.loads(content or b"null"))


def namespace_filter(namespace: str) -> tuple[str, str]:
    return "filter", f'namespace="{namespace}"'


def _own(alerts: list[Json], namespace: str) -> list[Json]:
    return [each for each in alerts if each["labels"].get("namespace") == namespace]
