"""Users' relabel rules: what Prometheus would refuse in them, and which labels they may read or change."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from monitoring.common.models import Json
from monitoring.common.problems import Invalid, Path, quote
from monitoring.common.regexes import compiled
from monitoring.common.values import NODE_NAME, check_label_name, check_not_negative
from monitoring.kinds.coreos.models import RelabelRule
from monitoring.kinds.coreos.spec import choice
from monitoring.relabel.growth import check_growth
from monitoring.scrape.models import ACTIONS
from monitoring.scrape.notes import Notes

_WRITING = ("replace", "hashmod", "lowercase", "uppercase")
_COMPARING = ("keepequal", "dropequal")
_DEFAULTS = {"source_labels": [], "separator": ";", "regex": "(.*)", "target_label": "", "replacement": "$1"}
_REFUSED_FIELDS = {
    **dict.fromkeys(("lowercase", "uppercase"), ("replacement",)),
    **dict.fromkeys(_COMPARING, ("regex", "modulus", "separator", "replacement")),
    **dict.fromkeys(
        ("labeldrop", "labelkeep"), ("source_labels", "target_label", "modulus", "separator", "replacement")
    ),
}
# A label's name in which `$1` or `${name}` may stand for parts.
_TEMPLATE = re.compile(r"(?!\d)(?:\w|\$(?=\w)|\$\{\w+\})+", re.ASCII)


def user_rules(rules: Sequence[RelabelRule], at: Path, notes: Notes) -> list[Json]:
    made = [_rule(rule, (*at, index), notes) for index, rule in enumerate(rules)]
    check_growth(with_fields(made, at))
    return made


def with_fields(rules: Sequence[Json], at: Path) -> list[tuple[Path, Json]]:
    return [((*at, index), rule) for index, rule in enumerate(rules)]


class LabelsRead:
    """`name in LabelsRead(rules)` says whether the rules may read that label."""

    def __init__(self, rules: Sequence[Json]) -> None:
        self._names = {name for rule in rules for name in rule.get("source_labels", ())}
        self._names.update(rule["target_label"] for rule in rules if rule["action"] in _COMPARING)
        self._regexes = [rule.get("regex", "(.*)") for rule in rules if rule["action"] == "labelmap"]

    def __bool__(self) -> bool:
        return bool(self._names or self._regexes)

    def __contains__(self, name: str) -> bool:
        return name in self._names or any(matches(regex, name) for regex in self._regexes)


def may_change(rules: Iterable[Json], label: str) -> bool:
    return any(_may_change(rule, label) for rule in rules)


def matches(regex: str, text: str) -> bool:
    """With the node's name in it, a regex may match anything on some node."""
    if NODE_NAME in regex:
        return True
    return (_cached_match if len(regex) < 1000 else _match)(regex, text)


def _match(regex: str, text: str) -> bool:
    return compiled(regex, captures=False).search(text) is not None


_cached_match = lru_cache(maxsize=2048)(_match)


def _may_change(rule: Json, label: str) -> bool:
    action, regex = rule.get("action", "replace"), rule.get("regex", "(.*)")
    if action == "labeldrop":
        return matches(regex, label)
    if action == "labelkeep":
        return NODE_NAME in regex or not matches(regex, label)
    if action not in (*_WRITING, "labelmap"):
        return False
    prefix, dollar, _ = (rule.get("replacement", "$1") if action == "labelmap" else rule["target_label"]).partition("$")
    return label.startswith(prefix) if dollar else bool(label == prefix)


def _rule(rule: RelabelRule, at: Path, notes: Notes) -> Json:
    action = choice(rule.action, (*ACTIONS, "labelmap"), (*at, "action")) or "replace"
    given = {
        "source_labels": [check_label_name(name, (*at, "sourceLabels")) for name in rule.source_labels],
        "separator": rule.separator,
        "regex": notes.regex(rule.regex, (*at, "regex")) if rule.regex else None,
        "target_label": rule.target_label,
        "replacement": rule.replacement,
        "modulus": check_not_negative(rule.modulus, (*at, "modulus")) or None,
    }
    fields = {name: value for name, value in given.items() if value not in (None, _DEFAULTS.get(name))}
    _check_fields(action, fields, at)
    return {"action": action, **fields}


def _check_fields(action: str, fields: Json, at: Path) -> None:
    for name in _REFUSED_FIELDS.get(action, ()):
        if name in fields:
            raise Invalid((*at, str(RelabelRule.model_fields[name].alias)), f"{action} takes no such field; remove it")
    if action in (*_WRITING, *_COMPARING):
        if "target_label" not in fields:
            raise Invalid((*at, "targetLabel"), f"is required for the action {action}")
        (_check_template if action == "replace" else check_label_name)(fields["target_label"], (*at, "targetLabel"))
    if action == "labelmap":
        _check_template(fields.get("replacement", "$1"), (*at, "replacement"))
    if action == "hashmod" and "modulus" not in fields:
        raise Invalid((*at, "modulus"), "is required for the action hashmod; give the number of buckets")


def _check_template(template: str, at: Path) -> str:
    if not _TEMPLATE.fullmatch(template):
        raise Invalid(at, f"{quote(template)} is not a label name; use letters, digits, _ and groups such as ${{1}}")
    return template
