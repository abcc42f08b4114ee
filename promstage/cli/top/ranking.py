"""The answer of `top`, as text and as JSON."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from monitoring.common.models import Json
from monitoring.common.regexes import literal
from monitoring.common.text import inline
from promstage.cli.terminal.printing import first_few, table, unseen_lines
from promstage.cli.top.budgets import BudgetUse
from promstage.cli.top.costs import Cost, LabelCost, MetricCost
from status.wording import counted

_HEADINGS = ("TARGETS", "SERIES", "SAMPLES/S")


@dataclass(frozen=True)
class Ranking:
    """`metrics` and `labels` are set only for one monitor. `rules_field` is that monitor's field for metric rules."""

    total: Cost
    namespaces: dict[str, Cost]
    monitors: dict[str, Cost]
    metrics: list[MetricCost]
    labels: list[LabelCost]
    rules_field: str
    rows: int
    unseen: list[str]
    budgets: Sequence[BudgetUse] = ()

    @property
    def rule(self) -> Json | None:
        """A rule that drops the costliest metric. Dropping a label would make series collide, and fail the scrape."""
        if not self.metrics or not self.rules_field:
            return None
        return {"action": "drop", "sourceLabels": ["__name__"], "regex": literal(self.metrics[0].name)}

    def json(self) -> Json:
        metrics = [
            {"name": each.name, "series": each.series, "samplesPerSecond": each.samples_per_second}
            for each in self.metrics
        ]
        return {
            "total": _cost_json(self.total),
            "namespaces": [{"namespace": name, **_cost_json(cost)} for name, cost in self.namespaces.items()],
            "monitors": [{"monitor": name, **_cost_json(cost)} for name, cost in self.monitors.items()],
            "budgets": list(map(vars, self.budgets)),
            "metrics": metrics,
            "labels": list(map(vars, self.labels)),
            "metricRelabeling": [self.rule] if self.rule else [],
            "unseen": self.unseen,
        }

    def lines(self) -> Iterator[str]:
        namespaces = [(name or "(none)", *_cells(cost)) for name, cost in self.namespaces.items()]
        yield from self._table(("NAMESPACE", *_HEADINGS), namespaces)
        yield from self._table(("MONITOR", *_HEADINGS), [(key, *_cells(cost)) for key, cost in self.monitors.items()])
        yield from self._table(("NAMESPACE", "FULLEST ON", "SERIES", "BUDGET", "USED"), list(map(_row, self.budgets)))
        metrics = [(each.name, str(each.series), f"{each.samples_per_second:.2f}") for each in self.metrics]
        yield from self._table(("METRIC", "SERIES", "SAMPLES/S"), metrics)
        labels = [(each.name, str(each.values), str(each.series), each.metric) for each in self.labels]
        yield from self._table(("LABEL", "VALUES", "SERIES", "MOSTLY ON"), labels)
        yield from self._rule_lines()
        _, series, samples = _cells(self.total)
        yield f"Total: {counted(self.total.targets, 'target')}, {series} series, {samples} samples/s."
        if self.total.measured_targets < self.total.targets:
            yield f"~ is an estimate, and ? is not counted: {self.total.measured_targets} of the targets were measured."
        yield from unseen_lines(first_few(self.unseen))

    def _table(self, headings: tuple[str, ...], rows: Sequence[Sequence[str]]) -> Iterator[str]:
        if rows:
            yield from table([headings, *rows[: self.rows]])
            yield from [f"and {len(rows) - self.rows} more"] if len(rows) > self.rows else []
            yield ""

    def _rule_lines(self) -> Iterator[str]:
        if rule := self.rule:
            first = self.metrics[0]
            yield f"If nothing reads {first.name}, this rule in the endpoint saves {first.series} series:"
            yield from ("", f"{self.rules_field}:", "- action: drop", "  sourceLabels: [__name__]")
            yield from (f"  regex: {inline(rule['regex'])}", "")


def _row(use: BudgetUse) -> tuple[str, ...]:
    used = f"{use.share:.0%}{', paused' * use.paused}"
    return use.namespace, use.collector + (use.node and f" ({use.node})"), str(use.series), str(use.budget), used


def _cells(cost: Cost) -> tuple[str, ...]:
    if cost.is_unknown:
        return str(cost.targets), "?", "?"
    mark = "~" if cost.measured_targets < cost.targets else ""
    return str(cost.targets), f"{mark}{cost.series}", f"{mark}{cost.samples_per_second:.2f}"


def _cost_json(cost: Cost) -> Json:
    series, samples = (None, None) if cost.is_unknown else (cost.series, cost.samples_per_second)
    counts = {"targets": cost.targets, "measuredTargets": cost.measured_targets}
    return counts | {"series": series, "samplesPerSecond": samples}
