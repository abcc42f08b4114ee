"""A request that has passed the check of its caller, and its parameters."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Self, TypeVar
from urllib.parse import parse_qsl

from aiohttp import web
from multidict import MultiDict

from monitoring.common.durations import LONGEST_MS, milliseconds
from monitoring.common.problems import Invalid, format_bytes, quote
from promstage.gateway.errors import Refusal
from promstage.gateway.fairness import CpuShares

T = TypeVar("T")
MAX_BODY_BYTES = 256 * 2**10
_MOST_PARAMETERS = 200
_LONGEST_SECONDS = LONGEST_MS / 1000


@dataclass(frozen=True)
class Call:
    """`namespace` is empty on the paths for the whole cluster."""

    request: web.Request
    namespace: str
    user: str
    cpu: CpuShares

    async def compute(self, work: Callable[[], T]) -> T:
        """Use this for any work whose size the caller can choose."""
        return await self.cpu.run(self.namespace, work)

    async def body(self) -> bytes:
        try:
            return await self.request.read()
        except web.HTTPRequestEntityTooLarge:
            raise Refusal(400, f"the request is larger than {format_bytes(MAX_BODY_BYTES)}; shorten it") from None

    async def parameters(self) -> "Parameters":
        is_form = self.request.method == "POST" and self.request.content_type == "application/x-www-form-urlencoded"
        form = await self.body() if is_form else b""
        return await self.compute(lambda: Parameters.of(form, self.request.rel_url.raw_query_string))


class Parameters(MultiDict[str]):
    """As in Prometheus, the first value of a name counts, and the form comes before the URL."""

    @classmethod
    def of(cls, form: bytes, query: str) -> Self:
        try:
            text = f"{form.decode()}&{query.encode().decode()}"
            return cls(parse_qsl(text, errors="strict", max_num_fields=_MOST_PARAMETERS))
        except UnicodeError:
            raise Refusal(400, "the parameters are not UTF-8; encode them as that") from None
        except ValueError:
            raise Refusal(400, f"there are more than {_MOST_PARAMETERS} parameters; send fewer") from None

    def only(self, *names: str) -> MultiDict[str]:
        return MultiDict({name: self[name] for name in names if name in self})

    def required(self, name: str) -> str:
        if name not in self:
            raise Refusal(400, f"the parameter {name} is missing; add it")
        return self[name]

    def time(self, name: str) -> float:
        text = self.required(name)
        with suppress(ValueError):
            return _seconds(text)
        with suppress(ValueError, OverflowError):
            if (moment := datetime.fromisoformat(text)).tzinfo:
                return round(moment.timestamp(), 3)
        raise Refusal(400, f"{name}: {quote(text)} is not a time; write it like 1735689600 or 2025-01-01T00:00:00Z")

    def duration(self, name: str) -> float:
        text, seconds = self.required(name), 0.0
        with suppress(ValueError):
            seconds = _seconds(text)
        with suppress(Invalid):
            seconds = milliseconds(text[:100]) / 1000
        if seconds <= 0:
            raise Refusal(400, f"{name}: {quote(text)} is not a duration of 1ms or more; write it like 30 or 30s")
        return seconds

    def limit(self, most: int) -> int:
        """The caller's `limit`, or `most` if that is lower. Prometheus takes 0 and -1 for no limit."""
        text = self.get("limit", "0")
        if not (text.isascii() and text.removeprefix("-").isdecimal() and len(text) < 20):
            raise Refusal(400, f"limit: {quote(text)} is not a whole number; correct it")
        return min(int(text), most) if int(text) > 0 else most


def _seconds(text: str) -> float:
    seconds = float(text)
    if math.isnan(seconds) or abs(seconds) > _LONGEST_SECONDS:
        raise ValueError(text)
    return round(seconds, 3)
