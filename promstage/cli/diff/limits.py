"""Which targets a new or a lower limit would cut. It reads their pages through the API server."""

from collections import Counter
from collections.abc import Iterator, Mapping
from io import BytesIO
from itertools import zip_longest
from math import inf
from typing import NamedTuple

from kube.concurrently import for_each
from monitoring.node.meta_labels import Labels
from monitoring.scrape.limits import BODY, LIMITS, SAMPLES, TARGETS, how_to_raise, limits_of
from monitoring.scrape.targets import ScrapeJob, Target
from promstage.cli.diff.changes import JobChange
from promstage.cli.installation.metrics_page import UnreadablePage, fetch_page, samples_of
from promstage.cli.installation.monitors import MonitorState
from promstage.cli.installation.parsed_config import monitor_of
from promstage.cli.installation.reader import Reader

_MOST_PAGES, _AT_ONCE = 1000, 4
_LARGEST_PAGE = 256 * 2**20


class Cut(NamedTuple):
    """`target` is empty where the whole job is cut. `found` is None for a page that was not read to its end."""

    job: str
    target: str
    setting: str
    limit: int
    found: int | None
    message: str


async def find_cuts(reader: Reader, changes: list[JobChange]) -> list[Cut]:
    """Every job gets one of its pages read before any gets a second."""
    cuts, reads = list[Cut](), []
    for change in changes:
        if change.kept and (limits := _tightened(change)):
            job, targets = change.kept
            cuts += _cuts(job, "", limits, {TARGETS: _most_on_a_node(targets)})
            reads.append([(job, each, limits) for each in targets])
            if job.role not in ("pod", "node"):
                reader.note(f"whether the limits cut {job.name}: its targets are no pods or nodes")
    in_turns = [each for turn in zip_longest(*reads) for each in turn if each]
    if len(in_turns) > _MOST_PAGES:
        reader.note(f"whether the limits cut {len(in_turns) - _MOST_PAGES} targets: {_MOST_PAGES} pages are read")

    async def check(read: tuple[ScrapeJob, Target, dict[str, int]]) -> None:
        job, target, limits = read
        try:
            body = await fetch_page(reader, job, target, min(limits.get(BODY, _LARGEST_PAGE), _LARGEST_PAGE))
            cuts.extend(_cuts(job, str(target.candidate), limits, _measured(body, job, target, limits)))
        except UnreadablePage as error:
            if error.status == 413 and limits.get(BODY, inf) <= _LARGEST_PAGE:
                cuts.append(_cut(job, str(target.candidate), BODY, limits[BODY], None))
            else:
                reader.note(f"whether the limits cut a target of {monitor_of(job.name)}: {error}")

    await for_each(in_turns[:_MOST_PAGES], check, _AT_ONCE)
    return sorted(cuts, key=lambda each: each[:3])


def _tightened(change: JobChange) -> dict[str, int]:
    before, after = (limits_of({each.field: each[side] for each in change.settings}) for side in (1, 2))
    return {name: limit for name, limit in after.items() if limit < before.get(name, inf)}


def _most_on_a_node(targets: list[Target]) -> int:
    return max(Counter(each.candidate.node for each in targets).values(), default=0)


def _measured(body: bytes, job: ScrapeJob, target: Target, limits: Mapping[str, int]) -> dict[str, int]:
    """Parsing is slow, so it is done only for the lines that could pass a limit."""
    lines = [line for line in BytesIO(body) if line.strip() and not line.startswith(b"#")]
    found = {SAMPLES: len(lines)}
    if len(lines) > limits.get(SAMPLES, inf) and job.metric_rules:
        found[SAMPLES] = sum(1 for _ in _stored(lines, job, target))
    longest = min(limits.get(name, inf) for name in ("label_name_length_limit", "label_value_length_limit"))
    most = limits.get("label_limit", inf) - len(target.labels) - len(job.metric_rules)
    for labels in _stored([*lines[:1], *(x for x in lines if len(x) > longest or x.count(b"=") >= most)], job, target):
        sizes = {
            "label_limit": len(labels),
            "label_name_length_limit": max(len(name.encode()) for name in labels),
            "label_value_length_limit": max(len(value.encode()) for value in labels.values()),
        }
        found |= {name: max(size, found.get(name, 0)) for name, size in sizes.items()}
    return found


def _stored(lines: list[bytes], job: ScrapeJob, target: Target) -> Iterator[Labels]:
    for start in range(0, len(lines), 1000):
        samples = samples_of(b"".join(lines[start : start + 1000]))
        yield from filter(None, (job.stored_labels(target, each) for each in samples))


def _cuts(job: ScrapeJob, target: str, limits: Mapping[str, int], found: Mapping[str, int]) -> list[Cut]:
    return [_cut(job, target, name, limit, found[name]) for name, limit in limits.items() if found.get(name, 0) > limit]


def _cut(job: ScrapeJob, target: str, name: str, limit: int, found: int | None) -> Cut:
    setting, unit, _ = LIMITS[name]
    fix = how_to_raise(setting, MonitorState(monitor_of(job.name), []).namespace)
    has = f"has {found} {unit}, and the limit is {limit}" if found else f"has more than the limit of {limit} {unit}"
    return Cut(job.name, target, setting, limit, found, f"{has}; if that limit is not the monitor's own, {fix}")
