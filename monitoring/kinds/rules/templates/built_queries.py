"""Scopes a query that a template builds with `printf` or `print`, if its values only fill the strings of matchers.

The scope is added to the fixed text. Each value loses its quotes and backslashes as the template runs, so that no
value can end its string and add a selector.
"""

import re
from collections.abc import Iterator

from monitoring.common.problems import Path
from monitoring.common.regexes import literal
from monitoring.common.text import inline
from monitoring.kinds.rules.templates.tree import BuiltQuery, Operand
from monitoring.promql.parser import parse
from monitoring.promql.scoping import RUN_TIME_VALUE, Scoper
from monitoring.promql.syntax import Edit, SourceError, unquote
from monitoring.promql.tree import Matcher, Selector, walk

_VERB = re.compile(r"%%|%[0-9.]{0,5}[a-z]")
_ENDS_A_STRING = "[\"'`\\\\\n]"


def scoping_edits(query: BuiltQuery, scoper: Scoper, at: Path) -> list[Edit]:
    """Raises `SourceError`."""
    text, values, verbs = _of_printf(query) if query.format else _of_print(query)
    matchers = list(_matchers_with_values(text, scoper.version))
    if not len(matchers) == text.count(RUN_TIME_VALUE) == len(verbs) == len(values) + bool(query.piped):
        raise SourceError(query.function, "its values may only stand in the quotes of a matcher")
    layout = scoper.scoped(text, at).replace("%", "%%").replace(RUN_TIME_VALUE, "%s")
    edits = [Edit(query.function.start, query.function.end, f"printf {inline(layout)}")]
    texts = query.arguments[:1] if query.format else (each for each in query.arguments if each.first.kind == "string")
    edits += (Edit(each.first.start, each.end, "") for each in texts)
    cleaners = [_cleaner(verb, matcher, scoper) for verb, matcher in zip(verbs, matchers, strict=True)]
    for value, cleaner in zip(values, cleaners, strict=False):
        edits += (Edit(value.first.start, value.first.start, "("), Edit(value.end, value.end, f"{cleaner})"))
    if query.piped:
        edits.append(Edit(query.piped.end, query.piped.end, cleaners[-1]))
    return edits


def _of_printf(query: BuiltQuery) -> tuple[str, list[Operand], list[str]]:
    """The query with a mark for each value, the operands that give the values, and the verb of each."""
    verbs: list[str] = []

    def marked(verb: re.Match[str]) -> str:
        if verb[0] == "%%":
            return "%"
        verbs.append("%v" if verb[0] == "%q" else verb[0])
        return f'"{RUN_TIME_VALUE}"' if verb[0] == "%q" else RUN_TIME_VALUE

    return _VERB.sub(marked, unquote(query.arguments[0].first)), query.arguments[1:], verbs


def _of_print(query: BuiltQuery) -> tuple[str, list[Operand], list[str]]:
    values = [each for each in query.arguments if each.first.kind != "string"]
    text = "".join(unquote(each.first) if each.first.kind == "string" else RUN_TIME_VALUE for each in query.arguments)
    return text + RUN_TIME_VALUE * bool(query.piped), values, ["%v"] * (len(values) + bool(query.piped))


def _matchers_with_values(text: str, version: int) -> Iterator[Matcher]:
    """Each matcher as often as the text of its value has the mark, in the order of the text."""
    for node in walk(parse(text, version).root):
        for matcher in node.matchers if isinstance(node, Selector) else ():
            yield from [matcher] * matcher.last.text.count(RUN_TIME_VALUE)


def _cleaner(verb: str, matcher: Matcher, scoper: Scoper) -> str:
    """A matcher on an identity label reads the exported one, which is empty for a series with no value of its own."""
    identity = scoper.scope.own_labels.get(matcher.label) if matcher.value == RUN_TIME_VALUE else None
    removed = f"^{literal(identity)}$|{_ENDS_A_STRING}" if identity else _ENDS_A_STRING
    return f' | printf "{verb}" | reReplaceAll {inline(removed)} ""'
