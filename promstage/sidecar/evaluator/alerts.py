"""Takes Thanos Rule's alerts, and keeps them firing while the store is down.

An alert ends unless it is sent again in time, and Rule sends nothing for a rule that it cannot evaluate.
"""

import asyncio
from collections.abc import Callable
from datetime import UTC, datetime
from itertools import chain
from urllib.parse import unquote_plus, urlencode

import orjson
from aiohttp import web

from monitoring.common.models import Json
from promstage.sidecar.evaluator.files import RuleFolder
from promstage.sidecar.evaluator.rules import PLACEHOLDER
from promstage.sidecar.evaluator.saved_alerts import Firing, SavedAlerts

Labels = frozenset[tuple[str, str]]
Alerts = dict[Labels, Json]


class FiringAlerts:
    """With `gateway_url`, the link of a tenant's alert leads to the gateway's page for its namespace."""

    def __init__(
        self,
        folder: RuleFolder,
        lacks_store: Callable[[str], bool],
        gateway_url: str = "",
        saved: SavedAlerts | None = None,
    ) -> None:
        self._folder, self._lacks_store, self._gateway_url = folder, lacks_store, gateway_url
        self.on_send: Callable[[Alerts], None] = lambda _: None
        self._firing: dict[Labels, Firing] = {}
        self._saved = saved
        # These are sent only if the store stays away, since another replica may have resolved them meanwhile.
        self._earlier = {frozenset(each.alert["labels"].items()): each for each in (saved.read() if saved else ())}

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
            received[labels], self._firing[labels] = alert, Firing(alert, rule_id, ends - now, ends)
            if ends <= now:
                del self._firing[labels]
            self._earlier.pop(labels, None)
        self._send(received)
        return web.Response()

    async def run(self) -> None:
        while True:
            await asyncio.sleep(1)
            now = datetime.now(UTC)
            self._firing = {labels: each for labels, each in self._firing.items() if each.ends > now}
            self._earlier = {labels: each for labels, each in self._earlier.items() if each.ends > now}
            for labels in self._due(self._earlier, now, share_left=0.5):
                self._firing[labels] = self._earlier.pop(labels)
            due = self._due(self._firing, now, share_left=0.75)
            self._send({labels: _extended(self._firing[labels], now) for labels in due})
            if self._saved:
                await self._saved.update(chain(self._earlier.values(), self._firing.values()))

    def _due(self, alerts: dict[Labels, Firing], now: datetime, share_left: float) -> list[Labels]:
        """Those whose rule lacks the store, and that have less than this share of their lifetime left."""
        return [
            labels
            for labels, each in alerts.items()
            if self._lacks_store(each.rule_id) and each.ends - now < each.lifetime * share_left
        ]

    def _send(self, alerts: Alerts) -> None:
        self.on_send(alerts)
        if alerts and self._saved:
            self._saved.is_stale = True

    def _link(self, rule_id: str) -> str:
        rule = self._folder.rule(rule_id)
        page = f"/graph?{urlencode({'g0.expr': rule.expr, 'g0.tab': 1})}" if rule else ""
        base = self._folder.written.config.generator_url
        scope = f"/namespaces/{rule.tenant}" if rule and rule.tenant and base and base == self._gateway_url else ""
        return base + scope + page


def _extended(firing: Firing, now: datetime) -> Json:
    firing.ends = now + firing.lifetime
    firing.alert = firing.alert | {"endsAt": firing.ends.isoformat()}
    return firing.alert
