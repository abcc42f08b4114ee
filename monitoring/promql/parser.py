"""Checks the grammar and the types of an expression, and collects its selectors."""

import math
from difflib import get_close_matches
from typing import NamedTuple

from monitoring.common.durations import milliseconds
from monitoring.common.problems import Invalid
from monitoring.promql.functions import AGGREGATIONS, FUNCTIONS, MATRIX, SCALAR, STRING, VECTOR, Signature
from monitoring.promql.selectors import NEEDS_VERSION_3, Selector, parse_label, parse_selector
from monitoring.promql.syntax import END, Cursor, SourceError, Token, unquote

_COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
_SET_OPERATORS = ("or", "and", "unless")
_LEVELS = (("or",), ("and", "unless"), _COMPARISONS, ("+", "-"), ("*", "/", "%", "atan2"), ("^",))
_PRECEDENCE = {operator: level for level, operators in enumerate(_LEVELS) for operator in operators}
_NOT_METRICS = ("bool", "on", "ignoring", "group_left", "group_right", "atan2")
_NOT_LABELS = ("without", "inf", "nan")
_LATEST_SECONDS = 2**63 // 10**9


class _Modifiers(NamedTuple):
    returns_bool: bool
    labels: list[str]
    is_grouped: bool


class Parser:
    """`version` is the major version of Prometheus whose syntax is allowed. Each method returns the type it read."""

    def __init__(self, tokens: list[Token], version: int) -> None:
        self.selectors: list[Selector] = []
        self._cursor, self._version = Cursor(tokens), version

    def parse(self) -> str:
        result = self._expression()
        if self._cursor.peek().kind != END:
            raise self._cursor.unexpected("an operator or the end")
        return result

    def _expression(self, lowest: int = 0) -> str:
        with self._cursor.nested():
            left = self._operand()
            while (level := _PRECEDENCE.get(self._cursor.peek().text.lower(), -1)) >= lowest:
                operator, modifiers = self._cursor.take(), self._modifiers()
                right = self._expression(level if operator.text == "^" else level + 1)
                left = _binary_type(operator, modifiers, left, right)
            return left

    def _modifiers(self) -> _Modifiers:
        returns_bool = self._keyword("bool") is not None
        matching = self._keyword("on", "ignoring")
        labels = self._labels() if matching else []
        group = matching and self._keyword("group_left", "group_right")
        if matching and group and self._cursor.peek().text == "(":
            shared = set(self._labels()) & set(labels)
            if shared and matching.text.lower() == "on":
                raise SourceError(group, f"{min(shared)} is in both on() and {group.text}(); remove it from one")
        return _Modifiers(returns_bool, labels, bool(group))

    def _operand(self) -> str:
        if sign := self._cursor.take_if("+", "-"):
            result = self._expression(_PRECEDENCE["^"])
            if result not in (SCALAR, VECTOR):
                raise SourceError(sign, f"{sign} cannot stand before {result}; remove it")
            return result
        if self._is_at_selector():
            self.selectors.append(parse_selector(self._cursor, self._version))
            return self._suffixes(VECTOR, is_selector=True)
        return self._suffixes(self._primary(), is_selector=False)

    def _is_at_selector(self) -> bool:
        token, following = self._cursor.peek(), self._cursor.peek(1).text.lower()
        word = token.text.lower()
        if token.kind != "name":
            return word == "{"
        is_aggregation = word in AGGREGATIONS and following in ("by", "without")
        return not (is_aggregation or following == "(" or word in ("inf", "nan", *_NOT_METRICS))

    def _primary(self) -> str:
        token = self._cursor.peek()
        word = token.text.lower()
        if token.kind in ("number", "duration") or word in ("inf", "nan"):
            self._number()
            return SCALAR
        if token.kind == "string":
            unquote(self._cursor.take())
            return STRING
        if token.kind == "name" and word not in _NOT_METRICS:
            return self._aggregation() if word in AGGREGATIONS else self._call()
        if not self._cursor.take_if("("):
            raise self._cursor.unexpected("an expression")
        result = self._expression()
        self._cursor.expect(")")
        return result

    def _aggregation(self) -> str:
        name = self._cursor.take()
        if grouping := self._keyword("by", "without"):
            self._labels()
        self._arguments(name, AGGREGATIONS[name.text.lower()])
        if not grouping and self._keyword("by", "without"):
            self._labels()
        return VECTOR

    def _call(self) -> str:
        name = self._cursor.take()
        if name.text not in FUNCTIONS:
            nearest = get_close_matches(name.text[:40].lower(), [*FUNCTIONS, *AGGREGATIONS], n=1, cutoff=0.8)
            advice = f'did you mean "{nearest[0]}"?' if nearest else "experimental ones are not supported"
            raise SourceError(name, f"{name} is not a stable PromQL function; {advice}")
        self._arguments(name, FUNCTIONS[name.text])
        return FUNCTIONS[name.text].result

    def _arguments(self, name: Token, signature: Signature) -> None:
        self._cursor.expect("(")
        arguments = [] if self._cursor.peek().text == ")" else [(self._cursor.peek(), self._expression())]
        while self._cursor.take_if(","):
            arguments.append((self._cursor.peek(), self._expression()))
        self._cursor.expect(")")
        _check_arguments(name, signature, arguments)

    def _suffixes(self, result: str, *, is_selector: bool) -> str:
        """Reads ranges, subqueries, `offset` and `@`."""
        takes_modifiers, seen = is_selector, set[str]()
        while token := self._cursor.take_if("[", "@") or self._keyword("offset"):
            if token.text == "[":
                self._range(token, result, is_bare_selector=is_selector and not seen)
                result, takes_modifiers, seen = MATRIX, True, set()
                continue
            if not takes_modifiers or token.text.lower() in seen:
                raise SourceError(token, f"{token} may stand once, right after a selector or a subquery; move it")
            seen.add(token.text.lower())
            self._time() if token.text == "@" else self._offset()
        return result

    def _range(self, bracket: Token, operand: str, *, is_bare_selector: bool) -> None:
        self._duration()
        is_subquery = self._cursor.take_if(":")
        if is_subquery and self._cursor.peek().text != "]":
            self._duration()
        self._cursor.expect("]")
        if operand != VECTOR:
            raise SourceError(bracket, f"a range cannot follow {operand}; remove it")
        if not is_subquery and not is_bare_selector:
            raise SourceError(bracket, "a range must come right after a selector; for a subquery write [5m:]")

    def _offset(self) -> None:
        self._cursor.take_if("-")
        self._duration(may_be_zero=self._version >= 3)

    def _time(self) -> None:
        if self._keyword("start", "end"):
            self._cursor.expect("(")
            self._cursor.expect(")")
            return
        self._cursor.take_if("+", "-")
        token = self._cursor.peek()
        if token.kind != "number" or self._number() >= _LATEST_SECONDS:
            raise SourceError(token, "@ takes a Unix time in seconds, start() or end()")

    def _duration(self, *, may_be_zero: bool = False) -> None:
        token = self._cursor.peek()
        if token.kind != "duration" and (token.kind != "number" or self._version < 3):
            raise self._cursor.unexpected("a duration such as 5m")
        seconds = _value(self._cursor.take())
        if seconds >= _LATEST_SECONDS or (seconds < 0.001 and not may_be_zero):
            raise SourceError(token, f"the duration {token} is out of range; use one between 1ms and 290y")

    def _number(self) -> float:
        token = self._cursor.take()
        if token.kind == "duration" and self._version < 3:
            raise SourceError(token, f"a duration as a number {NEEDS_VERSION_3}")
        return _value(token)

    def _labels(self) -> list[str]:
        self._cursor.expect("(")
        labels = []
        while self._cursor.peek().text != ")":
            if self._cursor.peek().text.lower() in _NOT_LABELS:
                raise self._cursor.unexpected("the name of a label")
            labels.append(parse_label(self._cursor, self._version))
            if not self._cursor.take_if(","):
                break
        self._cursor.expect(")")
        return labels

    def _keyword(self, *words: str) -> Token | None:
        return self._cursor.take() if self._cursor.peek().text.lower() in words else None


