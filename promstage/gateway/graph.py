"""The page that the link in a tenant's alert opens: an expression's results over the last hour."""

import math
from collections.abc import Iterator
from html import escape

import aiohttp
import orjson
from aiohttp import web

from cluster.workloads.probe import read_at_most
from monitoring.common.models import Json
from monitoring.common.problems import format_bytes
from monitoring.common.text import inline
from promstage.gateway import pages
from promstage.gateway.errors import Refusal

SECONDS, STEP_SECONDS = 3600, 30
EXPRESSION = "g0.expr"
"""The parameter has the name that Prometheus's page gives it."""
_MOST_BYTES = 2 * 2**20
_HEIGHT = 30


def page(namespace: str, expression: str, content: str, status: int = 200) -> web.Response:
    """`content` is HTML."""
    field = f'<textarea name="{EXPRESSION}" rows="4" aria-label="Expression">{escape(expression)}</textarea>'
    return pages.page(f"Namespace {namespace}", f"<form>{field}<button>Query</button></form>{content}", status)


async def results(reply: aiohttp.ClientResponse, end: float) -> str:
    """The HTML for the store's reply to a range query."""
    try:
        body = await read_at_most(reply, _MOST_BYTES)
    except ValueError:
        raise Refusal(422, f"the result is larger than {format_bytes(_MOST_BYTES)}; add matchers") from None
    if not reply.ok:
        raise Refusal(422, f"the store refuses the query: {body[:500].decode(errors='replace')}")
    found = orjson.loads(body)["data"]["result"]
    if not found:
        return pages.paragraph("It has had no result in the last hour.")
    return pages.table(("Series", "Now", "The last hour"), found, lambda each: _row(each, end))


def _row(series: Json, end: float) -> str:
    labels, values = dict(series["metric"]), series.get("values", [])
    name = labels.pop("__name__", "") + "{" + ", ".join(f"{key}={inline(text)}" for key, text in labels.items()) + "}"
    now = values[-1][1] if values and values[-1][0] > end - STEP_SECONDS else "none"
    dots = "".join(_dots([(at - end + SECONDS, float(text)) for at, text in values]))
    graph = f'<svg width="{2 * SECONDS // STEP_SECONDS + 2}" height="{_HEIGHT + 2}"><path d="{dots}"/></svg>'
    return f"<tr><td><code>{escape(name)}</code><td>{escape(now)}<td>{graph}"


def _dots(points: list[tuple[float, float]]) -> Iterator[str]:
    """Dots and not a line, so that a gap shows as one."""
    finite = [(at, value) for at, value in points if math.isfinite(value)]
    low, high = (pick((value for _, value in finite), default=0) for pick in (min, max))
    for at, value in finite:
        share = (value - low) / (high - low) if high > low else 0.5
        yield f"M{2 * at / STEP_SECONDS:.0f} {(1 - share) * _HEIGHT:.0f}h2v2h-2z"
