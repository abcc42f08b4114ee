"""Durations in Prometheus's syntax. The sidecar imports this module, so it uses only the standard library."""

import re
from functools import lru_cache

from monitoring.common.problems import Invalid, Path, quote

UNITS = {"y": 31_536_000_000, "w": 604_800_000, "d": 86_400_000, "h": 3_600_000, "m": 60_000, "s": 1000, "ms": 1}
LONGEST_MS = 2**63 // 10**6
_DURATION = re.compile("".join(rf"(?:([0-9]{{1,18}}){unit})?" for unit in UNITS))


@lru_cache(maxsize=256)
def milliseconds(duration: str, at: Path = ()) -> int:
    match = _DURATION.fullmatch(duration)
    if duration == "0":
        return 0
    if not duration or not match:
        raise Invalid(at, f"{quote(duration)} is not a duration; use whole numbers, largest unit first, as in 1m30s")
    total = sum(int(count) * scale for count, scale in zip(match.groups("0"), UNITS.values(), strict=True))
    if total > LONGEST_MS:
        raise Invalid(at, f"{duration} is longer than Prometheus can count; shorten it")
    return total


def duration_text(seconds: float) -> str:
    """The duration as Prometheus reads it, such as 1m30s."""
    left, parts = round(seconds * 1000), []
    for unit in ("d", "h", "m", "s", "ms"):
        count, left = divmod(left, UNITS[unit])
        parts.append(f"{count}{unit}" if count else "")
    return "".join(parts) or "0s"
