"""The answer of `explain`, as text and as JSON."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from monitoring.common.models import Json
from monitoring.manifests.bundle import Remark
from monitoring.scrape.targets import Target
from promstage.cli.explain.links import Chain, Conclusion, Link, TargetHealth, best_conclusion
from promstage.cli.terminal.printing import label_pairs, target_json, unseen_lines

_SHOWN_TARGETS = 5
_MARKS = {"ok": "ok", "warning": "warning", "broken": "BROKEN", "unknown": "unknown"}
_RENDERED_HERE = "The rules were rendered here from the monitors, as the published config could not be read."


@dataclass(frozen=True)
class Explanation:
    """With no subject it is about every monitor of some files. `warnings` are about the files."""

    subject: str
    chains: list[Chain]
    rules: Literal["published", "local", "files"]
    unseen: list[str]
    warnings: list[Remark] = field(default_factory=list)

    @property
    def has_failed(self) -> bool:
        """Every monitor of some files must work. For a pod, one monitor that works is enough."""
        return (all if self.subject else any)(chain.broken for chain in self.chains)

    @property
    def conclusion(self) -> Conclusion:
        return "not scraped" if self.has_failed and not self.subject else best_conclusion(self.chains)

    def json(self) -> Json:
        chains = [_chain_json(chain) for chain in self.chains]
        head = {"subject": self.subject or None, "verdict": self.conclusion, "rules": self.rules}
        return head | {"monitors": chains, "unseen": self.unseen, "warnings": list(map(str, self.warnings))}

    def lines(self) -> Iterator[str]:
        if self.subject:
            yield f"{self.subject}: {self._sentence(self.conclusion, self.chains)}"
        for index, chain in enumerate(self.chains):
            yield from [""] if self.subject or index else []
            if chain.monitor not in ("", self.subject):
                yield f"{chain.monitor}: {self._sentence(chain.conclusion, [chain])}"
            for link in chain.links:
                yield from _link_lines(link)
            yield from _target_lines(chain.targets)
        yield from unseen_lines(self.unseen)
        if self.rules == "local":
            yield _RENDERED_HERE

    def _sentence(self, conclusion: Conclusion, chains: list[Chain]) -> str:
        if all(chain.is_unconfirmed for chain in chains):
            return "unknown, as no operator runs"
        if conclusion == "not exported":
            return "scraped, but not exported"
        if conclusion == "not stored":
            return "not in the store"
        if self.rules != "files":
            return "no broken link among those that could be seen" if conclusion == "unknown" else conclusion
        if not any(chain.is_scrape for chain in chains):
            return "would be accepted" if conclusion == "unknown" else conclusion.replace("not ", "would not be ")
        if conclusion != "unknown":
            return "would not be scraped"
        return "would be scraped" if any(chain.targets for chain in chains) else "the files do not show its targets"


def _link_lines(link: Link) -> Iterator[str]:
    yield f"  {_MARKS[link.result]:8} {link.name:10} {link.message}"
    yield from (f"{'':22}{detail}" for detail in link.details)
    if link.fix:
        yield f"{'':11}{'fix':10} {link.fix}"


def _target_lines(targets: list[tuple[Target, TargetHealth]]) -> Iterator[str]:
    for target, health in sorted(targets, key=lambda each: each[1].state != "down")[:_SHOWN_TARGETS]:
        state = "" if health.state == "unknown" else f" is {health.state}"
        yield from ("", f"  {target.url} ({target.candidate}){state}")
        yield f"    {label_pairs(target.labels)}"
    if (more := len(targets) - _SHOWN_TARGETS) > 0:
        yield from ("", f"  and {more} more; -o json has them all")


def _chain_json(chain: Chain) -> Json:
    return {
        "monitor": chain.monitor or None,
        "verdict": chain.conclusion,
        "brokenLink": chain.broken.name if chain.broken else None,
        "links": [vars(link) for link in chain.links],
        "targets": [target_json(each) | {"health": h.state, "lastError": h.error} for each, h in chain.targets],
    }
