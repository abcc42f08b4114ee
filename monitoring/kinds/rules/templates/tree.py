"""The nodes of a parsed template. The text between its actions has no node."""

from collections.abc import Iterator
from typing import NamedTuple

from monitoring.promql.syntax import Token


class Operand(NamedTuple):
    """A literal, a name, a variable, the dot or a pipeline in parentheses, and then the fields that are read from it.

    An operand such as `.Labels.pod` has no term of its own: `first` is then the first of its `fields`.
    `end` is the offset in the template at which it ends.
    """

    first: Token
    fields: list[Token]
    parenthesized: "Pipeline | None"
    end: int = 0


Command = list[Operand]


class Pipeline(NamedTuple):
    """The pipeline declares its `variables`, or with `assigns` gives new values to existing ones."""

    variables: list[Token]
    assigns: bool
    commands: list[Command]


class Block(NamedTuple):
    """An `if`, `with` or `range`. `length` is that of the source of its `body`."""

    keyword: Token
    pipeline: Pipeline
    body: "list[Action]"
    length: int
    otherwise: "list[Action]"


Action = Pipeline | Block


class BuiltQuery(NamedTuple):
    """A call of `printf` or `print` whose text is a query. `piped` ends the pipeline that gives its last argument."""

    function: Token
    arguments: list[Operand]
    piped: Operand | None

    @property
    def format(self) -> Token | None:
        return self.arguments[0].first if self.function.text == "printf" else None


class Query(NamedTuple):
    """A call of `query`. Its argument is a string `literal`, or is `built` in place, or comes from elsewhere."""

    call: Token
    literal: Token | None = None
    built: BuiltQuery | None = None


def commands_in(actions: list[Action]) -> Iterator[Command]:
    """Every command, also of the blocks and of the pipelines in parentheses."""
    for action in actions:
        if isinstance(action, Block):
            yield from commands_in([action.pipeline, *action.body, *action.otherwise])
            continue
        for command in action.commands:
            yield command
            yield from commands_in([each.parenthesized for each in command if each.parenthesized])
