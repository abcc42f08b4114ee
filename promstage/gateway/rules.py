"""Prometheus's lists of rules and of their alerts, which an evaluator gives."""

from functools import partial

import orjson
from aiohttp import web

from kube.mutual_tls import Identity
from kube.resources import Json
from monitoring.common.shards import shard_of
from promstage.gateway.call import Call, Parameters
from promstage.gateway.errors import Refusal, success
from promstage.gateway.peers import Peers

_TYPES = {"alert": "alerting", "record": "recording"}


class Rules:
    """With no `peers`, no evaluator is installed."""

    def __init__(self, peers: Peers | None) -> None:
        self._peers = peers

    async def rules(self, call: Call) -> web.Response:
        parameters = await call.parameters()
        if parameters.get("type", "alert") not in _TYPES:
            raise Refusal(400, "type: write alert or record")
        return await call.compute(partial(_filtered, await self._list("rules", call.namespace), parameters))

    async def alerts(self, call: Call) -> web.Response:
        return success({"alerts": orjson.Fragment(await self._list("alerts", call.namespace))})

    async def _list(self, what: str, namespace: str) -> bytes:
        """A namespace's rules are on one shard. Its alerts can also come from a trusted rule on another."""
        if not self._peers:
            return b"[]"
        total = max((each.shard.total for each in self._peers.of(Identity.EVALUATOR)), default=1)
        path, items = f"/api/{what}?namespace={namespace}", []
        for shard in [shard_of(namespace, total)] if namespace and what == "rules" else range(total):
            async with self._peers.ask_any(Identity.EVALUATOR, "GET", path, shard) as reply:
                reply.raise_for_status()
                items.append((await reply.read())[1:-1])
        return b"[%b]" % b",".join(filter(None, items))


def _filtered(groups: bytes, parameters: Parameters) -> web.Response:
    def is_wanted(parameter: str, value: str) -> bool:
        return value in parameters.getall(parameter, [value])

    def rules_of(group: Json) -> list[Json]:
        without: Json = {"alerts": []} if parameters.get("exclude_alerts") == "true" else {}
        return [
            rule | (without if "alerts" in rule else {})
            for rule in group["rules"]
            if is_wanted("rule_name[]", rule["name"]) and _TYPES.get(parameters.get("type", "")) in (None, rule["type"])
        ]

    wanted = (
        each | {"rules": rules_of(each)}
        for each in orjson.loads(groups)
        if is_wanted("rule_group[]", each["name"]) and is_wanted("file[]", each["file"])
    )
    return success({"groups": [each for each in wanted if each["rules"]]})
