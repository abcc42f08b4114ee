"""Where a tenant arrives from a notification's link to Alertmanager, whose own page shows every namespace."""

import re
from html import escape

from aiohttp import web
from aiohttp.typedefs import Handler

from monitoring.common.models import Json
from monitoring.common.text import inline
from promstage.gateway import pages
from promstage.gateway.access import Forbidden

NAMESPACE = "[a-z0-9][-a-z0-9]{0,62}"
_LONGEST_CELL = 2000
_FORM = '<form><label>Namespace <input name="namespace" required></label> <button>Show its alerts</button></form>'


def or_own_namespace(for_cluster: Handler) -> Handler:
    """A link names its receiver only after the `#`, which a browser does not send. So a person is asked."""

    async def handle(request: web.Request) -> web.StreamResponse:
        try:
            return await for_cluster(request)
        except Forbidden as refusal:
            namespace = request.query.get("namespace", refusal.user.namespace).strip()
            if re.fullmatch(NAMESPACE, namespace):
                raise web.HTTPFound(f"../namespaces/{namespace}/alertmanager/") from None
            return pages.page("Alerts", pages.paragraph("You may not see the alerts of all namespaces.") + _FORM, 403)

    return handle


def page(namespace: str, alerts: list[Json]) -> web.Response:
    newest = sorted(alerts, key=lambda each: each["startsAt"], reverse=True)
    listed = pages.table(("Alert", "State", "Since", "Annotations", "Labels"), newest, _row)
    hint = pages.paragraph(f"To silence one, run: promstage silence add -n {namespace} ALERT --for 2h")
    return pages.page(f"Alerts of {namespace}", listed + hint if alerts else pages.paragraph("No alert is firing."))


def _row(alert: Json) -> str:
    labels = dict(alert["labels"])
    cells = (
        labels.pop("alertname", ""),
        "suppressed" if alert["status"]["state"] == "suppressed" else "firing",
        alert["startsAt"],
        " ".join(f"{name}: {text}" for name, text in alert["annotations"].items()),
        ", ".join(f"{name}={inline(value)}" for name, value in labels.items()),
    )
    return "<tr>" + "".join(f"<td>{escape(each[:_LONGEST_CELL])}" for each in cells)
