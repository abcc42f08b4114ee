"""Durations and times, as flags give them and as tables show them. All are in seconds."""

import re
from contextlib import suppress
from datetime import UTC, datetime

from monitoring.common.durations import UNITS, milliseconds
from monitoring.common.problems import Invalid, quote
from promstage.cli.terminal.errors import CommandError


def read_duration(flag: str, text: str) -> float:
    try:
        seconds = milliseconds(text) / 1000
    except Invalid as invalid:
        raise CommandError(f"{flag}: {invalid.problem.cause}") from None
    if seconds < 1:
        raise CommandError(f"{flag}: {text} is too short; give at least 1s")
    return seconds


def read_time(flag: str, text: str, now: float) -> float:
    """A Unix time, a duration before `now`, or a date. One with no time zone is in the local zone."""
    if re.fullmatch(r"[0-9]{9,10}(\.[0-9]{1,9})?", text):
        return float(text)
    with suppress(Invalid):
        return now - milliseconds(text) / 1000
    with suppress(ValueError, OverflowError):
        return datetime.fromisoformat(text).timestamp()
    forms = "a date such as 2030-01-31T14:00:00Z, a Unix time, or a duration such as 2h for that long ago"
    raise CommandError(f"{flag}: {quote(text)} is not a time; give {forms}")


def seconds_since(timestamp: str) -> float:
    return (datetime.now(UTC) - datetime.fromisoformat(timestamp)).total_seconds()


def short_duration(seconds: float) -> str:
    """The two largest units, as in 1h5m."""
    left, parts = max(round(seconds), 0) * 1000, list[str]()
    for unit in "dhms":
        count, left = divmod(left, UNITS[unit])
        if count or parts:
            parts.append(f"{count}{unit}" if count else "")
    return "".join(parts[:2]) or "0s"
