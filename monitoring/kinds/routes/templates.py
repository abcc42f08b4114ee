"""Checks the templates of an integration, and bounds the text and the time that they take for each alert.

The analysis is that of a rule's templates. The body of a `range` over the alerts counts once, and nothing in it may
read all the alerts again, so the cost of a notification grows no faster than the number of its alerts.
"""

from collections import ChainMap

from monitoring.common.notes import CheckNotes
from monitoring.common.problems import Invalid, Path, format_bytes
from monitoring.common.sizes import LABELS_OF_A_SERIES
from monitoring.kinds.routes import template_values as notification
from monitoring.kinds.rules.templates import cost, values
from monitoring.kinds.rules.templates.lexer import tokenize
from monitoring.kinds.rules.templates.parser import Parser
from monitoring.kinds.rules.templates.tree import Operand, Pipeline
from monitoring.kinds.rules.templates.values import Kind, Value
from monitoring.promql.cost import TooCostly
from monitoring.promql.syntax import SourceError, Token

MAX_BYTES, MAX_STEPS = 128 * 2**10, 50_000


class Budget:
    """What the templates of one integration have taken so far."""

    def __init__(self, notes: CheckNotes) -> None:
        self.bytes = self.steps = 0
        self.notes = notes

    def add_template(self, source: str, at: Path, *, steps_per_value: int = 0) -> None:
        """`steps_per_value` is the added cost of each value that the template prints."""
        if "{{" not in source:
            return
        try:
            actions = _Parser(tokenize(source), notification.FUNCTIONS).parse()
            _Analysis(self, set(cost.reassigned(actions)), steps_per_value).actions(actions, notification.DATA)
        except TooCostly as error:
            raise Invalid(at, error.located_in(source), "LimitExceeded") from None
        except SourceError as error:
            raise Invalid(at, error.located_in(source).replace("index $labels", "index .Labels")) from None

    def spend(self, token: Token, *, size: int = 0, steps: int = 0) -> None:
        self.bytes += size
        self.steps += steps
        if self.bytes > MAX_BYTES or self.steps > MAX_STEPS:
            limit = format_bytes(MAX_BYTES) if self.bytes > MAX_BYTES else f"{MAX_STEPS:,} steps"
            cause = f"the templates up to here can take more than {limit} for each alert"
            raise TooCostly(token, f"{cause}; use less text and fewer regexes, above all inside a range")


class _Parser(Parser):
    """A template may call one that Alertmanager or the administrator defines, and can define none."""

    predefined = ("$",)
    chained = ("if", "with")

    def _named_template(self, keyword: Token) -> Pipeline:
        if keyword.text != "template":
            raise SourceError(keyword, f"{keyword} could make a template that never ends; write its text in place")
        name = self._cursor.peek()
        if name.kind != "string":
            raise self._cursor.unexpected("the template's name in quotes")
        command = [Operand(keyword, [], None), Operand(self._cursor.take(), [], None)]
        if self._cursor.peek().kind != "closing":
            command.append(Operand(self._cursor.peek(), [], self._pipeline()))
        self._close()
        return Pipeline([], False, [command])


class _Analysis(cost.Analysis):
    def __init__(self, budget: Budget, reassigned: set[str], steps_per_value: int) -> None:
        super().__init__(budget, reassigned)
        self._steps_per_value = steps_per_value
        self._variables = ChainMap({"$": notification.DATA})

    @property
    def _repeats(self) -> int:
        return LABELS_OF_A_SERIES if set(self._loops) - {Kind.ALERTS} else 1

    def _elements(self, keyword: Token, collection: Value) -> tuple[Value, Value]:
        if collection.kind not in notification.ELEMENTS:
            cause = "this range may be over a number, and so run without end"
            raise TooCostly(keyword, f"{cause}; range over alerts, labels, annotations or their pairs")
        if self._loops and (self._loops != [Kind.ALERTS] or collection.kind == Kind.ALERTS):
            cause = "this range multiplies the one around it"
            raise TooCostly(keyword, f"{cause}; nest only a range over labels or annotations in one over alerts")
        return values.LABEL_NAME, notification.ELEMENTS[collection.kind]

    def _print(self, token: Token, value: Value) -> None:
        self._refuse_all_alerts_in_loop(token, [value])
        self._run(token, self._steps_per_value)
        self._hold(token, written=value.size)

    def _field(self, value: Value, name: Token, arguments: list[Value]) -> Value:
        self._refuse_all_alerts_in_loop(name, arguments)
        if value.kind == Kind.ALERTS and Kind.ALERTS in self._loops:  # .Firing and .Resolved copy the alerts.
            self._run(name, 2000)
        return notification.field_of(value, name, arguments)

    def _call(self, name: Token, arguments: list[Value]) -> Value:
        if name.text not in ("len", "index"):
            self._refuse_all_alerts_in_loop(name, arguments)
        result, steps, _ = notification.call(name, arguments, self._budget.notes)
        self._run(name, steps)
        if result.kind in (Kind.TEXT, Kind.OTHER):
            self._hold(name, built=result.size)
        return result

    def _refuse_all_alerts_in_loop(self, token: Token, used: list[Value]) -> None:
        if Kind.ALERTS in self._loops and any(each.size >= notification.ALERTS.size for each in used):
            cause = "this may read all the alerts, or as much text, at each turn of the range over them"
            raise TooCostly(token, f"{cause}; move it out of the range")
