"""The last changes to a config before the collector gets it: exports go to the spool, and paused tenants are out."""

from collections.abc import Collection
from functools import partial
from pathlib import Path
from typing import NamedTuple

from monitoring.node.budgets import BUDGETS_COMMENT, Budgets
from promstage.sidecar.budgets.pausing import without_paused
from promstage.sidecar.spool.exports import Export, Sections, entries_of, read_exports, sections_of
from promstage.sidecar.spool.redirect import Inlet, redirected
from promstage.sidecar.unpack import LONGEST_PIECE, CorruptError

# The head ends at these lines, so that no text of a tenant is parsed.
_JOBS_BEGIN = (b"scrape_configs:\n", b"receivers:\n")
_LONGEST_LINE = 2**20


class Head(NamedTuple):
    """What a config says before its jobs. `metrics_url` is where the OpenTelemetry Collector has its own metrics."""

    exports: list[Export]
    budgets: Budgets = Budgets()
    metrics_url: str = ""


def adapt(source: Path, target: Path, inlet: Inlet, paused: Collection[str]) -> Head:
    """Raises `CorruptError`."""
    with source.open("rb") as text, target.open("wb") as output:
        lines = []
        while _is_of_head(line := text.readline(_LONGEST_LINE)):
            lines.append(line.decode())
        try:
            sections = sections_of(lines)
            head = Head(read_exports(sections), _budgets(sections[""]), _metrics_url(sections))
            own = redirected(sections, head.exports, inlet)
        except (ValueError, LookupError, TypeError) as error:
            raise CorruptError("is corrupt: its exports are not as the operator writes them") from error
        output.write("".join(each for section in own.values() for each in section).encode() + line)
        pieces = iter(partial(text.readline if paused else text.read, LONGEST_PIECE), b"")
        output.writelines(without_paused(pieces, paused) if paused else pieces)
    return head


def _is_of_head(line: bytes) -> bool:
    is_other_comment = line.startswith(b"#") and not line.startswith(BUDGETS_COMMENT.encode())
    return line.endswith(b"\n") and line not in _JOBS_BEGIN and not is_other_comment


def _budgets(comments: list[str]) -> Budgets:
    return next((Budgets.of(each) for each in comments if each.startswith(BUDGETS_COMMENT)), Budgets())


def _metrics_url(sections: Sections) -> str:
    for service in entries_of(sections.get("service", [])):
        for reader in service.get("telemetry", {}).get("metrics", {}).get("readers", ()):
            return f"http://127.0.0.1:{reader['pull']['exporter']['prometheus']['port']}"
    return ""
