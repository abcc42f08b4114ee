"""Metric relabeling as Google's kinds have it: no rule may change a protected label, and "" means the default."""

from collections.abc import Sequence

from monitoring.common.models import Json
from monitoring.common.notes import CheckNotes
from monitoring.common.problems import Invalid, Path, quote
from monitoring.common.values import NODE_NAME, check_label_name
from monitoring.relabel.checks import checked_rule
from monitoring.relabel.groups import groups_of
from monitoring.relabel.growth import check_growth
from monitoring.relabel.rule import REMOVING, RelabelRule
from monitoring.relabel.spec import GOOGLE_ACTIONS, PROTECTED_LABELS, RelabelConfig
from monitoring.relabel.warnings import metric_rule_warnings


def metric_rules(
    configs: Sequence[RelabelConfig], at: Path, notes: CheckNotes, *, utf8_names: bool = False
) -> list[Json]:
    rules = [_metric_rule(config, (*at, index), notes) for index, config in enumerate(configs)]
    check_growth(rules, at)
    notes.warnings += metric_rule_warnings(rules, at, utf8_names=utf8_names)
    return [rule.rendered() for rule in rules]


def check_target_label(name: str, at: Path) -> str:
    if name in PROTECTED_LABELS:
        raise Invalid(at, f"{quote(name)} is a protected label; choose another name")
    return check_label_name(name, at)


def _metric_rule(config: RelabelConfig, at: Path, notes: CheckNotes) -> RelabelRule:
    rule = checked_rule(config.rule(keeps_empty=False), at, notes, GOOGLE_ACTIONS, check_target_label)
    if rule.action in REMOVING:
        _refuse_dropping_protected_labels(rule, (*at, "regex"))
    _warn_of_defaults(config, rule.action, at, notes)
    return rule


def _warn_of_defaults(config: RelabelConfig, action: str, at: Path, notes: CheckNotes) -> None:
    """Google's operator reads an empty string as an absent field, and its users' rules must keep their meaning."""
    given = config.model_fields_set
    if "separator" in given and not config.separator and len(config.source_labels) > 1:
        cause = '"" is read as the default, ";"; to join the values with nothing, use regex (.*);(.*) and $1$2'
        notes.warn((*at, "separator"), cause)
    if action != "replace":
        return
    if "regex" in given and not config.regex:
        notes.warn((*at, "regex"), '"" is read as the default, (.*); to match an empty value write ^$')
    has_group = len(groups_of(config.regex or "(.*)")) > 1
    if "replacement" in given and not config.replacement and config.source_labels and has_group:
        cause = '"" is read as the default, $1; to remove the label, use a regex with no group, or only (?:...)'
        notes.warn((*at, "replacement"), cause)
    elif config.regex and not has_group and ("replacement" not in given or config.replacement == "$1"):
        cause = "has no group for $1, so a match removes the target label; put the part to keep in parentheses"
        notes.warn((*at, "regex"), cause)


def _refuse_dropping_protected_labels(rule: RelabelRule, at: Path) -> None:
    if NODE_NAME in rule.regex:
        raise Invalid(at, f"with {NODE_NAME}, {rule.action} could drop a protected label on some node; leave it out")
    if lost := [name for name in PROTECTED_LABELS if rule.may_change(name)]:
        also = " and __name__" if rule.may_change("__name__") else ""
        fix = "narrow the regex" if rule.action == "labeldrop" else f"add them{also} to the regex"
        raise Invalid(at, f"{rule.action} would drop protected labels ({', '.join(lost)}); {fix}")