def _value(token: Token) -> float:
    """The value of a number, or the seconds of a duration."""
    if token.kind == "duration":
        try:
            return milliseconds(token.text) / 1000
        except Invalid as invalid:
            raise SourceError(token, invalid.problem.cause) from None
    is_hexadecimal = token.text[:2].lower() == "0x"
    value = int(token.text, 16) if is_hexadecimal else float(token.text)
    if token.kind == "number" and value >= (2**63 if is_hexadecimal else math.inf):
        raise SourceError(token, f"the number {token} is too large; use a smaller one")
    return value


def _check_arguments(name: Token, signature: Signature, arguments: list[tuple[Token, str]]) -> None:
    parameters = signature.parameters
    is_too_many = len(arguments) > len(parameters) and not signature.variadic
    if is_too_many or len(arguments) < len(parameters) - signature.optional:
        raise SourceError(name, f"{name.text} takes {', '.join(parameters) or 'no argument'}; correct its arguments")
    for index, (first, found) in enumerate(arguments):
        wanted = parameters[min(index, len(parameters) - 1)]
        if found != wanted:
            advice = "add a range such as [5m]" if (wanted, found) == (MATRIX, VECTOR) else "correct this argument"
            raise SourceError(first, f"{name.text} takes {wanted} here, not {found}; {advice}")


def _binary_type(operator: Token, modifiers: _Modifiers, left: str, right: str) -> str:
    word, has_scalar = operator.text.lower(), SCALAR in (left, right)
    if wrong := {left, right} - {SCALAR, VECTOR}:
        raise SourceError(operator, f"{operator} takes scalars and instant vectors, not {min(wrong)}")
    if modifiers.returns_bool and word not in _COMPARISONS:
        raise SourceError(operator, "only a comparison takes bool; remove it")
    if word in _COMPARISONS and left == right == SCALAR and not modifiers.returns_bool:
        raise SourceError(operator, f"a comparison of two scalars needs bool; write {word} bool")
    if has_scalar and modifiers.labels:
        raise SourceError(operator, "a scalar has no labels to match; remove on() or ignoring()")
    if word in _SET_OPERATORS and has_scalar:
        raise SourceError(operator, f"{operator} takes no scalar; wrap it in vector()")
    if word in _SET_OPERATORS and modifiers.is_grouped:
        raise SourceError(operator, f"{operator} takes no group_left or group_right; remove it")
    return SCALAR if left == right == SCALAR else VECTOR
