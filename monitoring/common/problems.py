"""What is wrong with an input: the field, the cause and the fix."""

from dataclasses import dataclass

Path = tuple[str | int, ...]


def format_path(path: Path) -> str:
    """`("spec", "endpoints", 0)` as `spec.endpoints[0]`."""
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path).removeprefix(".")


def quote(value: object, limit: int = 80) -> str:
    """A user's value on one line and at a bounded length, for a message."""
    text = repr(value)
    if isinstance(value, str):
        text = f'"{text[1:-1]}"' if not value.isprintable() else f'"{value}"'
    return text if len(text) <= limit else f"{text[:limit]}..."


def format_bytes(size: int) -> str:
    for unit, scale in (("MiB", 2**20), ("KiB", 2**10)):
        if size >= scale:
            return f"{round(size / scale, 1):g} {unit}"
    return f"{size} bytes"


@dataclass(frozen=True, slots=True)
class Problem:
    """A rejection or a warning. `reason` is the reason of the condition that reports it."""

    path: Path
    cause: str
    reason: str = "ScrapeConfigError"

    def __str__(self) -> str:
        return f"{format_path(self.path)}: {self.cause}" if self.path else self.cause


class Invalid(Exception):
    def __init__(self, path: Path, cause: str, reason: str = "ScrapeConfigError") -> None:
        self.problem = Problem(path, cause, reason)
        super().__init__(str(self.problem))
