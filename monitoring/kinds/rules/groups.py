"""Checks an object's groups and rules, and turns them into those of a rule file."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from monitoring.common.durations import milliseconds
from monitoring.common.identity import exported
from monitoring.common.models import Json
from monitoring.common.problems import Invalid, Path, format_bytes, quote
from monitoring.common.text import inline, non_empty
from monitoring.common.values import check_keys, check_label_name, check_not_negative
from monitoring.kinds.rules import models
from monitoring.kinds.rules.checks.parsed_rule import ParsedRule
from monitoring.kinds.rules.checks.registry import warnings_of_rule
from monitoring.kinds.rules.templates.cost import Budget
from monitoring.kinds.rules.templates.scoping import Unscopable, scoped_template
from monitoring.outputs.rules.context import DEFAULT_INTERVAL, RuleContext
from monitoring.promql.cost import TooCostly
from monitoring.promql.facts import RuleFacts, facts_of
from monitoring.promql.parser import parse
from monitoring.promql.scoping import Scoper
from monitoring.promql.syntax import SourceError

_SHORTEST_INTERVAL = "1s"
_COPY_OF_A_LABEL = re.compile(r"\{\{-? *(?:\$labels|\.Labels|\$externalLabels|\.ExternalLabels)\.(\w+) *-?\}\}")


class _OfGroup(NamedTuple):
    labels: dict[str, str]
    interval: float


@dataclass(frozen=True)
class GroupRenderer:
    """`facts` gets what each rule reads and writes."""

    scoper: Scoper
    context: RuleContext
    facts: list[RuleFacts]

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
            shared = _OfGroup(labels, milliseconds(settings.get("interval", DEFAULT_INTERVAL)) / 1000)
            rules = [self._named(rule, shared, (*at, "rules", position)) for position, rule in enumerate(group.rules)]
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

    def _named(self, rule: models.PrometheusRule, group: _OfGroup, at: Path) -> Json:
        """Puts the rule's name in its rejection, since an index is hard to count out in a long file."""
        try:
            return self._rule(rule, group, at)
        except Invalid as invalid:
            name, problem = rule.alert or rule.record, invalid.problem
            cause = f"in {quote(name)}, {problem.cause}" if name else problem.cause
            raise Invalid(problem.path, cause, problem.reason) from None

    def _rule(self, rule: models.PrometheusRule, group: _OfGroup, at: Path) -> Json:
        if bool(rule.record) == bool(rule.alert):
            raise Invalid(at, models.ONE_OF_TWO)
        self._check_metric_name(rule.record, (*at, "record"))
        with _located(rule.expr, (*at, "expr")):
            parsed = parse(rule.expr, self.scoper.version)
            expr = self.scoper.of_rule(rule.expr, parsed, (*at, "expr"))
        budget = Budget(self.context.options, self.scoper.notes, rule.alert)
        of_alert = self._alert_fields(rule, budget, at)
        if rule.record and of_alert:
            raise Invalid((*at, min(of_alert)), models.ALERTS_ONLY)
        written = group.labels | self._checked_names(rule.labels, (*at, "labels"))
        labels = self._labels(written, budget, (*at, "labels"), are_templates=bool(rule.alert))
        checked = ParsedRule(rule, written, parsed.root, group.interval, self.scoper.scope, self.context.options)
        self.scoper.notes.warnings += warnings_of_rule(checked, at)
        self.facts.append(facts_of(rule.alert, rule.record, written, parsed.root, group.interval, at))
        return non_empty(record=rule.record, alert=rule.alert, expr=expr, labels=labels, **of_alert)

    def _check_metric_name(self, name: str, at: Path) -> None:
        if name and self.scoper.version < 3 and not models.METRIC_NAME.fullmatch(name):
            raise Invalid(at, f"this {models.NOT_A_METRIC_NAME}")
        if "{" in name or "}" in name or not name.isprintable():
            raise Invalid(at, "this is not a metric name, which has no braces or line breaks; put matchers into expr")

    def _alert_fields(self, rule: models.PrometheusRule, budget: Budget, at: Path) -> Json:
        annotations = self._checked_names(rule.annotations, (*at, "annotations"))
        return non_empty(
            **{"for": _duration(rule.hold_for, (*at, "for"))},
            keep_firing_for=_duration(rule.keep_firing_for, (*at, "keep_firing_for")),
            annotations=self._values(annotations, budget, (*at, "annotations"), are_templates=bool(rule.alert)),
        )

    def _labels(self, written: dict[str, str], budget: Budget, at: Path, *, are_templates: bool) -> dict[str, str]:
        scope = self.scoper.scope
        labels = {name: text for name, text in written.items() if name not in scope.labels}
        for name in sorted(written.keys() & scope.labels.keys()):
            held = f"this object's results always have {name}={quote(scope.labels[name])}"
            if scope.rejects_conflicts:
                raise Invalid((*at, name), f"{held}; remove this label, or {scope.way_out}")
            copy = _COPY_OF_A_LABEL.fullmatch(written[name])
            if written[name] == scope.labels[name] or (copy and copy[1] == name):
                continue
            if name in scope.own_labels:
                labels.setdefault(exported(name), written[name])
            else:
                self.scoper.notes.warn((*at, name), f"is replaced, as {held}; remove it, or {scope.way_out}")
        labels = self._values(self.context.extra_labels | labels, budget, at, are_templates=are_templates)
        return dict(sorted((labels | scope.labels).items()))

    def _values(self, texts: dict[str, str], budget: Budget, at: Path, *, are_templates: bool) -> dict[str, str]:
        scoped = {}
        for name, text in sorted(texts.items()):
            with _located(text, (*at, name)):
                budget.add_text(name, text)
                try:
                    scoped[name] = scoped_template(text, self.scoper, budget, (*at, name)) if are_templates else text
                except Unscopable as error:
                    fix = f"write printf \"up{{pod='%s'}}\" VALUE | query, or {self.scoper.scope.way_out}"
                    self.scoper.notes.warn((*at, name), f"is left out: {error.located_in(text)}; {fix}")
        return scoped

    def _checked_names(self, labels: dict[str, str], at: Path) -> dict[str, str]:
        """Prometheus 3 takes any name. Thanos Rule would refuse its whole folder for the key that YAML merges by."""
        check_keys(labels, at)
        for name in labels:
            if self.scoper.version < 3 or name in ("", "<<") or not name.isprintable():
                check_label_name(name, (*at, name))
            if name == "__name__":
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
