"""Bounds the text and the time that a rule's labels and annotations take for each of its results.

The analysis follows a template once, with an upper bound in place of each value, and refuses what it cannot bound. The
body of a `range` over a query's results counts once, since each of those results counts as one more of the rule's.
"""

from collections import ChainMap
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

from monitoring.common.models import Json
from monitoring.common.notes import CheckNotes
from monitoring.common.problems import format_bytes
from monitoring.common.sizes import LABELS_OF_A_SERIES
from monitoring.kinds.rules.templates import values
from monitoring.kinds.rules.templates.parser import CONSTANTS, parse_template
from monitoring.kinds.rules.templates.tree import Action, Block, Command, Operand, Pipeline
from monitoring.kinds.rules.templates.values import Kind, Value
from monitoring.promql.cost import TooCostly
from monitoring.promql.syntax import Token, unquote
from monitoring.settings.options import Options

_START = Token("text", "", 0)
_BYTES_PER_LABEL = 32
_ERROR_BYTES = 384
_STEPS_PER_TEMPLATE = 50
_BYTES_PER_STEP = 100
_SECONDS_PER_STEP = 1e-6
# A variable that is assigned to has this much room, so that a loop may set it to a number or a label's value.
_SHORT_VALUE = Value(Kind.OTHER, 2 * values.LABEL_VALUE.size)
_PRINTED_RESULTS_BYTES = 20 * values.RESULTS_OF_A_QUERY


class Budget:
    """What one result of a rule has taken so far. Each method raises `TooCostly` once that passes a limit."""

    def __init__(self, options: Options, notes: CheckNotes, alert: str) -> None:
        self.bytes = self.steps = 0
        self.notes = notes
        self._options, self._name_bytes = options, len(alert.encode())

    def add_text(self, name: str, text: str) -> None:
        """Counts a label or an annotation as it is written. An alert parses even one that has no action."""
        steps = _STEPS_PER_TEMPLATE if self._name_bytes else 0
        self.spend(_START, size=_BYTES_PER_LABEL + len(name) + len(text.encode()), steps=steps)

    def add_actions(self, actions: list[Action]) -> None:
        # A template that fails gives an error as its text, which names the alert three times.
        self.spend(_START, size=_ERROR_BYTES + 3 * self._name_bytes)
        Analysis(self, set(reassigned(actions))).actions(actions, values.ALERT)

    def spend(self, token: Token, *, size: int = 0, steps: int = 0) -> None:
        self.bytes += size
        self.steps += steps
        if self.bytes > self._options.max_result_bytes:
            limit = f"{format_bytes(self._options.max_result_bytes)} (--max-result-bytes)"
            cause = f"the labels and annotations up to here can take more than {limit} for each result"
            raise TooCostly(token, f"{cause}; use less text, smaller widths, and ^ at the start of a regex")
        if self.steps > self._options.max_template_steps:
            limit = f"{self._options.max_template_steps:,} steps (--max-template-steps)"
            cause = f"the templates up to here can take more than {limit} for each alert"
            raise TooCostly(token, f"{cause}; use fewer actions, queries and regexes, above all inside a range")


def result_bytes(rule: Json) -> int:
    """The most text of one result of a rule, given as a rule file has it. Raises `SourceError`."""
    return _spent(rule).bytes


def result_seconds(rule: Json) -> float:
    """About how much CPU time the evaluator needs for the templates of one result. Raises `SourceError`."""
    return _spent(rule).steps * _SECONDS_PER_STEP


def _spent(rule: Json) -> Budget:
    budget = Budget(Options(max_result_bytes=2**62, max_template_steps=2**62), CheckNotes(), rule.get("alert", ""))
    for name, text in (*rule.get("labels", {}).items(), *rule.get("annotations", {}).items()):
        budget.add_text(name, text)
        if "alert" in rule and "{{" in text:
            budget.add_actions(parse_template(text))
    return budget


def reassigned(actions: list[Action]) -> Iterator[str]:
    for action in actions:
        if isinstance(action, Block):
            yield from reassigned([action.pipeline, *action.body, *action.otherwise])
        elif action.assigns:
            yield from (each.text for each in action.variables)


class Spending(Protocol):
    notes: CheckNotes

    def spend(self, token: Token, *, size: int = 0, steps: int = 0) -> None: ...


