"""Parses a template with the checks of Go's text/template, and finds the calls of `query`."""

import math
import re
from collections.abc import Collection
from difflib import get_close_matches

from monitoring.kinds.rules.templates.functions import FUNCTIONS
from monitoring.kinds.rules.templates.lexer import tokenize
from monitoring.kinds.rules.templates.tree import Action, Block, BuiltQuery, Command, Operand, Pipeline, Query
from monitoring.promql.syntax import END, Cursor, SourceError, Token, unquote

CONSTANTS = ("true", "false", "nil")
_LITERALS = ("string", "character", "number", "dot")
_NAMED_TEMPLATES = ("define", "block", "template")
_INTEGER = re.compile(r"[-+]?(?:0[xX][0-9a-fA-F]{1,15}|0[0-7]{0,20}|[1-9][0-9]{0,17})")


def parse_template(template: str) -> list[Action]:
    """Raises `SourceError`."""
    return Parser(tokenize(template), FUNCTIONS).parse()


class Parser:
    predefined: tuple[str, ...] = ("$", "$labels", "$externalLabels", "$externalURL", "$value")
    chained: tuple[str, ...] = ("if",)
    """The keywords that may follow the `else` of their own block."""

    def __init__(self, tokens: list[Token], functions: Collection[str]) -> None:
        self.queries: list[Query] = []
        self._cursor, self._functions = Cursor(tokens), functions
        self._variables = dict.fromkeys(self.predefined)
        self._loops = 0

    def parse(self) -> list[Action]:
        actions = self._actions()
        if self._cursor.peek().kind != END:
            raise SourceError(self._cursor.peek(), f"{self._cursor.peek()} has no if, range or with; remove it")
        return actions

    def _actions(self) -> list[Action]:
        """Reads up to an `else`, an `end` or the end of the template."""
        actions: list[Action] = []
        while (token := self._cursor.peek()).kind != END and token.text not in ("else", "end"):
            if token.text in ("if", "range", "with"):
                actions.append(self._block(self._cursor.take()))
            elif token.text in _NAMED_TEMPLATES:
                actions.append(self._named_template(self._cursor.take()))
            elif self._loops and self._cursor.take_if("break", "continue"):
                self._close()
            else:
                actions.append(self._pipeline())
                self._close()
        return actions

    def _named_template(self, keyword: Token) -> Pipeline:
        """Named templates can call each other without end, and an evaluator may share them among all tenants' rules."""
        raise SourceError(keyword, "named templates are not supported; write their text in place")

    def _block(self, keyword: Token) -> Block:
        known, is_loop = len(self._variables), keyword.text == "range"
        with self._cursor.nested():
            pipeline = self._pipeline(most_variables=2 if is_loop else 1)
            self._close()
            start = self._cursor.last.end
            self._loops += is_loop
            body = self._actions()
            self._loops -= is_loop
            block = Block(keyword, pipeline, body, self._cursor.peek().start - start, self._end_block(keyword))
        while len(self._variables) > known:
            self._variables.popitem()
        return block

    def _end_block(self, keyword: Token) -> list[Action]:
        """Returns the actions after `else`."""
        otherwise: list[Action] = []
        if self._cursor.take_if("else"):
            if keyword.text in self.chained and self._cursor.peek().text == keyword.text:
                return [self._block(self._cursor.take())]
            self._close()
            otherwise = self._actions()
        if not self._cursor.take_if("end"):
            raise SourceError(keyword, f"this {keyword.text} is never closed; add {{{{ end }}}}")
        self._close()
        return otherwise

    def _close(self) -> None:
        if self._cursor.peek().kind != "closing":
            raise self._cursor.unexpected('"}}"')
        self._cursor.take()

    def _pipeline(self, most_variables: int = 1) -> Pipeline:
        variables = self._declarations(most_variables)
        assigns = bool(variables) and self._cursor.last.text == "="
        commands = [self._command()]
        while self._cursor.take_if("|"):
            commands.append(self._command())
            first = commands[-1][0].first
            if first.kind in _LITERALS or first.text in CONSTANTS:
                raise SourceError(first, f"{first} is not a function, so nothing can be piped to it")
        for index, command in enumerate(commands):
            calls = (each.first for each in command if each.first.text == "query")
            self.queries += (_query(call, commands[max(0, index - 2) : index], command) for call in calls)
        return Pipeline(variables, assigns, commands)

    def _declarations(self, most: int) -> list[Token]:
        peek = self._cursor.peek
        count = 2 if most == 2 and peek(1).text == "," else 1
        names = [peek(2 * index) for index in range(count)]
        if all(name.kind == "variable" for name in names) and peek(2 * count - 1).text in (":=", "="):
            self._variables |= dict.fromkeys(name.text for name in names)
            for _ in range(2 * count):
                self._cursor.take()
            return names
        return []

    def _command(self) -> Command:
        operands: Command = []
        end = -1
        while not operands or (self._cursor.peek().kind != "closing" and self._cursor.peek().text not in ("|", ")")):
            if self._cursor.peek().start == end:
                raise self._cursor.unexpected("a space")
            operands.append(self._operand())
            end = self._cursor.last.end
        return operands

    def _operand(self) -> Operand:
        first, parenthesized = self._cursor.peek(), self._term()
        fields = [first] if first.kind == "field" else []
        while self._cursor.peek().kind == "field" and self._cursor.peek().start == self._cursor.last.end:
            fields.append(self._cursor.take())
            if first.kind in _LITERALS or first.text in CONSTANTS:
                raise SourceError(fields[-1], f"{first} has no fields; remove {fields[-1]}")
        return Operand(first, fields, parenthesized, self._cursor.last.end)

    def _term(self) -> Pipeline | None:
        """Returns the pipeline of a term in parentheses."""
        if self._cursor.take_if("("):
            with self._cursor.nested():
                pipeline = self._pipeline()
            self._cursor.expect(")")
            return pipeline
        token = self._cursor.peek()
        if token.kind in ("symbol", "closing"):
            raise self._cursor.unexpected("a value")
        if token.kind == "variable" and token.text not in self._variables:
            raise SourceError(token, f"the variable {token} is not defined; {_advice(token, self._variables)}")
        if token.kind == "name" and token.text not in CONSTANTS and token.text not in self._functions:
            raise SourceError(token, f"{token} is not a template function; {_advice(token, self._functions)}")
        _check_literal(token)
        self._cursor.take()
        return None


