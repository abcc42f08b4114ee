"""A tenant's metric relabeling: what Prometheus would refuse, or what touches a protected label, is refused here."""

from collections.abc import Sequence

from monitoring.common.models import Json
from monitoring.common.problems import Invalid, Path, quote
from monitoring.common.regexes import compiled
from monitoring.common.text import non_empty
from monitoring.common.values import NODE_NAME, check_label_name, check_not_negative
from monitoring.relabel.groups import groups_of
from monitoring.relabel.growth import check_growth
from monitoring.relabel.warnings import rule_warnings
from monitoring.scrape.models import ACTIONS, PROTECTED_LABELS, RelabelRule
from monitoring.scrape.notes import Notes

_NEEDS_TARGET = ("replace", "hashmod", "lowercase", "uppercase", "keepequal", "dropequal")
_FORBIDDEN_FIELDS = {
    **dict.fromkeys(("lowercase", "uppercase"), ("replacement",)),
    **dict.fromkeys(("keepequal", "dropequal"), ("regex", "modulus", "separator", "replacement")),
    **dict.fromkeys(
        ("labeldrop", "labelkeep"), ("source_labels", "target_label", "modulus", "separator", "replacement")
    ),
}
_DEFAULTS = {"separator": ";", "regex": "(.*)", "replacement": "$1"}


def metric_rules(rules: Sequence[RelabelRule], at: Path, notes: Notes, *, utf8_names: bool = False) -> list[Json]:
    made = [((*at, index), metric_rule(rule, (*at, index), notes)) for index, rule in enumerate(rules)]
    check_growth(made)
    notes.warnings += rule_warnings(made, utf8_names=utf8_names)
    return [rule for _, rule in made]


def metric_rule(rule: RelabelRule, at: Path, notes: Notes) -> Json:
    action = rule.action.lower() or "replace"
    if action not in ACTIONS:
        raise Invalid((*at, "action"), f"{quote(rule.action)} is not one of {', '.join(ACTIONS)}")
    fields = non_empty(
        source_labels=[check_label_name(name, (*at, "sourceLabels")) for name in rule.source_labels],
        separator=rule.separator,
        regex=rule.regex and notes.regex(rule.regex, (*at, "regex")),
        target_label=rule.target_label,
        replacement=rule.replacement,
        modulus=check_not_negative(rule.modulus, (*at, "modulus")),
    )
    fields = {name: value for name, value in fields.items() if value != _DEFAULTS.get(name)}
    _check_fields(action, fields, at)
    if action in ("labeldrop", "labelkeep"):
        _refuse_dropping_protected_labels(action, rule.regex or "(.*)", (*at, "regex"))
    _warn_of_defaults(rule, action, at, notes)
    return {"action": action, **fields}


def _warn_of_defaults(rule: RelabelRule, action: str, at: Path, notes: Notes) -> None:
    """Google's operator reads an empty string as an absent field, and its users' rules must keep their meaning."""
    given = rule.model_fields_set
    if "separator" in given and not rule.separator and len(rule.source_labels) > 1:
        cause = '"" is read as the default, ";"; to join the values with nothing, use regex (.*);(.*) and $1$2'
        notes.warn((*at, "separator"), cause)
    if action != "replace":
        return
    if "regex" in given and not rule.regex:
        notes.warn((*at, "regex"), '"" is read as the default, (.*); to match an empty value write ^$')
    has_group = len(groups_of(rule.regex or "(.*)")) > 1
    if "replacement" in given and not rule.replacement and rule.source_labels and has_group:
        cause = '"" is read as the default, $1; to remove the label, use a regex with no group, or only (?:...)'
        notes.warn((*at, "replacement"), cause)
    elif rule.regex and not has_group and ("replacement" not in given or rule.replacement == "$1"):
        cause = "has no group for $1, so a match removes the target label; put the part to keep in parentheses"
        notes.warn((*at, "regex"), cause)


def check_target_label(name: str, at: Path) -> str:
    if name in PROTECTED_LABELS:
        raise Invalid(at, f"{quote(name)} is a protected label; choose another name")
    return check_label_name(name, at)


def _check_fields(action: str, fields: Json, at: Path) -> None:
    for name in _FORBIDDEN_FIELDS.get(action, ()):
        if name in fields:
            raise Invalid((*at, str(RelabelRule.model_fields[name].alias)), f"{action} takes no such field; remove it")
    if action in _NEEDS_TARGET:
        if "target_label" not in fields:
            raise Invalid((*at, "targetLabel"), f"is required for the action {action}")
        check_target_label(fields["target_label"], (*at, "targetLabel"))
    if action == "hashmod" and "modulus" not in fields:
        raise Invalid((*at, "modulus"), "is required for the action hashmod; give the number of buckets")


def _refuse_dropping_protected_labels(action: str, regex: str, at: Path) -> None:
    if NODE_NAME in regex:
        raise Invalid(at, f"with {NODE_NAME}, {action} could drop a protected label on some node; leave it out")
    pattern = compiled(regex, captures=False)
    if lost := [name for name in PROTECTED_LABELS if bool(pattern.search(name)) == (action == "labeldrop")]:
        also = "" if pattern.search("__name__") else " and __name__"
        fix = "narrow the regex" if action == "labeldrop" else f"add them{also} to the regex"
        raise Invalid(at, f"{action} would drop protected labels ({', '.join(lost)}); {fix}")
