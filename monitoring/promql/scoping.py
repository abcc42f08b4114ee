"""Holds every selector of an expression to a scope."""

from dataclasses import dataclass

from monitoring.common.notes import CheckNotes
from monitoring.common.problems import Invalid, Path, quote
from monitoring.common.regexes import compiled, is_valid_unanchored
from monitoring.common.text import inline
from monitoring.promql.functions import SCALAR, VECTOR
from monitoring.promql.lexer import tokenize
from monitoring.promql.parser import Parser
from monitoring.promql.scope import Scope
from monitoring.promql.selectors import Matcher, Selector
from monitoring.promql.syntax import Edit, SourceError, edited


@dataclass(frozen=True)
class Scoper:
    """`version` is the major version of Prometheus whose syntax is allowed."""

    scope: Scope
    version: int
    notes: CheckNotes

    def scoped(self, expression: str, at: Path) -> str:
        """Raises `SourceError`. Comments are removed, so that no store can disagree on where one ends."""
        tokens, comments = tokenize(expression)
        parser = Parser(tokens, self.version)
        result = parser.parse()
        if result not in (VECTOR, SCALAR):
            raise SourceError(tokens[0], f"this gives {result}, which a rule cannot use; apply a function to it")
        edits = [Edit(comment.start, comment.end, "") for comment in comments]
        for selector in parser.selectors:
            self._check(selector, at)
            edits += self._additions(selector, at)
        return edited(expression, edits).strip()

    def _check(self, selector: Selector, at: Path) -> None:
        for matcher in selector.matchers:
            if "~" in matcher.operator:
                self._check_regex(matcher, at)
        if not selector.has_name and all(_matches(matcher, "") for matcher in selector.matchers):
            raise SourceError(selector.first, "this selector matches every series; name a metric")

    def _check_regex(self, matcher: Matcher, at: Path) -> None:
        """Prometheus also reads the regex without its anchoring group, in which `a)|(b` would be balanced."""
        try:
            self.notes.regex(matcher.value, at)
        except Invalid as invalid:
            raise SourceError(matcher.token, invalid.problem.cause) from None
        if not is_valid_unanchored(matcher.value):
            raise SourceError(matcher.token, f"{quote(matcher.value)} has unbalanced brackets; correct it")

    def _additions(self, selector: Selector, at: Path) -> list[Edit]:
        missing = dict(self.scope.labels)
        for matcher in selector.matchers:
            value = self.scope.labels.get(matcher.label)
            if (matcher.operator, matcher.value) == ("=", value):
                missing.pop(matcher.label, None)
            elif value is not None:
                self._report_conflict(matcher, value, at)
        if not missing:
            return []
        added, last = ",".join(f"{name}={inline(value)}" for name, value in sorted(missing.items())), selector.last
        if last.text != "}":
            return [Edit(last.end, last.end, f"{{{added}}}")]
        needs_comma = selector.matchers and not selector.has_trailing_comma
        return [Edit(last.start, last.start, f",{added}" if needs_comma else added)]

    def _report_conflict(self, matcher: Matcher, value: str, at: Path) -> None:
        written = f"{matcher.label}{matcher.operator}{quote(matcher.value)}"
        held = f"this object reads only {matcher.label}={quote(value)}"
        if self.scope.rejects_conflicts:
            raise SourceError(matcher.token, f"{held}, so {written} is not allowed; remove it, or {self.scope.way_out}")
        if not _matches(matcher, value):
            self.notes.warn(at, f"{written} matches nothing, as {held}; remove it, or {self.scope.way_out}")


def _matches(matcher: Matcher, value: str) -> bool:
    is_regex = "~" in matcher.operator
    is_match = compiled(matcher.value, captures=False).search(value) is not None if is_regex else matcher.value == value
    return is_match != matcher.operator.startswith("!")