def _query(call: Token, before: list[Command], command: Command) -> Query:
    """`before` are the last two commands whose result is piped to `command`."""
    if command[0].first != call or len(command) != (1 if before else 2):
        return Query(call)
    source = before or [command[1:]]
    while len(source) == len(source[0]) == 1 and source[0][0].parenthesized and not source[0][0].fields:
        source = source[0][0].parenthesized.commands
    (head, *arguments), piped = source[-1], source[-2][-1] if source[1:] else None
    if head.first.kind == "string" and not arguments:
        return Query(call, literal=head.first)
    has_format = head.first.text == "printf" and arguments and arguments[0].first.kind == "string"
    is_built = (has_format or head.first.text == "print") and not head.fields
    return Query(call, built=BuiltQuery(head.first, arguments, piped) if is_built else None)


def _check_literal(token: Token) -> None:
    if token.kind == "string":
        unquote(token)
    # Go takes one escape in single quotes, even where several would spell one character.
    if token.kind == "character" and (len(unquote(token)) != 1 or token.text.count("\\", 3)):
        raise SourceError(token, "single quotes hold one character; use double quotes")
    if token.kind == "number" and not _INTEGER.fullmatch(token.text):
        is_decimal_fraction = "x" not in token.text.lower() and not token.text.lstrip("+-").isdigit()
        if not is_decimal_fraction or math.isinf(float(token.text)):
            raise SourceError(token, f"{token} is not a number that a template can hold; correct it")


def _advice(token: Token, known: Collection[str]) -> str:
    nearest = get_close_matches(token.text[:40], known, n=1)
    return f'did you mean "{nearest[0]}"?' if nearest else "see Prometheus's template reference"
