"""Which fields of an alert, or of a query's sample, a template reads."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from monitoring.kinds.rules.templates.tree import Action, Block, Command, Operand, Pipeline
from monitoring.promql.syntax import unquote

Field = tuple[str, ...]
"""It starts with `alert` or `sample`, as in `("alert", "Labels", "pod")`. It is empty for an unknown value."""
ALERT, SAMPLE = ("alert",), ("sample",)
_PREDEFINED = {
    "$": ALERT,
    "$labels": (*ALERT, "Labels"),
    "$value": (*ALERT, "Value"),
    "$externalLabels": (*ALERT, "ExternalLabels"),
    "$externalURL": (*ALERT, "ExternalURL"),
}
_CHOICES = ("and", "or", "not", "eq", "ne", "lt", "le", "gt", "ge", "match")


class Use(NamedTuple):
    """With `is_printed`, the field becomes part of the text, and no condition around it asks whether it is set."""

    field: Field
    is_printed: bool


def uses_in(actions: list[Action]) -> Iterator[Use]:
    return _uses(actions, ALERT, dict(_PREDEFINED), frozenset())


def _uses(actions: list[Action], dot: Field, variables: dict[str, Field], tested: frozenset[Field]) -> Iterator[Use]:
    for action in actions:
        pipeline = action.pipeline if isinstance(action, Block) else action
        fields = list(_fields_in(pipeline, dot, variables))
        is_text = action is pipeline and not pipeline.variables and not any(map(_is_choice, pipeline.commands))
        yield from (Use(each, is_text and each not in tested) for each in fields)
        is_range = isinstance(action, Block) and action.keyword.text == "range"
        value = _result(pipeline, dot, variables, is_range=is_range)
        variables |= {each.text: value if each is pipeline.variables[-1] else () for each in pipeline.variables}
        if isinstance(action, Block):
            inner = dot if action.keyword.text == "if" else value
            yield from _uses(action.body, inner, variables, tested.union(fields))
            yield from _uses(action.otherwise, dot, variables, tested.union(fields))


def _is_choice(command: Command) -> bool:
    nested = (each for operand in command if operand.parenthesized for each in operand.parenthesized.commands)
    return command[0].first.text in _CHOICES or any(map(_is_choice, nested))


def _result(pipeline: Pipeline, dot: Field, variables: Mapping[str, Field], *, is_range: bool) -> Field:
    """The pipeline's value, or for a range each of its elements."""
    head, *arguments = pipeline.commands[-1]
    if head.first.text in (("query", "sortByLabel") if is_range else ("first",)):
        return SAMPLE
    return () if is_range or arguments else _field(head, dot, variables)


def _fields_in(pipeline: Pipeline, dot: Field, variables: Mapping[str, Field]) -> Iterator[Field]:
    for command in pipeline.commands:
        fields = [_field(each, dot, variables) for each in command]
        if [each.first.kind for each in command[2:]] == ["string"] and command[0].first.text == "index" and fields[1]:
            fields[1] += (unquote(command[2].first),)
        yield from filter(None, fields)
        for nested in filter(None, (each.parenthesized for each in command)):
            yield from _fields_in(nested, dot, variables)


def _field(operand: Operand, dot: Field, variables: Mapping[str, Field]) -> Field:
    start = dot if operand.first.kind in ("dot", "field") else variables.get(operand.first.text, ())
    return start and (*start, *(each.text[1:] for each in operand.fields))
