"""`status --watch`: prints the overview again whenever it differs."""

import asyncio
import sys
from collections.abc import Awaitable, Callable
from time import monotonic

from kube.errors import ApiError
from promstage.cli.status.overview import Overview
from promstage.cli.terminal.printing import as_json, as_text
from status.wording import safe, timestamp

_CLEAR_SCREEN = "\x1b[H\x1b[2J"


async def print_changes(read: Callable[[], Awaitable[Overview]], output: str) -> None:
    """After the first answer, an error of the API server is retried. A slow read lengthens the pause."""
    shown = last_error = ""
    while True:
        began = monotonic()
        try:
            overview, last_error = await read(), ""
            text = as_json(overview, indent=None) if output == "json" else as_text(overview)
            if text != shown:
                print(text if output == "json" else _with_separator(text, is_first=not shown), flush=True)
            shown, pause = text, (monotonic() - began) * 5
        except ApiError as error:
            if not shown:
                raise
            if str(error) != last_error:
                print(safe(f"warning: {error}; trying again"), file=sys.stderr, flush=True)
            last_error, pause = str(error), 0
        await asyncio.sleep(min(max(pause, 1), 30))


def _with_separator(text: str, *, is_first: bool) -> str:
    if sys.stdout.isatty():
        return _CLEAR_SCREEN + text
    return text if is_first else f"\n--- {timestamp()}\n{text}"
