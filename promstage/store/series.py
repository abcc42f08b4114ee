"""Tells whether selectors have more series than a limit. Thanos's own limits miss the batches of its stores."""

from collections.abc import Iterable

import aiohttp
from multidict import MultiDict

_TRUNCATED = b"results truncated due to limit"


def series_form(selectors: Iterable[str], start: float, end: float, limit: int) -> MultiDict[str]:
    """The form for `/api/v1/series`."""
    form = MultiDict(start=str(start), end=str(end), limit=str(limit), partial_response="true")
    form.extend([("match[]", each) for each in selectors])
    return form


async def is_truncated(reply: aiohttp.ClientResponse) -> bool:
    """The list can be long, so only its end is kept, where Thanos says whether it was cut."""
    tail = b""
    async for chunk in reply.content.iter_any():
        tail = (tail + chunk)[-(2**16) :]
    _, found, warnings = tail.rpartition(b'],"warnings":[')
    return bool(found) and _TRUNCATED in warnings