class Analysis:
    """The analysis of Alertmanager's templates overrides what depends on the data and on the functions."""

    def __init__(self, budget: Spending, reassigned: set[str]) -> None:
        self._budget, self._reassigned = budget, reassigned
        self._variables = ChainMap(
            {
                "$": values.ALERT,
                "$labels": values.LABELS,
                "$externalLabels": values.LABELS,
                "$externalURL": values.LABEL_VALUE,
                "$value": values.NUMBER,
            }
        )
        self._loops: list[Kind] = []
        self._scopes_outside_loop = 0
        self._written = self._largest = 0

    def actions(self, actions: list[Action], dot: Value) -> None:
        for action in actions:
            if isinstance(action, Block):
                with self._scope():
                    self._block(action, dot)
                continue
            value = self._pipeline(action, dot)
            self._set(action, [value])
            if not action.variables:
                self._print(action.commands[0][0].first, value)

    def _print(self, token: Token, value: Value) -> None:
        self._hold(token, written=_PRINTED_RESULTS_BYTES if value.kind == Kind.RESULTS else value.size)

    @property
    def _repeats(self) -> int:
        return LABELS_OF_A_SERIES if Kind.LABELS in self._loops else 1

    def _run(self, token: Token, steps: int) -> None:
        self._budget.spend(token, steps=steps * self._repeats)

    def _hold(self, token: Token, *, written: int = 0, built: int = 0) -> None:
        """A template's result is the text that it writes, or an error that may quote any text that it has built."""
        before = max(self._written, self._largest)
        self._written += written * self._repeats
        self._largest = max(self._largest, built)
        self._budget.spend(token, size=max(self._written, self._largest) - before)
        self._run(token, (written + built) // _BYTES_PER_STEP)

    @contextmanager
    def _scope(self) -> Iterator[None]:
        self._variables.maps.insert(0, {})
        yield
        del self._variables.maps[0]

    def _block(self, block: Block, dot: Value) -> None:
        value = self._pipeline(block.pipeline, dot)
        self._set(block.pipeline, [value, value])
        with self._scope():
            if block.keyword.text == "range":
                self._range(block, value)
            else:
                self.actions(block.body, value if block.keyword.text == "with" else dot)
        self.actions(block.otherwise, dot)

    def _range(self, block: Block, collection: Value) -> None:
        key, element = self._elements(block.keyword, collection)
        self._set(block.pipeline, [key, element])
        outside, self._scopes_outside_loop = self._scopes_outside_loop, len(self._variables.maps)
        self._loops.append(collection.kind)
        with self._scope():
            self._run(block.keyword, 2)
            self._hold(block.keyword, written=block.length)
            self.actions(block.body, element)
        self._loops.pop()
        self._scopes_outside_loop = outside

    def _elements(self, keyword: Token, collection: Value) -> tuple[Value, Value]:
        """The key and the element at each turn of a range."""
        if collection.kind not in (Kind.LABELS, Kind.RESULTS):
            cause = "this range may be over a number, and so run without end"
            raise TooCostly(keyword, f"{cause}; range over $labels, a query's results or a result's .Labels")
        if self._loops and (self._loops, collection.kind) != ([Kind.RESULTS], Kind.LABELS):
            cause = "this range multiplies the one around it"
            raise TooCostly(keyword, f"{cause}; nest only a range over labels in one over a query's results")
        is_labels = collection.kind == Kind.LABELS
        return (values.LABEL_NAME, values.LABEL_VALUE) if is_labels else (values.NUMBER, values.SAMPLE)

    def _set(self, pipeline: Pipeline, given: list[Value]) -> None:
        """The last variable gets the last value."""
        for variable, value in zip(reversed(pipeline.variables), reversed(given), strict=False):
            if pipeline.assigns:
                self._assign(variable, value)
            else:
                is_reassigned = variable.text in self._reassigned and value.kind in (Kind.TEXT, Kind.OTHER)
                self._variables[variable.text] = value.joined(_SHORT_VALUE) if is_reassigned else value

    def _assign(self, variable: Token, value: Value) -> None:
        """The variable may also keep its value, since the assignment may stand in a branch that is not taken."""
        scopes = self._variables.maps
        index = next((index for index, scope in enumerate(scopes) if variable.text in scope), 0)
        old = scopes[index].get(variable.text, value)
        scopes[index][variable.text] = new = old.joined(value)
        if new != old and len(scopes) - index <= self._scopes_outside_loop:
            cause = f"{variable} can grow or change its type at each turn of this range"
            raise TooCostly(variable, f"{cause}; write the text inside the range, without a variable")

    def _pipeline(self, pipeline: Pipeline, dot: Value) -> Value:
        piped: list[Value] = []
        for command in pipeline.commands:
            piped = [self._command(command, dot, piped)]
        return piped[0]

    def _command(self, command: Command, dot: Value, piped: list[Value]) -> Value:
        arguments = [self._operand(each, dot, []) for each in command[1:]]
        return self._operand(command[0], dot, arguments + piped)

    def _operand(self, operand: Operand, dot: Value, arguments: list[Value]) -> Value:
        """The arguments go to the last field, or to the function if there is no field."""
        self._run(operand.first, 1 + len(operand.fields))
        value = self._term(operand, dot, [] if operand.fields else arguments)
        for name in operand.fields:
            value = self._field(value, name, arguments if name is operand.fields[-1] else [])
        if operand.fields and arguments:
            self._hold(operand.first, built=value.size)
        return value

    def _field(self, value: Value, name: Token, arguments: list[Value]) -> Value:
        return values.field_of(value, name, arguments)

    def _term(self, operand: Operand, dot: Value, arguments: list[Value]) -> Value:
        token = operand.first
        if operand.parenthesized:
            if operand.parenthesized.variables:
                raise TooCostly(token, "a variable may not be set in parentheses; set it in an action of its own")
            return self._pipeline(operand.parenthesized, dot)
        if token.kind in ("dot", "field"):
            return dot
        if token.kind == "variable":
            return self._variables.get(token.text, values.NUMBER)
        if token.kind == "string":
            literal = unquote(token)
            return Value(Kind.TEXT, len(literal.encode()), literal)
        is_function = token.kind == "name" and token.text not in CONSTANTS
        return self._call(token, arguments) if is_function else values.NUMBER

    def _call(self, name: Token, arguments: list[Value]) -> Value:
        if name.text == "query" and self._loops:
            raise TooCostly(name, "this query runs at each turn of a range; join the two queries into one")
        result, steps, error_size = values.call(name, arguments, self._budget.notes)
        self._run(name, steps)
        if result.kind not in (Kind.RESULTS, Kind.SAMPLE, Kind.LABELS):
            self._hold(name, built=max(result.size, error_size))
        return result
