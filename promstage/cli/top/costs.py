"""Adds up measured targets into the cost of monitors, metrics and labels. It does no I/O."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from monitoring.common.containers import grouped
from monitoring.common.durations import milliseconds
from monitoring.common.problems import Invalid
from monitoring.node.meta_labels import Labels
from monitoring.scrape.targets import ScrapeJob, Target

_DEFAULT_INTERVAL_MS = 60_000


@dataclass
class TargetGroup:
    """The targets of one job in one namespace.

    `counts` has the number of series of each target that was measured. `series` has the labels of all series of a few
    of those targets, without the target's own labels.
    """

    monitor: str
    job: ScrapeJob
    namespace: str
    targets: list[Target] = field(default_factory=list)
    counts: list[int] = field(default_factory=list)
    series: list[list[Labels]] = field(default_factory=list)

    @property
    def size(self) -> int:
        """A collector may have targets that are no pods or nodes."""
        return max(len(self.targets), len(self.counts))

    @property
    def total_series(self) -> float:
        """Targets that were not measured count as the mean of the others."""
        return sum(self.counts) * self.size / len(self.counts) if self.counts else 0

    @property
    def scrapes_per_second(self) -> float:
        try:
            return 1000 / (milliseconds(str(self.job.fields.get("scrape_interval") or "0")) or _DEFAULT_INTERVAL_MS)
        except Invalid:
            return 1000 / _DEFAULT_INTERVAL_MS


@dataclass(frozen=True)
class Cost:
    targets: int
    measured_targets: int
    series: int
    samples_per_second: float

    @classmethod
    def of(cls, groups: list[TargetGroup]) -> "Cost":
        return cls(
            sum(each.size for each in groups),
            sum(len(each.counts) for each in groups),
            round(sum(each.total_series for each in groups)),
            round(sum(each.total_series * each.scrapes_per_second for each in groups), 2),
        )

    @property
    def is_unknown(self) -> bool:
        return bool(self.targets and not self.measured_targets)


@dataclass(frozen=True)
class MetricCost:
    name: str
    series: int
    samples_per_second: float


@dataclass(frozen=True)
class LabelCost:
    """`values` is the largest number of distinct values on one target. `metric` has most series with the label."""

    name: str
    values: int
    series: int
    metric: str


def costs_by(groups: Iterable[TargetGroup], attribute: str) -> dict[str, Cost]:
    """Group by `namespace` or by `monitor`, and sort by samples per second, highest first."""
    parts = grouped(groups, lambda each: getattr(each, attribute))
    costs = {name: Cost.of(each) for name, each in sorted(parts.items())}
    return dict(sorted(costs.items(), key=lambda each: -each[1].samples_per_second))


def metric_costs(groups: Iterable[TargetGroup]) -> list[MetricCost]:
    series, samples = defaultdict[str, float](float), defaultdict[str, float](float)
    for group in groups:
        for name, count in Counter(labels.get("__name__", "") for page in group.series for labels in page).items():
            scaled = count * group.size / len(group.series)
            series[name] += scaled
            samples[name] += scaled * group.scrapes_per_second
    costs = (MetricCost(name, round(series[name]), round(samples[name], 2)) for name in sorted(series))
    return sorted(costs, key=lambda each: -samples[each.name])


def label_costs(groups: Iterable[TargetGroup]) -> list[LabelCost]:
    most_values = Counter[str]()
    by_metric: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for group in groups:
        for page in group.series:
            values = defaultdict(set)
            for labels in page:
                for name in labels.keys() - {"__name__"}:
                    values[name].add(labels[name])
                    by_metric[name][labels.get("__name__", "")] += group.size / len(group.series)
            most_values |= {name: len(each) for name, each in values.items()}
    costs = (
        LabelCost(name, most_values[name], round(sum(series.values())), max(series, key=series.__getitem__))
        for name, series in sorted(by_metric.items())
    )
    return sorted(costs, key=lambda each: (-each.values, -each.series))
