"""Parses an expression into a tree, and checks its types."""

import math
import re
from difflib import get_close_matches
from typing import NamedTuple

from monitoring.common.durations import LONGEST_MS, milliseconds
from monitoring.common.problems import Invalid
from monitoring.promql.functions import (
    AGGREGATIONS,
    COMPARISONS,
    FUNCTIONS,
    MATRIX,
    SCALAR,
    SET_OPERATORS,
    STRING,
    TRIMS,
    VECTOR,
    Signature,
)
from monitoring.promql.lexer import tokenize
from monitoring.promql.selectors import NEEDS_VERSION_3, parse_label, parse_selector
from monitoring.promql.syntax import END, Cursor, SourceError, Token, unquote
from monitoring.promql.tree import (
    Aggregation,
    Binary,
    Call,
    Literal,
    Matching,
    Negation,
    Node,
    Selector,
    Subquery,
    Timed,
)

_LEVELS = (("or",), ("and", "unless"), (*COMPARISONS, *TRIMS), ("+", "-"), ("*", "/", "%", "atan2"), ("^",))
_PRECEDENCE = {operator: level for level, operators in enumerate(_LEVELS) for operator in operators}
_NOT_METRICS = ("bool", "on", "ignoring", "group_left", "group_right", "atan2")
_NOT_LABELS = ("without", "inf", "nan")
_LATEST_SECONDS = LONGEST_MS // 1000
_SHORTEST_STEP = 0.001
_OCTAL = re.compile("0[0-7]{1,20}")


class Expression(NamedTuple):
    """`label_lists` has the labels after each `by`, `on` or similar word, by the parenthesis that opens them."""

    root: Node
    comments: list[Token]
    label_lists: dict[Token, list[str]]


def parse(source: str, version: int = 3) -> Expression:
    """Raises `SourceError`. `version` is the major version of Prometheus whose syntax is allowed."""
    tokens, comments = tokenize(source)
    parser = _Parser(tokens, version)
    return Expression(parser.parse(), comments, parser.label_lists)


