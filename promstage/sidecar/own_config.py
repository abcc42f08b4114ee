"""The last changes to a config before the collector gets it: exports go to the spool, and paused tenants are out."""

from collections.abc import Collection
from pathlib import Path
from typing import BinaryIO, NamedTuple

from monitoring.common.problems import format_bytes
from monitoring.common.shards import Shard
from monitoring.node.budgets import BUDGETS_COMMENT, Budgets
from promstage.sidecar.budgets.pausing import TenantJobs, without_paused
from promstage.sidecar.spool.exports import Export, Sections, entries_of, read_exports, sections_of
from promstage.sidecar.spool.redirect import Inlet, redirected
from promstage.sidecar.unpack import LONGEST_PIECE, CorruptError, read_pieces

# The head ends at these lines, so that no text of a tenant is parsed.
_JOBS_BEGIN = (b"scrape_configs:\n", b"receivers:\n")
_HEAD_BEGINS = (BUDGETS_COMMENT.encode(), b"global:\n", b"extensions:\n")
_LARGEST_HEAD = 4 * 2**20


class Head(NamedTuple):
    """What a config says before its jobs. `metrics_url` is where the OpenTelemetry Collector has its own metrics."""

    exports: list[Export]
    budgets: Budgets = Budgets()
    metrics_url: str = ""


def adapt(
    source: Path, target: Path, inlet: Inlet, paused: Collection[str], shard: Shard
) -> tuple[Head, dict[str, TenantJobs]]:
    """Also returns the jobs of each tenant. Raises `CorruptError`."""
    with source.open("rb") as text, target.open("wb") as output:
        lines, line = _read_head(text)
        try:
            sections = sections_of(lines)
            head = Head(read_exports(sections), _budgets(sections[""]), _metrics_url(sections))
            own = redirected(sections, head.exports, inlet)
        except (ValueError, LookupError, TypeError) as error:
            raise CorruptError("is corrupt: its exports are not as the operator writes them") from error
        output.write("".join(each for section in own.values() for each in section).encode() + line)
        tenants: dict[str, TenantJobs] = {}
        output.writelines(without_paused(read_pieces(text), paused, tenants, shard))
    return head, tenants


def _read_head(text: BinaryIO) -> tuple[list[str], bytes]:
    """Also returns what it has read after the head. A text that does not start like a config has none."""
    lines, line = list[str](), text.readline(LONGEST_PIECE)
    if not line.startswith(_HEAD_BEGINS):
        return lines, line
    while line and line not in _JOBS_BEGIN:
        if not line.endswith(b"\n"):
            line += text.readline(_LARGEST_HEAD)
        if text.tell() > _LARGEST_HEAD:
            raise CorruptError(f"has more than {format_bytes(_LARGEST_HEAD)} of exports and settings")
        lines.append(line.decode())
        line = text.readline(LONGEST_PIECE)
    return lines, line


def _budgets(comments: list[str]) -> Budgets:
    return next((Budgets.of(each) for each in comments if each.startswith(BUDGETS_COMMENT)), Budgets())


def _metrics_url(sections: Sections) -> str:
    for service in entries_of(sections.get("service", [])):
        for reader in service.get("telemetry", {}).get("metrics", {}).get("readers", ()):
            return f"http://127.0.0.1:{reader['pull']['exporter']['prometheus']['port']}"
    return ""
