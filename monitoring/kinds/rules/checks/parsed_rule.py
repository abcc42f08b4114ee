"""A valid rule, as the checks that need nothing but the rule take it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from monitoring.common.problems import Path
from monitoring.kinds.rules.models import PrometheusRule
from monitoring.kinds.rules.templates.parser import parse_template
from monitoring.kinds.rules.templates.uses import Use, uses_in
from monitoring.promql.scoping import Scope
from monitoring.promql.tree import Node, walk
from monitoring.settings.options import Options


@dataclass(frozen=True)
class ParsedRule:
    """`labels` include those of its group, and `interval` is in seconds."""

    spec: PrometheusRule
    labels: dict[str, str]
    root: Node
    interval: float
    scope: Scope
    options: Options

    @cached_property
    def nodes(self) -> list[Node]:
        return list(walk(self.root))

    @cached_property
    def uses(self) -> list[tuple[Path, Use]]:
        """What an alert's templates read, each with the template's field."""
        return list(dict.fromkeys(self._uses())) if self.spec.alert else []

    def text_of(self, node: Node) -> str:
        return " ".join(self.spec.expr[node.first.start : node.last.end].split())

    def _uses(self) -> Iterator[tuple[Path, Use]]:
        for part, templates in (("labels", self.labels), ("annotations", self.spec.annotations)):
            for name, text in templates.items():
                if "{{" in text and (part == "annotations" or name not in self.scope.labels):
                    yield from (((part, name), use) for use in uses_in(parse_template(text)))
