"""Refuses the relabel rules that Prometheus would refuse."""

import re
from collections.abc import Callable, Sequence

from pydantic.alias_generators import to_camel

from monitoring.common.notes import CheckNotes
from monitoring.common.problems import Invalid, Path, quote
from monitoring.common.values import check_label_name, check_not_negative
from monitoring.relabel.growth import check_growth
from monitoring.relabel.rule import COMPARING, DEFAULT, REMOVING, WRITING, RelabelRule
from monitoring.relabel.spec import GOOGLE_ACTIONS, RelabelConfig

_ACTIONS = (*GOOGLE_ACTIONS, "labelmap")
_REFUSED_FIELDS = {
    **dict.fromkeys(("lowercase", "uppercase"), ("replacement",)),
    **dict.fromkeys(COMPARING, ("regex", "modulus", "separator", "replacement")),
    **dict.fromkeys(REMOVING, ("source_labels", "target_label", "modulus", "separator", "replacement")),
}
# A label name in which `$1` or `${name}` may stand for parts.
_TEMPLATE = re.compile(r"(?!\d)(?:\w|\$(?=\w)|\$\{\w+\})+", re.ASCII)


def checked_rules(configs: Sequence[RelabelConfig], at: Path, notes: CheckNotes) -> list[RelabelRule]:
    rules = [checked_rule(config.rule(keeps_empty=True), (*at, index), notes) for index, config in enumerate(configs)]
    check_growth(rules, at)
    return rules


def checked_rule(
    rule: RelabelRule,
    at: Path,
    notes: CheckNotes,
    actions: Sequence[str] = _ACTIONS,
    check_target: Callable[[str, Path], str] | None = None,
) -> RelabelRule:
    """Return the rule as the config must spell it. `check_target` replaces Prometheus's check of the target label."""
    action = rule.action.lower()
    if action not in actions:
        raise Invalid((*at, "action"), f"{quote(rule.action)} is not one of {', '.join(actions)}")
    for name in rule.source_labels:
        check_label_name(name, (*at, "sourceLabels"))
    regex = rule.regex if rule.regex == DEFAULT.regex else notes.regex(rule.regex, (*at, "regex"))
    check_not_negative(rule.modulus, (*at, "modulus"))
    for field in _REFUSED_FIELDS.get(action, ()):
        if getattr(rule, field) != getattr(DEFAULT, field):
            raise Invalid((*at, to_camel(field)), f"{action} takes no such field; remove it")
    if action in WRITING or action in COMPARING:
        if not rule.target_label:
            raise Invalid((*at, "targetLabel"), f"is required for the action {action}")
        check_target = check_target or (_check_template if action == "replace" else check_label_name)
        check_target(rule.target_label, (*at, "targetLabel"))
    if action == "labelmap":
        _check_template(rule.replacement, (*at, "replacement"))
    if action == "hashmod" and not rule.modulus:
        raise Invalid((*at, "modulus"), "is required for the action hashmod; give the number of buckets")
    return rule if (action, regex) == (rule.action, rule.regex) else rule._replace(action=action, regex=regex)


def _check_template(template: str, at: Path) -> str:
    if not _TEMPLATE.fullmatch(template):
        raise Invalid(at, f"{quote(template)} is not a label name; use letters, digits, _ and groups such as ${{1}}")
    return template
