"""What the gateway's own web pages share. They run no script."""

from html import escape

from aiohttp import web

MOST_ROWS = 100
_HEADERS = {"Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; form-action 'self'"}
_STYLE = "body{font-family:sans-serif}textarea{width:100%}td,th{padding:.3em 1em;text-align:left}"


def page(title: str, content: str, status: int = 200) -> web.Response:
    """`content` is HTML."""
    text = f"<!doctype html><title>{escape(title)}</title><style>{_STYLE}</style><h1>{escape(title)}</h1>{content}"
    return web.Response(text=text, status=status, content_type="text/html", headers=_HEADERS)


def paragraph(text: str) -> str:
    return f"<p>{escape(text)}</p>"


def table(headings: tuple[str, ...], rows: list[str], total: int) -> str:
    """`rows` has the HTML of the first `MOST_ROWS` of `total`."""
    more = paragraph(f"These are the first {len(rows)} of {total}.") * (total > len(rows))
    return f"<table><tr><th>{'<th>'.join(headings)}{''.join(rows)}</table>{more}"
