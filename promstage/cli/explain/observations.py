"""The facts on which an explanation is based. A value of None means that it could not be read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from monitoring.common.containers import grouped
from monitoring.common.models import Json
from monitoring.common.problems import Problem
from monitoring.common.service import Service
from monitoring.node.discovery import Candidate
from monitoring.scrape.targets import Target
from promstage.cli.explain.links import Link, TargetHealth
from promstage.cli.explain.unknowns import Unknowns
from promstage.cli.installation.candidate_index import CandidateIndex
from promstage.cli.installation.installation import Installation
from promstage.cli.installation.monitors import MonitorState
from promstage.cli.installation.parsed_config import ParsedConfig

TargetKey = tuple[str, str, str]


@dataclass(frozen=True)
class CollectorState:
    """One collector. `down` says why it is not ready, and `behind` why its config is not the published one.

    `loaded` is the config that it runs, which is read only when it lacks a target. `pods_error` says why its
    sidecar does not see new pods, and `unfiltered` why it loads every job.
    """

    name: str
    node: str = ""
    down: str = ""
    behind: str = ""
    pods_error: str = ""
    unfiltered: str = ""
    refused_config: bool = False
    has_config: bool = False
    loaded: ParsedConfig | None = None
    targets: Mapping[TargetKey, TargetHealth] | None = None


@dataclass(frozen=True)
class CollectorStates:
    """The collectors of the DaemonSet in `namespace`. With no namespace, any of them may scrape any node."""

    all: list[CollectorState]
    namespace: str = ""

    def serving(self, node: str) -> list[CollectorState]:
        return self._ready_by_node.get(node if self.namespace else "", [])

    @cached_property
    def _ready_by_node(self) -> dict[str, list[CollectorState]]:
        return grouped((each for each in self.all if not each.down), lambda each: each.node)


@dataclass(frozen=True)
class SampleCounts:
    """One scrape of a target. `renamed` has the target's own labels that got the prefix `exported_`."""

    scraped: int = 0
    kept: int = 0
    renamed: frozenset[str] = frozenset()
    is_not_found: bool = False


@dataclass(frozen=True)
class Observations:
    """`installation` is None for files. `is_partial` says that a pod or monitor which was not seen may match.

    `monitors` are all that may scrape the same pods. `samples` has a few of the targets. `evaluator` is the
    rule evaluator's workload. `failed_evaluation` and `failed_scrapes` come from the Events of the object that is
    explained, unless it has recovered since, as do `failed_collection` and `failed_deliveries`. `alertmanager` is
    that workload. `admin_config` is the administrator's config of Alertmanager, and is empty when there is none.

    `rule` names the one rule to follow, if any. `rule_warnings` come from comparing rules with the other objects.
    `store_links` are the links of the rule object that the gateway has answered.
    """

    installation: Installation | None
    candidates: CandidateIndex | None
    monitors: Sequence[MonitorState] = ()
    services: Sequence[Service] | None = None
    unknowns: Unknowns = field(default_factory=Unknowns)
    collectors: CollectorStates | None = None
    cluster_collectors: CollectorStates | None = None
    samples: Mapping[TargetKey, SampleCounts] = field(default_factory=dict)
    is_partial: bool = False
    evaluator: Json | None = None
    failed_evaluation: str = ""
    failed_scrapes: Json | None = None
    failed_collection: Json | None = None
    alertmanager: Json | None = None
    failed_deliveries: Mapping[str, str] = field(default_factory=dict)
    admin_config: bytes | None = None
    rule: str = ""
    rule_warnings: Mapping[str, Sequence[Problem]] = field(default_factory=dict)
    store_links: Sequence[Link] = ()

    @property
    def limits(self) -> Json | None:
        settings = self.installation.operator.settings if self.installation else None
        return None if settings is None else dict(settings.get("collection", {}).get("limits", {}))

    def services_of(self, pod: Candidate) -> list[Service]:
        nearby = self._services_by_namespace.get(pod.namespace, [])
        return [each for each in nearby if each.selector and each.selector.items() <= pod.labels.items()]

    @cached_property
    def all_targets(self) -> dict[Candidate, list[Target]]:
        """The targets that all of `monitors` make of each pod or node."""
        targets: dict[Candidate, list[Target]] = {}
        jobs = (job for monitor in self.monitors if not monitor.rejection for job in monitor.jobs)
        for job in jobs:
            for candidate in self.candidates.selected(job, job.role) if self.candidates else ():
                targets.setdefault(candidate, []).extend(job.targets(candidate))
        return targets

    @cached_property
    def _services_by_namespace(self) -> dict[str, list[Service]]:
        return grouped(self.services or (), lambda each: each.namespace)
