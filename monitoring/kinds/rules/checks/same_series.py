"""Two recording rules write one series. The store keeps one sample of each moment, and the values alternate."""

from collections.abc import Iterator

from monitoring.common.monitor import namespace_of
from monitoring.common.problems import Problem, format_path
from monitoring.kinds.rules.checks.surroundings import ObjectRule, Surroundings


def check(rule: ObjectRule, around: Surroundings) -> Iterator[Problem]:
    for other in () if rule.facts.is_alert else around.counted(around.records.get(rule.facts.name, ())):
        is_same_scope = not around.namespace or namespace_of(other.key) == around.namespace
        # Within one object, only the later of the two rules gets the warning.
        is_other = other.key != rule.key or other.facts.at < rule.facts.at
        if is_same_scope and is_other and other.facts.shape == rule.facts.shape:
            where = format_path(other.facts.at) + f" of {other.key}" * (other.key != rule.key)
            cause = f"this rule and {where} write one series, as they have the same name and labels"
            yield Problem(("record",), f"{cause}; rename one, or give each a label of its own")
            return
