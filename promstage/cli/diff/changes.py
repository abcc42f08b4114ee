"""What differs between two configs: in their settings, and in the targets that they make of real pods and nodes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from monitoring.node.discovery import Candidate
from monitoring.scrape.targets import ScrapeJob, Target
from promstage.cli.diff.settings import flattened, job_settings, narrowed, shown
from promstage.cli.installation.candidate_index import CandidateIndex
from promstage.cli.installation.parsed_config import ParsedConfig

_ROLES = ("pod", "node")


class Difference(NamedTuple):
    """A value of None means that the field is absent or has its default."""

    field: str
    before: Any
    after: Any


@dataclass(frozen=True)
class JobChange:
    """`changed` has each target as it would be, with how its URL and labels differ.

    `kept` has a changed job as it would be, with all its targets.
    """

    job: str
    change: Literal["added", "removed", "changed"]
    settings: list[Difference] = field(default_factory=list)
    gained: list[Target] = field(default_factory=list)
    lost: list[Target] = field(default_factory=list)
    changed: list[tuple[Target, list[Difference]]] = field(default_factory=list)
    is_on_pods_or_nodes: bool = True
    kept: tuple[ScrapeJob, list[Target]] | None = None


def compare_settings(before: ParsedConfig, after: ParsedConfig) -> list[Difference]:
    return differences(_settings(before), _settings(after))


def compare_jobs(
    before: ParsedConfig, after: ParsedConfig, candidates: CandidateIndex, before_as_ours: ParsedConfig
) -> Iterator[JobChange]:
    """`before_as_ours` is `before` as promstage would write it.

    Another operator's target rules differ from ours in every job. So a rule is shown only when it differs between
    `before_as_ours` and `after`. Otherwise only the rules' effects on the targets are compared.
    """
    for name in sorted(before.sources.keys() | after.sources.keys()):
        if before.sources.get(name) != after.sources.get(name):
            yield from filter(None, [_job_change(name, before, after, before_as_ours, candidates)])


def _settings(config: ParsedConfig) -> dict[str, Any]:
    return {path: value for settings in config.settings.values() for path, value in flattened(settings).items()}


def _job_change(
    name: str, before: ParsedConfig, after: ParsedConfig, before_as_ours: ParsedConfig, candidates: CandidateIndex
) -> JobChange | None:
    if name not in before.sources:
        job = after.job(name)
        return JobChange(name, "added", gained=_targets(job, candidates), is_on_pods_or_nodes=job.role in _ROLES)
    if name not in after.sources:
        job = before.job(name)
        return JobChange(name, "removed", lost=_targets(job, candidates), is_on_pods_or_nodes=job.role in _ROLES)
    old, new = before.job(name), after.job(name)
    settings, targets = differences(job_settings(old.fields), job_settings(new.fields)), _targets(new, candidates)
    change = JobChange(name, "changed", settings, kept=(new, targets))
    if before_as_ours.sources.get(name, after.sources[name]) != after.sources[name]:
        change.settings.extend(_rule_differences(before_as_ours.job(name), new))
    _sort_targets(change, _targets(old, candidates), targets)
    return change if change.settings or change.gained or change.lost or change.changed else None


def _targets(job: ScrapeJob, candidates: CandidateIndex) -> list[Target]:
    return [target for candidate in candidates.selected(job, job.role) for target in job.targets(candidate)]


def _sort_targets(change: JobChange, before: Iterable[Target], after: Iterable[Target]) -> None:
    """A pod that loses one target and gains one has had that target changed."""
    sides: dict[Candidate, tuple[list[Target], list[Target]]] = defaultdict(lambda: ([], []))
    for side, targets in enumerate((before, after)):
        for target in targets:
            sides[target.candidate][side].append(target)
    for old, new in sides.values():
        lost, gained = [each for each in old if each not in new], [each for each in new if each not in old]
        for was, now in zip(lost, gained, strict=False):
            url = [Difference("url", was.url, now.url)] if was.url != now.url else []
            change.changed.append((now, url + differences(_labels(was), _labels(now))))
        change.lost.extend(lost[len(gained) :])
        change.gained.extend(gained[len(lost) :])


def _labels(target: Target) -> dict[str, str]:
    return {f"labels.{name}": value for name, value in target.labels.items()}


def _rule_differences(old: ScrapeJob, new: ScrapeJob) -> list[Difference]:
    removed = [
        Difference("relabel_configs", rule.without_defaults(), None) for rule in old.rules if rule not in new.rules
    ]
    added = [
        Difference("relabel_configs", None, rule.without_defaults()) for rule in new.rules if rule not in old.rules
    ]
    if old.rules != new.rules and not removed and not added:
        return [Difference("relabel_configs", *([rule.without_defaults() for rule in job.rules] for job in (old, new)))]
    return removed + added


def differences(before: dict[str, Any], after: dict[str, Any]) -> list[Difference]:
    paths = (path for path in sorted(before.keys() | after.keys()) if before.get(path) != after.get(path))
    return [Difference(path, *narrowed(shown(path, before.get(path)), shown(path, after.get(path)))) for path in paths]
