"""Adds the matchers of a scope to every selector of an expression."""

from dataclasses import dataclass, field

from monitoring.common.notes import CheckNotes
from monitoring.common.problems import Invalid, Path, quote
from monitoring.common.regexes import is_valid_unanchored
from monitoring.common.text import inline
from monitoring.promql.cost import Limits, check_cost
from monitoring.promql.functions import SCALAR, VECTOR
from monitoring.promql.own_labels import with_own_labels
from monitoring.promql.parser import Expression, parse
from monitoring.promql.syntax import Edit, SourceError, edited
from monitoring.promql.tree import Matcher, Selector, walk

RUN_TIME_VALUE = "\ue000"
"""This private-use character marks a part of a matcher's value that a template fills in as it runs."""


@dataclass(frozen=True)
class Scope:
    """The labels that an object's selectors must match, and that its results must have.

    With `rejects_conflicts`, a matcher or label that differs from them is an error. Otherwise the scope is added beside
    it. `way_out` tells the author how to get a wider scope. `own_labels` are those of `labels` whose names the
    author uses for labels of the series themselves.
    """

    labels: dict[str, str]
    rejects_conflicts: bool = True
    way_out: str = ""
    own_labels: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Scoper:
    """`version` is the major version of Prometheus whose syntax is allowed. Without `limits`, any cost is."""

    scope: Scope
    version: int
    notes: CheckNotes
    limits: Limits | None = None

    def scoped(self, expression: str, at: Path) -> str:
        """For a rule. Raises `SourceError`."""
        return self.of_rule(expression, parse(expression, self.version), at)

    def of_rule(self, expression: str, parsed: Expression, at: Path) -> str:
        """Raises `SourceError`."""
        root = parsed.root
        if root.type not in (VECTOR, SCALAR):
            raise SourceError(root.first, f"this gives {root.type}, which a rule cannot use; apply a function to it")
        if self.limits:
            check_cost(root, self.limits, self.notes)
        return with_own_labels(self.restricted(expression, parsed, at), self.scope.own_labels, self.version)

    def restricted(self, expression: str, parsed: Expression, at: Path) -> str:
        """Raises `SourceError`. Comments are removed, so that no store can disagree on where one ends."""
        root, comments, _ = parsed
        edits = [Edit(comment.start, comment.end, "") for comment in comments]
        for node in walk(root):
            if isinstance(node, Selector):
                self._check(node, at)
                edits += self._additions(node, at)
        return edited(expression, edits).strip()

    def _check(self, selector: Selector, at: Path) -> None:
        for matcher in selector.matchers:
            if "~" in matcher.operator:
                self._check_regex(matcher, at)
        if not selector.name and all(matcher.matches("") for matcher in selector.matchers):
            raise SourceError(selector.first, "this selector matches every series; name a metric")

    def _check_regex(self, matcher: Matcher, at: Path) -> None:
        """Prometheus also reads the regex without its anchoring group, in which `a)|(b` would be balanced."""
        try:
            self.notes.regex(matcher.value, at)
        except Invalid as invalid:
            raise SourceError(matcher.first, invalid.problem.cause) from None
        if not is_valid_unanchored(matcher.value):
            raise SourceError(matcher.first, f"{quote(matcher.value)} has unbalanced brackets; correct it")

    def _additions(self, selector: Selector, at: Path) -> list[Edit]:
        missing = dict(self.scope.labels)
        for matcher in selector.matchers:
            value = self.scope.labels.get(matcher.label)
            if (matcher.operator, matcher.value) == ("=", value):
                missing.pop(matcher.label, None)
            elif (
                value is not None and matcher.label not in self.scope.own_labels and RUN_TIME_VALUE not in matcher.value
            ):
                self._report_conflict(matcher, value, at)
        if not missing:
            return []
        added = ",".join(f"{name}={inline(value)}" for name, value in sorted(missing.items()))
        tail, brace = selector.tail, selector.closing_brace
        if not brace:
            return [Edit(tail.end, tail.end, f"{{{added}}}")]
        return [Edit(brace.start, brace.start, added if tail.text in ("{", ",") else f",{added}")]

    def _report_conflict(self, matcher: Matcher, value: str, at: Path) -> None:
        held = f"this object reads only {matcher.label}={quote(value)}"
        if self.scope.rejects_conflicts:
            raise SourceError(matcher.first, f"{held}, so {matcher} is not allowed; remove it, or {self.scope.way_out}")
        if not matcher.matches(value):
            self.notes.warn(at, f"{matcher} matches nothing, as {held}; remove it, or {self.scope.way_out}")
