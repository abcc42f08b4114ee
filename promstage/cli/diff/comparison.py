"""The answer of `diff`, as text and as JSON."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from kube.resources import Json
from monitoring.common.text import inline, non_empty
from monitoring.manifests.bundle import Remark
from promstage.cli.diff.changes import Difference, JobChange
from promstage.cli.diff.limits import Cut
from promstage.cli.diff.rules import RuleChange
from promstage.cli.installation.parsed_config import monitor_of
from promstage.cli.terminal.printing import first_few, target_json, unseen_lines
from status.wording import counted

_SIGNS = {"added": "+", "removed": "-", "changed": "~"}


@dataclass(frozen=True)
class Comparison:
    """`rejections` has the cause for each monitor's key, and for each rule file's name."""

    settings: list[Difference]
    jobs: list[JobChange]
    rules: list[RuleChange]
    rejections: dict[str, str]
    remarks: list[Remark]
    unseen: list[str]
    cuts: Sequence[Cut] = ()

    @property
    def has_changes(self) -> bool:
        return bool(self.settings or self.jobs or self.rules)

    def json(self) -> Json:
        jobs = [_job_json(job) | {"rejection": self.rejections.get(monitor_of(job.job))} for job in self.jobs]
        rules = [_rule_json(rule) | {"rejection": self.rejections.get(rule.file)} for rule in self.rules]
        answer = {"changed": self.has_changes, "settings": _json(self.settings), "jobs": jobs}
        return answer | non_empty(rules=rules, cuts=[each._asdict() for each in self.cuts]) | {"unseen": self.unseen}

    def lines(self) -> Iterator[str]:
        if self.settings:
            yield from _block("~ settings", None, map(_spelled, self.settings))
        for job in self.jobs:
            yield from _block(
                f"{_SIGNS[job.change]} {job.job}", self.rejections.get(monitor_of(job.job)), _job_lines(job)
            )
        for rule in self.rules:
            title = f"{_SIGNS[rule.change]} rule {rule.rule} of group {rule.group} in {rule.file}"
            shown = rule.differences if rule.change != "removed" else []
            yield from _block(title, self.rejections.get(rule.file), map(_spelled, shown))
        if self.cuts:
            cuts = (f"{each.job}{each.target and f', {each.target},'} {each.message}" for each in self.cuts)
            yield from _block("! These scrapes would fail on a limit:", None, cuts)
        yield self._summary()
        yield from unseen_lines(self.unseen)

    def _summary(self) -> str:
        if not self.has_changes:
            return "No change."
        jobs = ", ".join(f"{sum(job.change == change for job in self.jobs)} {change}" for change in _SIGNS)
        targets = (f"{sum(len(getattr(job, how)) for job in self.jobs)} {how}" for how in ("gained", "lost", "changed"))
        rules = ", ".join(f"{sum(rule.change == change for rule in self.rules)} {change}" for change in _SIGNS)
        sentences = [f"Jobs: {jobs}.", f"Targets: {', '.join(targets)}."]
        sentences += [f"Rules: {rules}."] if self.rules else []
        sentences += [f"Also {counted(len(self.settings), 'setting')}."] if self.settings else []
        sentences += [f"Limits would cut {counted(len(self.cuts), 'scrape')}."] if self.cuts else []
        return " ".join(sentences)


def _block(title: str, rejection: str | None, lines: Iterator[str]) -> Iterator[str]:
    yield title
    if rejection:
        yield f"    rejected: {rejection}"
    yield from (f"    {line}" for line in lines)
    yield ""


def _job_lines(job: JobChange) -> Iterator[str]:
    yield from map(_spelled, job.settings)
    yield from first_few(f"+ {each.candidate} {each.url}" for each in job.gained)
    yield from first_few(f"- {each.candidate} {each.url}" for each in job.lost)
    yield from first_few(f"~ {each.candidate} {'; '.join(map(_spelled, how))}" for each, how in job.changed)
    if job.change != "changed" and not job.gained and not job.lost:
        yield "no target" if job.is_on_pods_or_nodes else "its targets are not compared, as they are no pods or nodes"


def _spelled(difference: Difference) -> str:
    before, after = ("(unset)" if each is None else inline(each) for each in difference[1:])
    return f"{difference.field}: {before} -> {after}"


def _json(differences: list[Difference]) -> list[Json]:
    return [each._asdict() for each in differences]


def _job_json(job: JobChange) -> Json:
    return {
        "job": job.job,
        "change": job.change,
        "settings": _json(job.settings),
        "gained": list(map(target_json, job.gained)),
        "lost": list(map(target_json, job.lost)),
        "changed": [target_json(each) | {"differences": _json(how)} for each, how in job.changed],
    }


def _rule_json(rule: RuleChange) -> Json:
    return vars(rule) | {"differences": _json(rule.differences)}
