"""The nodes of a parsed template. The text between its actions has no node."""

from typing import NamedTuple

from monitoring.promql.syntax import Token


class Operand(NamedTuple):
    """A literal, a name, a variable, the dot or a pipeline in parentheses, and then the fields that are read from it.

    An operand such as `.Labels.pod` has no term of its own: `first` is then the first of its `fields`.
    """

    first: Token
    fields: list[Token]
    parenthesized: "Pipeline | None"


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
