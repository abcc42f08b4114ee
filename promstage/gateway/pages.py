"""What the gateway's own web pages share. They run no script."""

from collections.abc import Callable
from html import escape

from aiohttp import web

from monitoring.common.models import Json

_MOST_ROWS = 100
_HEADERS = {"Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; form-action 'self'"}
_STYLE = "body{font-family:sans-serif}textarea{width:100%}td,th{padding:.3em 1em;text-align:left}"


def page(title: str, content: str, status: int = 200) -> web.Response:
    """`content` is HTML."""
    text = f"<!doctype html><title>{escape(title)}</title><style>{_STYLE}</style><h1>{escape(title)}</h1>{content}"
    return web.Response(text=text, status=status, content_type="text/html", headers=_HEADERS)


def paragraph(text: str) -> str:
    return f"<p>{escape(text)}</p>"


def table(headings: tuple[str, ...], items: list[Json], row: Callable[[Json], str]) -> str:
    """`row` gives the HTML of one item. Only the first items are shown."""
    rows = "".join(map(row, items[:_MOST_ROWS]))
    more = paragraph(f"These are the first {_MOST_ROWS} of {len(items)}.") * (len(items) > _MOST_ROWS)
    return f"<table><tr><th>{'<th>'.join(headings)}{rows}</table>{more}"