class _Parser:
    def __init__(self, tokens: list[Token], version: int) -> None:
        self._cursor, self._version = Cursor(tokens), version
        self.label_lists: dict[Token, list[str]] = {}

    def parse(self) -> Node:
        root = self._expression()
        if self._cursor.peek().kind != END:
            raise self._cursor.unexpected("an operator or the end")
        return root

    def _expression(self, lowest: int = 0) -> Node:
        with self._cursor.nested():
            first, left = self._cursor.peek(), self._operand()
            while (level := _PRECEDENCE.get(self._cursor.peek().text.lower(), -1)) >= lowest:
                operator, returns_bool, matching = self._cursor.take(), bool(self._keyword("bool")), self._matching()
                if operator.text in TRIMS and self._version < 3:
                    raise SourceError(operator, f"{operator} {NEEDS_VERSION_3}")
                operands = [left, self._expression(level if operator.text == "^" else level + 1)]
                result = SCALAR if operands[0].type == operands[1].type == SCALAR else VECTOR
                left = Binary(result, first, self._cursor.last, operands, operator.text.lower(), returns_bool, matching)
                _check_binary(left, operator)
            return left

    def _matching(self) -> Matching:
        keyword = self._keyword("on", "ignoring")
        labels = self._labels() if keyword else []
        group = keyword and self._keyword("group_left", "group_right")
        included = self._labels() if group and self._cursor.peek().text == "(" else []
        if keyword == "on" and (shared := set(included) & set(labels)):
            raise SourceError(self._cursor.last, f"{min(shared)} is in both on() and {group}(); remove it from one")
        return Matching(keyword == "on", labels, group, included)

    def _operand(self) -> Node:
        first = self._cursor.peek()
        if self._cursor.take_if("+", "-"):
            return self._signed(first, self._expression(_PRECEDENCE["^"]))
        node = parse_selector(self._cursor, self._version) if self._is_at_selector() else self._primary()
        while (token := self._cursor.peek()).text.lower() in ("[", "offset", "@"):
            timed = node if isinstance(node, Timed) and node.last is self._cursor.last else None
            if self._cursor.take().text == "[":
                node = self._with_range(first, token, node, is_bare=timed is not None)
            else:
                self._add_modifier(token, timed)
            node.last = self._cursor.last
        return node

    def _signed(self, sign: Token, operand: Node) -> Node:
        if operand.type not in (SCALAR, VECTOR):
            raise SourceError(sign, f"{sign} cannot stand before {operand.type}; remove it")
        if sign.text == "+":
            return operand
        if isinstance(operand, Literal):
            return Literal(SCALAR, sign, self._cursor.last, [], -float(operand.value))
        return Negation(operand.type, sign, self._cursor.last, [operand])

    def _is_at_selector(self) -> bool:
        token, following = self._cursor.peek(), self._cursor.peek(1).text.lower()
        word = token.text.lower()
        if token.kind != "name":
            return word == "{"
        is_aggregation = word in AGGREGATIONS and following in ("by", "without")
        return not (is_aggregation or following == "(" or word in ("inf", "nan", *_NOT_METRICS))

    def _primary(self) -> Node:
        token = self._cursor.peek()
        word = token.text.lower()
        if token.kind in ("number", "duration") or word in ("inf", "nan"):
            return Literal(SCALAR, token, token, [], self._number())
        if token.kind == "string":
            return Literal(STRING, token, token, [], unquote(self._cursor.take()))
        if token.kind == "name" and word not in _NOT_METRICS:
            return self._aggregation() if word in AGGREGATIONS else self._call()
        if not self._cursor.take_if("("):
            raise self._cursor.unexpected("an expression")
        inner = self._expression()
        self._cursor.expect(")")
        return inner

    def _aggregation(self) -> Aggregation:
        name, keyword = self._cursor.take(), self._keyword("by", "without")
        labels = self._labels() if keyword else []
        arguments = self._arguments(name, AGGREGATIONS[name.text.lower()])
        if not keyword:
            keyword = self._keyword("by", "without")
            labels = self._labels() if keyword else []
        return Aggregation(VECTOR, name, self._cursor.last, arguments, name.text.lower(), keyword == "without", labels)

    def _call(self) -> Call:
        name, opening = self._cursor.take(), self._cursor.peek()
        if name.text not in FUNCTIONS:
            nearest = get_close_matches(name.text[:40].lower(), [*FUNCTIONS, *AGGREGATIONS], n=1, cutoff=0.8)
            advice = f'did you mean "{nearest[0]}"?' if nearest else "experimental ones are not supported"
            raise SourceError(name, f"{name} is not a stable PromQL function; {advice}")
        arguments = self._arguments(name, FUNCTIONS[name.text])
        return Call(FUNCTIONS[name.text].result, name, self._cursor.last, arguments, name.text, opening)

    def _arguments(self, name: Token, signature: Signature) -> list[Node]:
        self._cursor.expect("(")
        arguments = [] if self._cursor.peek().text == ")" else [self._expression()]
        while self._cursor.take_if(","):
            arguments.append(self._expression())
        self._cursor.expect(")")
        _check_arguments(name, signature, arguments)
        return arguments

    def _with_range(self, first: Token, bracket: Token, operand: Node, *, is_bare: bool) -> Node:
        """With `is_bare`, the operand is a selector or a subquery that has no parentheses around it."""
        seconds, colon = self._length(), self._cursor.take_if(":")
        step = self._length() if colon and self._cursor.peek().text != "]" else 0.0
        closing = self._cursor.expect("]")
        if operand.type != VECTOR:
            raise SourceError(bracket, f"a range cannot follow {operand.type}; remove it")
        if 0 < step < _SHORTEST_STEP:
            raise SourceError(bracket, "the step of this subquery is under 1ms, which no store can evaluate; raise it")
        if colon:
            return Subquery(MATRIX, first, closing, [operand], step, range=seconds)
        if not (is_bare and isinstance(operand, Selector)) or operand.offset or isinstance(operand.at, float):
            raise SourceError(bracket, "a range must come right after a selector; for a subquery write [5m:]")
        operand.type, operand.range = MATRIX, seconds
        return operand

    def _add_modifier(self, keyword: Token, node: Timed | None) -> None:
        if not node or (node.at is not None if keyword.text == "@" else node.offset):
            raise SourceError(keyword, f"{keyword} may stand once, right after a selector or a subquery; move it")
        if keyword.text == "@":
            node.at = self._time()
        else:
            node.offset = self._duration() if self._version >= 3 else self._sign("-") * self._length()

    def _time(self) -> float | str:
        if keyword := self._keyword("start", "end"):
            self._cursor.expect("(")
            self._cursor.expect(")")
            return keyword
        sign, token = self._sign("+", "-"), self._cursor.peek()
        seconds = self._number() if token.kind in ("number", "duration") else math.inf
        if seconds >= 2**63:
            raise SourceError(token, "@ takes a Unix time in seconds, start() or end()")
        return sign * seconds or 0.0

    def _length(self) -> float:
        token, seconds = self._cursor.peek(), self._duration()
        if seconds <= 0:
            raise SourceError(token, "this duration must be above zero; use one such as 5m")
        return seconds

    def _duration(self) -> float:
        sign = 1
        while self._version >= 3 and self._cursor.peek().text in ("+", "-"):
            sign *= self._sign("+", "-")
        token = self._cursor.peek()
        if token.kind != "duration" and (token.kind != "number" or self._version < 3):
            raise self._cursor.unexpected("a duration such as 5m")
        seconds = _value(self._cursor.take())
        if seconds >= _LATEST_SECONDS:
            raise SourceError(token, f"the duration {token} is out of range; use one of at most 290y")
        return sign * seconds or 0.0

    def _sign(self, *signs: str) -> int:
        return -1 if self._keyword(*signs) == "-" else 1

    def _number(self) -> float:
        token = self._cursor.take()
        if token.kind == "duration" and self._version < 3:
            raise SourceError(token, f"a duration as a number {NEEDS_VERSION_3}")
        if "_" in token.text and self._version < 3:
            raise SourceError(token, f"a number with _ {NEEDS_VERSION_3}")
        return _value(token)

    def _labels(self) -> list[str]:
        opening, labels = self._cursor.expect("("), []
        while (token := self._cursor.peek()).text != ")":
            if token.text.lower() in _NOT_LABELS or (token.kind == "string" and not unquote(token)):
                raise self._cursor.unexpected("the name of a label")
            may_have_colon = token.kind == "name" and self._version >= 3
            labels.append(self._cursor.take().text if may_have_colon else parse_label(self._cursor, self._version))
            if not self._cursor.take_if(","):
                break
        self._cursor.expect(")")
        self.label_lists[opening] = labels
        return sorted(labels)

    def _keyword(self, *words: str) -> str:
        """Take the next token if it is one of the words in any case. Return that word, or an empty string."""
        return self._cursor.take().text.lower() if self._cursor.peek().text.lower() in words else ""


