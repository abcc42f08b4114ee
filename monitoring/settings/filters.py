"""`collection.filter`: series selectors, and the relabel rules that let through what matches one of them."""

from typing import NamedTuple

from monitoring.common.models import Json
from monitoring.common.notes import CheckNotes
from monitoring.common.problems import Invalid, Path, Problem, quote
from monitoring.common.regexes import literal, loadable
from monitoring.promql.parser import parse
from monitoring.promql.syntax import SourceError
from monitoring.promql.tree import Selector
from monitoring.relabel.builders import keep, write
from monitoring.settings.models import Filter

_AT = ("collection", "filter", "matchOneOf")
_FAILS, _PASSES = "__tmp_filter_fails", "__tmp_filter_passes"


class Matcher(NamedTuple):
    label: str
    regex: str
    negated: bool


def selectors(filter: Filter) -> list[list[Matcher]]:
    """Return the selectors if the filter is enabled. They are checked even if it is not."""
    notes = CheckNotes()
    parsed = [_matchers(text, (*_AT, index), notes) for index, text in enumerate(filter.match_one_of)]
    return parsed if filter.enable_match_one_of else []


def filter_warnings(filter: Filter) -> list[Problem]:
    if filter.match_one_of and not filter.enable_match_one_of:
        return [Problem(_AT, "is not enabled; set collection.filter.enableMatchOneOf: true, or remove it")]
    return []


def write_rules(filter: Filter) -> list[Json]:
    """Relabeling has no "or", so each selector's result is collected in a temporary label."""
    rules: list[Json] = []
    for matchers in selectors(filter):
        # A matcher that fails sets its own label. A positive matcher sets it first, and clears it on a match.
        marks = [f"{_FAILS}_{index}" for index in range(len(matchers))]
        for mark, (label, regex, negated) in zip(marks, matchers, strict=True):
            rules.append({"target_label": mark, "replacement": "" if negated else "x"})
            rules.append(write(mark, [label], regex=regex, replacement="x" if negated else ""))
        rules.append(write(_PASSES, marks, regex=";*", replacement="x"))
    # The first clearing keeps a monitor from marking its own series as passed.
    clear = {"action": "labeldrop", "regex": "__tmp_filter_.+"}
    return rules and [clear, *rules, keep([_PASSES], "x"), clear]


def _matchers(text: str, at: Path, notes: CheckNotes) -> list[Matcher]:
    selector = _plain_selector(text, at)
    matchers = [Matcher("__name__", loadable(selector.name), False)] if selector.name else []
    for each in selector.matchers:
        regex = each.value if "~" in each.operator else literal(each.value)
        matchers.append(Matcher(each.label, notes.regex(regex, at), each.operator.startswith("!")))
    return matchers


def _plain_selector(text: str, at: Path) -> Selector:
    """Names in quotes are refused, since Google's collector and Prometheus 2 cannot read them."""
    refusal = f'{quote(text)} is not a series selector such as {{job="web"}}'
    try:
        root, comments, _ = parse(text)
    except SourceError as error:
        raise Invalid(at, f"{refusal}; {error.located_in(text)}") from None
    if comments or not isinstance(root, Selector) or not _is_all_of(root, text):
        raise Invalid(at, f"{refusal}; keep only a metric name, matchers in braces, or both")
    if any(each.first.kind == "string" for each in root.matchers):
        raise Invalid(at, f"{refusal}; write names without quotes")
    return root


def _is_all_of(selector: Selector, text: str) -> bool:
    """False if the text also has parentheses, a sign, a range or a modifier."""
    return text[selector.first.start : (selector.closing_brace or selector.tail).end] == text.strip()
