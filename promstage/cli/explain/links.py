"""The chain from a monitor to the store, and what was found at each link."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from monitoring.node.discovery import Candidate
from monitoring.outputs.alertmanager.entries import KIND as ROUTES_KIND
from monitoring.scrape.targets import ScrapeJob, Target
from promstage.cli.terminal.printing import first_few

LinkResult = Literal["ok", "warning", "broken", "unknown"]
Conclusion = Literal[
    "scraped",
    "not exported",
    "not stored",
    "not scraped",
    "evaluated",
    "not evaluated",
    "cannot work",
    "routed",
    "not routed",
    "unknown",
]
Pair = tuple[ScrapeJob, Candidate]
"""A job, and a pod or node that it selects."""


@dataclass(frozen=True)
class Link:
    """docs/tenants.md lists the names, in their order."""

    name: str
    result: LinkResult
    message: str
    details: Sequence[str] = ()
    fix: str = ""


class Finding(NamedTuple):
    """One of several faults that a link may report together."""

    message: str
    detail: str
    fix: str


@dataclass(frozen=True)
class TargetHealth:
    state: str = "unknown"
    error: str = ""


@dataclass
class Chain:
    """It ends at the first broken link. `monitor` is empty when no monitor selects the pod that was asked about.

    `is_unconfirmed` is true when the only broken link is that no operator runs. Collectors may then still scrape.
    `is_scrape` is false for an object that holds rules or routes.
    """

    monitor: str
    links: list[Link] = field(default_factory=list)
    targets: list[tuple[Target, TargetHealth]] = field(default_factory=list)
    is_unconfirmed: bool = False
    is_scrape: bool = True
    has_other_target_up: bool = False
    """Whether a target is up that is no pod or node, and so is not among `targets`."""
    is_stored: bool = False
    """Whether the store has the series `up` of a target."""

    @property
    def broken(self) -> Link | None:
        return next((link for link in self.links if link.result == "broken"), None)

    @property
    def conclusion(self) -> Conclusion:
        if self.is_unconfirmed:
            return "unknown"
        if self.monitor.startswith(f"{ROUTES_KIND}/"):
            is_routed = any(link.name == "notifier" and link.result == "ok" for link in self.links)
            return "not routed" if self.broken else "routed" if is_routed else "unknown"
        if self.broken and self.broken.name == "series":
            return "cannot work"
        if not self.is_scrape:
            is_evaluated = any(link.name == "evaluation" and link.result == "ok" for link in self.links)
            return "not evaluated" if self.broken else "evaluated" if is_evaluated else "unknown"
        if self.broken and self.broken.name == "store" and not self.is_stored:
            return "not stored"
        if self.broken:
            return "not exported" if self.broken.name == "export" else "not scraped"
        return "scraped" if self.has_target_up else "unknown"

    @property
    def has_target_up(self) -> bool:
        return self.has_other_target_up or any(health.state == "up" for _, health in self.targets)

    def add(self, link: Link | None) -> bool:
        """Returns whether the chain goes on."""
        if link:
            self.links.append(link)
        return not self.broken


def best_conclusion(chains: Iterable[Chain]) -> Conclusion:
    """One monitor that scrapes a pod is enough."""
    found = {chain.conclusion for chain in chains}
    order: tuple[Conclusion, ...] = (
        "scraped",
        "evaluated",
        "not exported",
        "not stored",
        "routed",
        "unknown",
        "not evaluated",
        "cannot work",
        "not routed",
    )
    return next((each for each in order if each in found), "not scraped")


def warning_of(name: str, findings: Iterable[Finding]) -> Link | None:
    found = list(findings)
    if not found:
        return None
    messages, fixes = (dict.fromkeys(getattr(each, part) for each in found) for part in ("message", "fix"))
    details = first_few(each.detail for each in found)
    return Link(name, "warning", "; ".join(first_few(messages)), details, "; ".join(first_few(fixes)))
