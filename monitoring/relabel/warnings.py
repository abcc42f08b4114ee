"""Warnings for metric relabeling that Prometheus loads, but that cannot do what it says."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from monitoring.common.problems import Path, Problem, quote
from monitoring.common.regexes import matches
from monitoring.relabel.groups import TOKEN, groups_of, numbers_of, references_in
from monitoring.relabel.rule import DEFAULT, FILTERING, REMOVING, RelabelRule

_NAME = "__name__"
_SET_BY_PROMETHEUS = (_NAME, "__type__", "__unit__")
_NOT_IN_ANY_NAME = {" ": "a space", "\t": "a tab", ",": "a comma", '"': "a quote", "'": "a quote"}
_NOT_IN_LEGACY_NAMES = {"-": "a -", r"\-": "a -", r"\.": "a dot", "/": "a /", "=": "an =", ";": "a ;", "{": "a {"}
_OPTIONAL = re.compile(r"[?*]|\{0[,}].*")
_MATCHES_MORE_THAN_ITSELF = re.compile(r"\.|\[.+|\\[^-.+*?()|\[\]{}^$].*", re.DOTALL)
Finding = tuple[str, str]
"""The field of a rule, and the cause."""


def metric_rule_warnings(rules: Iterable[RelabelRule], at: Path, *, utf8_names: bool) -> Iterator[Problem]:
    """Yield at most one warning for each rule."""
    written: set[str] = set()
    removals: list[RelabelRule] = []
    for index, rule in enumerate(rules):
        found = [*_empty_sources(rule, written, removals), *_regex_findings(rule, utf8_names), *_value_findings(rule)]
        yield from (Problem((*at, index, field), cause) for field, cause in found[:1])
        if rule.action in REMOVING:
            removals = [*removals[-2:], rule]  # Each is tried on every source label, so only a few are kept.
            written = {name for name in written if not _removes(rule, name)}
        elif rule.action == "labelmap" or "$" in rule.target_label:
            removals = []
        elif rule.target_label:
            written.add(rule.target_label)


def _removes(rule: RelabelRule, label: str) -> bool:
    return matches(rule.regex, label) == (rule.action == "labeldrop")


def _empty_sources(rule: RelabelRule, written: set[str], removals: list[RelabelRule]) -> Iterator[Finding]:
    sources, action = rule.source_labels, rule.action
    if not sources and (action in (*FILTERING, "hashmod", "lowercase", "uppercase")):
        yield "sourceLabels", f"is missing, so {action} sees an empty value; for the metric's name write [__name__]"
    for name in (each for each in sources if each not in written):
        if name.startswith("__meta_"):
            cause = "is always empty, since discovery's labels are gone before metric relabeling"
            yield "sourceLabels", f"{name} {cause}; use a label that the series has, such as pod or container"
        elif name.startswith("__") and name not in _SET_BY_PROMETHEUS:
            yield "sourceLabels", f"{name} is always empty in metric relabeling; the metric's name is __name__"
        elif any(_removes(each, name) for each in removals):
            yield "sourceLabels", f"{name} is always empty, since an earlier rule removes it; move this rule up"


def _regex_findings(rule: RelabelRule, utf8_names: bool) -> Iterator[Finding]:
    action, sources, regex = rule.action, rule.source_labels, rule.regex
    if action in FILTERING and regex == DEFAULT.regex:
        effect = "drops every series" if action == "drop" else "keeps every series"
        yield "regex", f"is read as (.*), so this rule {effect}; write the values to match, or ^$ for an empty one"
    is_about_label_names = action in REMOVING
    if is_about_label_names and _removes(rule, _NAME):
        fix = "narrow the regex" if action == "labeldrop" else "add __name__ to the regex"
        yield "regex", f"{action} removes __name__, so every scrape fails with a missing metric name; {fix}"
    if regex == DEFAULT.regex or "\n" in regex:  # A newline has a warning of its own.
        return
    tokens = TOKEN.findall(regex)
    if is_about_label_names or sources == (_NAME,):
        yield from _name_findings(tokens, "label" if is_about_label_names else "metric", utf8_names)
    elif any({a, b} == {"|", " "} for a, b in pairwise(tokens)):
        yield "regex", "has a space beside a |, which the value must then have too; remove it"
    elif len(sources) > 1 and not _may_match(tokens, rule.separator):
        separator = quote(rule.separator)
        yield "regex", f"never matches, since the source labels are joined with {separator}; add that to the regex"


def _name_findings(tokens: list[str], noun: str, utf8_names: bool) -> Iterator[Finding]:
    impossible = _NOT_IN_ANY_NAME if utf8_names else _NOT_IN_ANY_NAME | _NOT_IN_LEGACY_NAMES
    depth = 0
    for previous, token, following, after in zip(
        ["", *tokens], tokens, [*tokens[1:], "|"], [*tokens[2:], "|", "|"], strict=False
    ):
        depth += (token[0] == "(") - (token[0] in "()" and token[-1] == ")")
        if token in impossible and not _OPTIONAL.fullmatch(following):
            cause = f"has {impossible[token]}, which no {noun} name has, so that part never matches"
            yield "regex", f"{cause}; names have letters, digits and _, and | separates several"
        elif token == "_" and following == "*" and after in ("|", ")", "$"):
            yield "regex", "_* repeats the underscore, and is not a wildcard; write _.* to match a prefix"
        elif token == "_" and following == "|" and depth == 0 and previous != "_":
            yield "regex", f"must match the whole {noun} name, and one part ends in _; write _.* to match a prefix"


def _may_match(tokens: list[str], separator: str) -> bool:
    if any(_MATCHES_MORE_THAN_ITSELF.fullmatch(token) or "i" in token[2:] for token in tokens):
        return True
    return set(separator) <= {token[-1] for token in tokens}


def _value_findings(rule: RelabelRule) -> Iterator[Finding]:
    if rule.action != "replace":
        return
    groups, replacement = groups_of(rule.regex), rule.replacement
    references = references_in(replacement)
    is_empty = replacement == "$1" and (len(groups) == 1 or not rule.source_labels)
    if is_empty and rule.target_label == _NAME:
        yield "replacement", "is empty here, so the series loses its name and the scrape fails; write the new name"
    if re.search(r"\\[1-9]", replacement) and not references:
        yield "replacement", r"\1 is plain text here; write $1 for a group"
    if replacement == DEFAULT.replacement:
        return
    for reference in (each for each in dict.fromkeys(references) if not numbers_of(each, groups)):
        if glued := re.fullmatch(r"([0-9]+)(\D\w*)", reference):
            cause = f"names the group {quote(reference)}, and so is empty"
            yield "replacement", f"${reference[:80]} {cause}; write ${{{glued[1]}}}{glued[2][:80]}"
        else:
            cause = "is always empty, since the regex has no such group"
            yield "replacement", f"${reference[:80]} {cause}; put that part of the regex in parentheses"
