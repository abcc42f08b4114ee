"""`collection.filter`: series selectors, and the relabel rules that let through what matches one of them."""

import json
import re
from typing import NamedTuple

from monitoring.common.models import Json
from monitoring.common.problems import Invalid, Path, Problem, quote
from monitoring.common.regexes import literal, loadable
from monitoring.relabel.builders import keep, write
from monitoring.scrape.notes import Notes
from monitoring.settings.models import Filter

_AT = ("collection", "filter", "matchOneOf")
_FAILS, _PASSES = "__tmp_filter_fails", "__tmp_filter_passes"
_STRING = r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|`[^`]*+`"""
_GAP = r"[ \t\r\n]*+"
_MATCHER = rf"[a-zA-Z_]\w*+{_GAP}(?:=~|!~|!=|=){_GAP}(?:{_STRING}){_GAP}(?:,{_GAP}|(?=\}}))"
_SELECTOR = re.compile(rf"{_GAP}(?:[a-zA-Z_:][\w:]*+)?{_GAP}(?:\{{{_GAP}(?:{_MATCHER})*+\}})?{_GAP}", re.ASCII)


class Matcher(NamedTuple):
    label: str
    regex: str
    negated: bool


def selectors(filter: Filter) -> list[list[Matcher]]:
    """The selectors in force. All are checked, in force or not."""
    notes = Notes()
    parsed = [_matchers(text, (*_AT, index), notes) for index, text in enumerate(filter.match_one_of)]
    return parsed if filter.enable_match_one_of else []


def filter_warnings(filter: Filter) -> list[Problem]:
    if filter.match_one_of and not filter.enable_match_one_of:
        return [Problem(_AT, "is not enabled; set collection.filter.enableMatchOneOf: true, or remove it")]
    return []


def write_rules(filter: Filter) -> list[Json]:
    """Relabeling has no "or", so each selector's verdict is gathered in a scratch label."""
    rules: list[Json] = []
    for matchers in selectors(filter):
        # One mark for each matcher that fails. A positive one marks first, and takes its mark back on a match.
        marks = [f"{_FAILS}_{index}" for index in range(len(matchers))]
        for mark, (label, regex, negated) in zip(marks, matchers, strict=True):
            rules.append({"target_label": mark, "replacement": "" if negated else "x"})
            rules.append(write(mark, [label], regex=regex, replacement="x" if negated else ""))
        rules.append(write(_PASSES, marks, regex=";*", replacement="x"))
    # The first clearing keeps a monitor from marking its own series as passed.
    clear = {"action": "labeldrop", "regex": "__tmp_filter_.+"}
    return rules and [clear, *rules, keep([_PASSES], "x"), clear]


def _matchers(text: str, at: Path, notes: Notes) -> list[Matcher]:
    import promql_parser as promql  # Most configs have no filter, and need not load it.

    advice = f'{quote(text)} is not a series selector such as {{job="web"}}'
    if not text.strip() or not _SELECTOR.fullmatch(text):  # The library would also read a query, and hangs on some.
        raise Invalid(at, f"{advice}; check its braces and quotes")
    try:
        selector = promql.parse(_for_library(text))
    except ValueError as error:
        raise Invalid(at, f"{advice} ({quote(str(error))[1:-1]})") from None
    if not isinstance(selector, promql.VectorSelector):
        raise Invalid(at, f"{advice}; check its braces and quotes")
    matchers = [Matcher("__name__", loadable(selector.name), False)] if selector.name else []
    for matcher in selector.matchers.matchers[1:]:
        regex = matcher.value if matcher.op in (promql.MatchOp.Re, promql.MatchOp.NotRe) else literal(matcher.value)
        negated = matcher.op in (promql.MatchOp.NotEqual, promql.MatchOp.NotRe)
        matchers.append(Matcher(matcher.name, notes.regex(regex, at), negated))
    return matchers


def _for_library(text: str) -> str:
    """It refuses `{job!="x"}`, as a query must, so a matcher is put first. It also reads escapes in backquotes."""
    quoted = re.sub(_STRING, lambda s: json.dumps(s[0][1:-1], ensure_ascii=False) if s[0][0] == "`" else s[0], text)
    return quoted.replace("{", '{first="x",', 1)
