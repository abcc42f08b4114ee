"""Picks the jobs that may have a target among some pods. `monitoring.node.index` describes the index."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product
from math import prod
from typing import NamedTuple

from monitoring.common.digest import PAGE_BREAK
from monitoring.node.index import INDEX_COMMENT, is_known_label, literals, starts_job
from monitoring.node.meta_labels import NAMESPACE
from monitoring.node.placeholders import replacement_of
from monitoring.node.pods import Pod

_INDEX_LINE = re.compile(INDEX_COMMENT.encode() + rb"((?: \d+)*)\n")
# Above this many combinations of label values, a pod is taken to pass a rule.
_MOST_COMBINATIONS = 1000


class PodFilter(NamedTuple):
    keeps: bool
    sources: tuple[str, ...]
    values: frozenset[str]


@dataclass
class JobSummary:
    """The number of jobs in a piece of config, and the namespaces whose pods they select.

    `namespaces` is None if a job in it can select a pod of any namespace.
    """

    jobs: int = 0
    namespaces: set[str] | None = field(default_factory=set)


class PodIndex:
    """Finds the pods that pass some filters. A set of pods is a number with one bit for each."""

    def __init__(self, pods: Sequence[Pod]) -> None:
        self.pods = pods
        self._all_pods = (1 << len(pods)) - 1
        self._by_label: dict[str, dict[str, int]] = defaultdict(lambda: defaultdict(int))
        self._unknown = sum(1 << position for position, pod in enumerate(pods) if pod.labels is None)
        for position, pod in enumerate(pods):
            for name, value in pod.labels or [(NAMESPACE, pod.namespace)]:
                self._by_label[name][value] |= 1 << position

    def passing(self, filters: Iterable[PodFilter]) -> list[Pod]:
        found = self._all_pods
        for each in filters:
            found = self._passing(each, found)
            if not found:
                return []
        return [pod for position, pod in enumerate(self.pods) if found >> position & 1]

    def _passing(self, rule: PodFilter, among: int) -> int:
        columns = [self._values(name, among) for name in rule.sources]
        if len(columns) > 1 and prod(map(len, columns)) > _MOST_COMBINATIONS:
            return among
        found = 0 if rule.sources == (NAMESPACE,) else among & self._unknown
        for combination in product(*columns):
            if (";".join(value for value, _ in combination) in rule.values) == rule.keeps:
                pods = among
                for _, having in combination:
                    pods &= having
                found |= pods
        return found

    def _values(self, name: str, among: int) -> list[tuple[str, int]]:
        """Each value of a label with the pods that have it. To relabeling, an absent label is an empty one."""
        values = [(value, pods) for value, pods in self._by_label.get(name, {}).items() if pods & among]
        without = among
        for _, pods in values:
            without &= ~pods
        return [*values, ("", without)] if without else values


def select(lines: Iterable[bytes], pods: PodIndex, summary: JobSummary) -> Iterator[bytes]:
    """Yield the config without the jobs that none of the pods needs, and fill in `summary` on the way.

    Page breaks are left out too, so that the result does not depend on other nodes' monitors.
    """
    for positions, entry in _entries(lines):
        if positions is None:
            summary.jobs += starts_job(entry[0])
            yield from entry
            continue
        filters = _filters(entry, positions)
        _record(summary, filters)
        if passing := pods.passing(filters):
            yield from _with_placeholders_replaced(entry, passing)


def _with_placeholders_replaced(job: list[bytes], pods: list[Pod]) -> Iterator[bytes]:
    for line in job:
        start = len(line) - len(line.lstrip(b" -"))
        if (rules := replacement_of(line[start:], pods)) is not None:
            for rule in rules:
                yield line[:start] + json.dumps(rule, separators=(",", ":")).encode() + b"\n"
        else:
            yield line


def _entries(lines: Iterable[bytes]) -> Iterator[tuple[list[int] | None, list[bytes]]]:
    """Yield the lines of each indexed job with the positions of its filters, and each other line alone."""
    positions: list[int] | None = None
    job: list[bytes] = []
    indent = b""
    for line in lines:
        if positions is not None:
            if not indent or line.startswith(indent):
                job.append(line)
                if not indent and not line.startswith(b"#"):
                    indent = b" " * (line.find(b"-") + 2)
                continue
            yield positions, job
            positions = None
        if match := _INDEX_LINE.fullmatch(line):
            positions, job, indent = [int(each) for each in match[1].split()], [], b""
        elif line != PAGE_BREAK:
            yield None, [line]
    if positions is not None:
        yield positions, job


def _filters(job: list[bytes], positions: list[int]) -> list[PodFilter]:
    """A rule that this sidecar does not understand is skipped, which loads the job on more nodes."""
    first = next((at + 1 for at, line in enumerate(job) if line.lstrip() == b"relabel_configs:\n"), len(job))
    rules = (_filter(job[first + position]) for position in positions if first + position < len(job))
    return [rule for rule in rules if rule]


def _filter(line: bytes) -> PodFilter | None:
    try:
        rule = json.loads(line.lstrip(b" -").decode())
        action, sources, values = rule["action"], tuple(rule["source_labels"]), literals(rule["regex"])
        if action in ("keep", "drop") and len(rule) == 3 and values and all(map(is_known_label, sources)):
            return PodFilter(action == "keep", sources, frozenset(values))
    except (ValueError, LookupError, TypeError):
        pass
    return None


def _record(summary: JobSummary, filters: list[PodFilter]) -> None:
    summary.jobs += 1
    namespaces = next((each.values for each in filters if each.keeps and each.sources == (NAMESPACE,)), None)
    if namespaces is None:
        summary.namespaces = None
    elif summary.namespaces is not None:
        summary.namespaces |= namespaces
