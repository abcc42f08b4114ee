"""Takes Thanos Rule's alerts, and keeps them firing while the store is down.

An alert ends unless it is sent again in time, and Rule sends nothing for a rule that it cannot evaluate.
"""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from urllib.parse import unquote_plus, urlencode

import orjson
from aiohttp import web

from monitoring.common.models import Json
from promstage.sidecar.evaluator.files import RuleFolder
from promstage.sidecar.evaluator.rules import PLACEHOLDER

Labels = frozenset[tuple[str, str]]
Alerts = dict[Labels, Json]


@dataclass(slots=True)
class _Firing:
    """`lifetime` is how long Rule wants it to last after each sending."""

    alert: Json
    rule_id: str
    lifetime: timedelta
    ends: datetime


class FiringAlerts:
    """With `gateway_url`, the link of a tenant's alert leads to the gateway's page for its namespace."""

    def __init__(self, folder: RuleFolder, lacks_store: Callable[[str], bool], gateway_url: str = "") -> None:
        self._folder, self._lacks_store, self._gateway_url = folder, lacks_store, gateway_url
        self.on_send: Callable[[Alerts], None] = lambda _: None
        self._firing: dict[Labels, _Firing] = {}

    def all(self) -> Alerts:
        return {labels: each.alert for labels, each in self._firing.items()}

    def rule_of(self, labels: Labels) -> str:
        """The id of a firing alert's rule, or else empty."""
        return self._firing[labels].rule_id if labels in self._firing else ""

    async def receive(self, request: web.Request) -> web.Response:
        received, now = Alerts(), datetime.now(UTC)
        for alert in orjson.loads(await request.read()):
            placeholder = PLACEHOLDER.search(unquote_plus(alert["generatorURL"]))
            rule_id, ends = placeholder[1] if placeholder else "", datetime.fromisoformat(alert["endsAt"])
            alert["generatorURL"] = self._link(rule_id)
            labels = frozenset(alert["labels"].items())
            received[labels], self._firing[labels] = alert, _Firing(alert, rule_id, ends - now, ends)
            if ends <= now:
                del self._firing[labels]
        self.on_send(received)
        return web.Response()

    async def run(self) -> None:
        while True:
            await asyncio.sleep(1)
            now = datetime.now(UTC)
            self._firing = {labels: each for labels, each in self._firing.items() if each.ends > now}
            self.on_send(
                {labels: _extended(each, now) for labels, each in self._firing.items() if self._is_due(each, now)}
            )

    def _is_due(self, firing: _Firing, now: datetime) -> bool:
        return self._lacks_store(firing.rule_id) and firing.ends - now < firing.lifetime * 0.75

    def _link(self, rule_id: str) -> str:
        rule = self._folder.rule(rule_id)
        page = f"/graph?{urlencode({'g0.expr': rule.expr, 'g0.tab': 1})}" if rule else ""
        base = self._folder.written.config.generator_url
        scope = f"/namespaces/{rule.tenant}" if rule and rule.tenant and base and base == self._gateway_url else ""
        return base + scope + page


def _extended(firing: _Firing, now: datetime) -> Json:
    firing.ends = now + firing.lifetime
    firing.alert = firing.alert | {"endsAt": firing.ends.isoformat()}
    return firing.alert
