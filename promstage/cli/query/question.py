"""A query with its times, as the flags give it."""

import math
import time
from dataclasses import dataclass
from typing import Self

from promstage.cli.installation.gateway import Gateway
from promstage.cli.query.plot import Span, plot_width
from promstage.cli.query.result import Result
from promstage.cli.terminal.errors import CommandError
from promstage.cli.terminal.times import read_duration, read_time


@dataclass(frozen=True)
class Question:
    """With a `span` it is a range query. Otherwise it is about the time `at`, or about the store's present."""

    expression: str
    at: float | None = None
    span: Span | None = None

    @classmethod
    def of(cls, expression: str, length: str | None, step: str | None, at: str | None) -> Self:
        if expression != expression.encode(errors="replace").decode():
            raise CommandError("the expression is not UTF-8; check the terminal's encoding")
        now = time.time()
        end = None if at is None else read_time("--time", at, now)
        if length is None:
            if step is not None:
                raise CommandError("--step is the time between the points of a range; add --range, such as --range 1h")
            return cls(expression, end)
        seconds, end = read_duration("--range", length), math.floor(now) if end is None else end
        if seconds > end:
            raise CommandError(f"--range: {length} reaches back before 1970; shorten it")
        interval = math.ceil(seconds / plot_width()) if step is None else read_duration("--step", step)
        # The last point falls on the end, so that it is the latest value.
        return cls(expression, span=Span(end - seconds // interval * interval, end, interval))

    async def ask(self, gateway: Gateway) -> Result:
        times = self.span._asdict() if self.span else {} if self.at is None else {"time": self.at}
        form = {"query": self.expression} | {name: f"{value:.3f}" for name, value in times.items()}
        reply = await gateway.call("POST", "/api/v1/query_range" if self.span else "/api/v1/query", form=form)
        warnings = [*(reply.get("warnings") or []), *(reply.get("infos") or [])]
        return Result(reply["data"]["resultType"], reply["data"]["result"] or [], warnings, gateway.scope, self.span)
