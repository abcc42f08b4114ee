"""Checks an object's groups and rules, and turns them into those of a rule file."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from monitoring.common.durations import milliseconds
from monitoring.common.models import Json
from monitoring.common.problems import Invalid, Path, format_bytes, quote
from monitoring.common.text import inline, non_empty
from monitoring.common.values import check_keys, check_label_name, check_not_negative
from monitoring.kinds.rules import models
from monitoring.kinds.rules.templates.cost import Budget
from monitoring.kinds.rules.templates.scoping import scoped_template
from monitoring.outputs.rules.context import RuleContext
from monitoring.promql.cost import TooCostly
from monitoring.promql.scoping import Scoper
from monitoring.promql.syntax import SourceError

_SHORTEST_INTERVAL = "1s"


@dataclass(frozen=True)
class GroupRenderer:
    scoper: Scoper
    context: RuleContext

    def groups(self, groups: Sequence[models.PrometheusGroup]) -> Iterator[Json]:
        self._check_repeated_labels(groups)
        first_index: dict[str, int] = {}
        for index, group in enumerate(groups):
            at: Path = ("spec", "groups", index)
            if not group.name:
                raise Invalid((*at, "name"), "is empty; give the group a name")
            if first_index.setdefault(group.name, index) != index:
                raise Invalid((*at, "name"), f"groups[{first_index[group.name]}] has this name; choose another")
            settings = self._settings(group, at)
            labels = self._checked_names(group.labels, (*at, "labels"))
            rules = [self._named(rule, labels, (*at, "rules", position)) for position, rule in enumerate(group.rules)]
            yield {"name": group.name, **settings, "rules": rules}

    def _check_repeated_labels(self, groups: Sequence[models.PrometheusGroup]) -> None:
        """A group's labels are checked and written for each of its rules, so a small object could take minutes."""
        limit = self.context.options.max_monitor_bytes
        if sum(len(inline(group.labels)) * len(group.rules) for group in groups) > limit:
            cause = f"their labels, repeated for each rule, take more than {format_bytes(limit)}; use fewer"
            raise Invalid(("spec", "groups"), cause, "LimitExceeded")

    def _settings(self, group: models.PrometheusGroup, at: Path) -> Json:
        interval = _duration(group.interval, (*at, "interval"))
        if interval and milliseconds(interval, at) < milliseconds(_SHORTEST_INTERVAL, at):
            self.scoper.notes.warn((*at, "interval"), f"is raised to {_SHORTEST_INTERVAL}, the shortest allowed")
            interval = _SHORTEST_INTERVAL
        query_offset = self._query_offset(group.query_offset, (*at, "query_offset"))
        if group.partial_response_strategy:
            self.scoper.notes.warn((*at, "partial_response_strategy"), "has no effect, as it is for Thanos Ruler")
        limit = check_not_negative(group.limit, (*at, "limit"))
        return non_empty(interval=interval, query_offset=query_offset, limit=limit)

    def _query_offset(self, text: str, at: Path) -> str:
        """An offset of zero is kept, since it overrides the evaluator's default."""
        if _duration(text, at) and self.context.is_google:
            self.scoper.notes.warn(at, "has no effect with Google's evaluator; put an offset in the expressions")
        return "" if self.context.is_google else text

    def _named(self, rule: models.PrometheusRule, group_labels: dict[str, str], at: Path) -> Json:
        """Puts the rule's name in its rejection, since an index is hard to count out in a long file."""
        try:
            return self._rule(rule, group_labels, at)
        except Invalid as invalid:
            name, problem = rule.alert or rule.record, invalid.problem
            cause = f"in {quote(name)}, {problem.cause}" if name else problem.cause
            raise Invalid(problem.path, cause, problem.reason) from None

    def _rule(self, rule: models.PrometheusRule, group_labels: dict[str, str], at: Path) -> Json:
        if bool(rule.record) == bool(rule.alert):
            raise Invalid(at, models.ONE_OF_TWO)
        if rule.record and not models.METRIC_NAME.fullmatch(rule.record):
            raise Invalid((*at, "record"), f"this {models.NOT_A_METRIC_NAME}")
        with _located(rule.expr, (*at, "expr")):
            expr = self.scoper.scoped(rule.expr, (*at, "expr"))
        budget = Budget(self.context.options, self.scoper.notes, rule.alert)
        of_alert = self._alert_fields(rule, budget, at)
        if rule.record and of_alert:
            raise Invalid((*at, min(of_alert)), models.ALERTS_ONLY)
        labels = self._labels(rule, group_labels, budget, (*at, "labels"))
        return non_empty(record=rule.record, alert=rule.alert, expr=expr, labels=labels, **of_alert)

    def _alert_fields(self, rule: models.PrometheusRule, budget: Budget, at: Path) -> Json:
        annotations = self._checked_names(rule.annotations, (*at, "annotations"))
        return non_empty(
            **{"for": _duration(rule.hold_for, (*at, "for"))},
            keep_firing_for=_duration(rule.keep_firing_for, (*at, "keep_firing_for")),
            annotations=self._values(annotations, budget, (*at, "annotations"), are_templates=bool(rule.alert)),
        )

    def _labels(
        self, rule: models.PrometheusRule, group_labels: dict[str, str], budget: Budget, at: Path
    ) -> dict[str, str]:
        scope, labels = self.scoper.scope, group_labels | self._checked_names(rule.labels, at)
        for name in sorted(labels.keys() & scope.labels.keys()):
            held = f"this object's results always have {name}={quote(scope.labels[name])}"
            if scope.rejects_conflicts:
                raise Invalid((*at, name), f"{held}; remove this label, or {scope.way_out}")
            if labels[name] not in (scope.labels[name], f"{{{{ $labels.{name} }}}}"):
                self.scoper.notes.warn((*at, name), f"is replaced, as {held}; remove it, or {scope.way_out}")
        labels = self._values(self.context.extra_labels | labels, budget, at, are_templates=bool(rule.alert))
        return dict(sorted((labels | scope.labels).items()))

    def _values(self, texts: dict[str, str], budget: Budget, at: Path, *, are_templates: bool) -> dict[str, str]:
        scoped = {}
        for name, text in sorted(texts.items()):
            with _located(text, (*at, name)):
                budget.add_text(name, text)
                scoped[name] = scoped_template(text, self.scoper, budget, (*at, name)) if are_templates else text
        return scoped

    @staticmethod
    def _checked_names(labels: dict[str, str], at: Path) -> dict[str, str]:
        check_keys(labels, at)
        for name in labels:
            if check_label_name(name, (*at, name)) == "__name__":
                raise Invalid((*at, name), "this is the name that record or alert sets; remove it")
        return labels


def _duration(text: str, at: Path) -> str:
    """Empty for a duration that is left out or zero, which mean the same."""
    return text if text and milliseconds(text, at) else ""


@contextmanager
def _located(source: str, at: Path) -> Iterator[None]:
    try:
        yield
    except TooCostly as error:
        raise Invalid(at, error.located_in(source), "LimitExceeded") from None
    except SourceError as error:
        raise Invalid(at, error.located_in(source)) from None
