"""What differs between two sets of rule files, rule by rule."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from monitoring.common.models import Json
from monitoring.promql.parser import parse
from monitoring.promql.syntax import SourceError
from monitoring.promql.tree import normal_form
from promstage.cli.diff.changes import Difference, differences
from promstage.cli.diff.settings import flattened, spelled_duration
from promstage.cli.installation.parsed_config import MALFORMED, BadConfig, load_yaml

_DURATIONS = ("for", "keep_firing_for", "group.interval")
# The API server fills this in, and a manifest may leave it out.
_DEFAULTS = {"group.interval": "1m"}
_RuleKey = tuple[str, str, int]
"""The group, the rule's name, and how many earlier rules of the group have that name."""


@dataclass(frozen=True)
class RuleChange:
    file: str
    group: str
    rule: str
    change: Literal["added", "removed", "changed"]
    differences: list[Difference]


def compare_rules(before: Mapping[str, bytes], after: Mapping[str, bytes], *, is_ours: bool) -> Iterator[RuleChange]:
    """Another operator spells the same expression differently, so its expressions are compared after parsing."""
    for file in sorted(before.keys() | after.keys()):
        if before.get(file) == after.get(file):
            continue
        old, new = _rules(file, before.get(file, b"")), _rules(file, after.get(file, b""))
        for key in {**old, **new}:
            group, name, _ = key
            if key not in old or key not in new:
                change: Literal["added", "removed"] = "added" if key in new else "removed"
                yield RuleChange(file, group, name, change, differences(old.get(key, {}), new.get(key, {})))
                continue
            found = differences(old[key], new[key])
            if found := [each for each in found if is_ours or not _is_respelled(each)]:
                yield RuleChange(file, group, name, "changed", found)


def _rules(file: str, text: bytes) -> dict[_RuleKey, dict[str, Any]]:
    rules, seen = {}, Counter[tuple[str, str]]()
    try:
        for group in (load_yaml(text.decode()) or {}).get("groups") or []:
            settings = {name: value for name, value in group.items() if name not in ("name", "rules")}
            for rule in group.get("rules") or []:
                names = (str(group["name"]), str(rule.get("alert") or rule["record"]))
                rules[(*names, seen[names])] = _fields(rule, settings)
                seen[names] += 1
    except MALFORMED as error:
        raise BadConfig(f"its {file} is not a file of rules ({type(error).__name__})") from None
    return rules


def _fields(rule: Json, group: Json) -> dict[str, Any]:
    maps = {
        f"{part}.{name}": text for part in ("labels", "annotations") for name, text in (rule.get(part) or {}).items()
    }
    rest = {name: value for name, value in rule.items() if name not in ("alert", "record", "labels", "annotations")}
    fields = flattened(rest | {"group": group}) | maps
    spelled = {name: spelled_duration(fields[name]) for name in _DURATIONS if name in fields}
    return {name: value for name, value in (fields | spelled).items() if value and value != _DEFAULTS.get(name)}


def _is_respelled(difference: Difference) -> bool:
    if difference.field != "expr":
        return False
    try:
        return normal_form(parse(str(difference.before)).root) == normal_form(parse(str(difference.after)).root)
    except SourceError:
        return False
