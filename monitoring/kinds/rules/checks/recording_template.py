"""Only an alert's labels are templates."""

from collections.abc import Iterator

from monitoring.common.problems import Problem
from monitoring.kinds.rules.checks.parsed_rule import ParsedRule


def check(rule: ParsedRule) -> Iterator[Problem]:
    for name, text in rule.labels.items() if rule.spec.record else ():
        if "{{" in text and name not in rule.scope.labels:
            cause = "a recording rule's labels are not templates, so this text is stored with its braces"
            yield Problem(("labels", name), f"{cause}; to copy a label, use label_replace in the expression")