def _value(token: Token) -> float:
    """The value of a number, or the seconds of a duration."""
    if token.kind == "duration":
        try:
            return milliseconds(token.text) / 1000
        except Invalid as invalid:
            raise SourceError(token, invalid.problem.cause) from None
    digits = token.text.replace("_", "")
    base = 16 if digits[:2].lower() == "0x" else 8 if _OCTAL.fullmatch(digits) else 10
    value = float(digits) if base == 10 else int(digits, base)
    if token.kind == "number" and value >= (math.inf if base == 10 else 2**63):
        raise SourceError(token, f"the number {token} is too large; use a smaller one")
    return float(value)


def _check_arguments(name: Token, signature: Signature, arguments: list[Node]) -> None:
    parameters = signature.parameters
    is_too_many = len(arguments) > len(parameters) and not signature.variadic
    if is_too_many or len(arguments) < len(parameters) - signature.optional:
        raise SourceError(name, f"{name.text} takes {', '.join(parameters) or 'no argument'}; correct its arguments")
    for index, argument in enumerate(arguments):
        wanted, found = parameters[min(index, len(parameters) - 1)], argument.type
        if found != wanted:
            advice = "add a range such as [5m]" if (wanted, found) == (MATRIX, VECTOR) else "correct this argument"
            raise SourceError(argument.first, f"{name.text} takes {wanted} here, not {found}; {advice}")


def _check_binary(node: Binary, token: Token) -> None:
    types = {operand.type for operand in node.operands}
    if wrong := types - {SCALAR, VECTOR}:
        raise SourceError(token, f"{token} takes scalars and instant vectors, not {min(wrong)}")
    if node.returns_bool and node.operator not in COMPARISONS:
        raise SourceError(token, "only a comparison takes bool; remove it")
    if node.operator in COMPARISONS and node.type == SCALAR and not node.returns_bool:
        raise SourceError(token, f"a comparison of two scalars needs bool; write {node.operator} bool")
    if SCALAR in types and node.matching.labels:
        raise SourceError(token, "a scalar has no labels to match; remove on() or ignoring()")
    if node.operator in SET_OPERATORS and SCALAR in types:
        raise SourceError(token, f"{token} takes no scalar; wrap it in vector()")
    if node.operator in SET_OPERATORS and node.matching.group:
        raise SourceError(token, f"{token} takes no group_left or group_right; remove it")
