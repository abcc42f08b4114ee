"""Makes an expression that names `cluster` read a series' own label of that name, which is `exported_cluster`.

The same goes for the other identity labels. For a series with no such label of its own, the result stays the same.
"""

from collections.abc import Iterator, Mapping

from monitoring.common.identity import exported
from monitoring.common.regexes import literal
from monitoring.common.text import inline
from monitoring.promql.functions import LABEL_FUNCTIONS
from monitoring.promql.parser import Expression, parse
from monitoring.promql.syntax import Edit, edited
from monitoring.promql.tree import Call, Matcher, Selector, strings_of, walk


def with_own_labels(expression: str, identity: Mapping[str, str], version: int) -> str:
    """The author of an expression that names the exported label knows how it is stored, so that one is not changed."""
    for label, value in identity.items():
        if label in expression and exported(label) not in expression:
            expression = edited(expression, _edits(expression, parse(expression, version), label, value))
    return expression


def _edits(source: str, parsed: Expression, label: str, value: str) -> Iterator[Edit]:
    for opening, labels in parsed.label_lists.items():
        if label in labels:
            yield Edit(opening.end, opening.end, f"{exported(label)}, ")
    for node in walk(parsed.root):
        if isinstance(node, Selector):
            yield from (edit for each in node.matchers if each.label == label for edit in _of_matcher(each, value))
        elif isinstance(node, Call) and node.function in LABEL_FUNCTIONS and _names(node, label):
            yield from _of_label_function(source, node, label, value)


def _of_matcher(matcher: Matcher, value: str) -> Iterator[Edit]:
    """A matcher that asks for this Kubernetes cluster, or for any value, holds for every series and stays."""
    own, is_negative = exported(matcher.label), matcher.operator.startswith("!")
    if not matcher.matches(value):
        yield Edit(matcher.first.start, matcher.first.end, f'{own}!="",{own}' if is_negative else own)
    elif is_negative and matcher.matches(""):
        yield Edit(matcher.first.start, matcher.first.end, own)


def _names(call: Call, label: str) -> bool:
    target, _, *sources = strings_of(call)
    return label in (target, *sources[: 1 if call.function == "label_replace" else None])


def _of_label_function(source: str, call: Call, label: str, value: str) -> Iterator[Edit]:
    """The function runs with the series' own value under `label`. What it leaves there is then exported again."""
    name, own, opening = inline(label), inline(exported(label)), call.opening_parenthesis
    comma = source.rindex(",", 0, call.operands[1].first.start)
    other_value = inline(f"{literal(value)}|(.*)")
    yield Edit(call.first.start, opening.end, f"label_replace(label_replace({call.function}(label_replace(")
    yield Edit(comma, comma + 1, f', {name}, "$1", {own}, "(.+)"),')
    restored = f'{name}, {inline(value.replace("$", "$$"))}, {name}, ".+"'
    yield Edit(call.last.start, call.last.end, f'), {own}, "$1", {name}, {other_value}), {restored})')
