"""Keeps YAML anchors out of the values that Alertmanager parses as YAML after it has run their templates.

Each alias of an anchor copies the anchor's value, so a short text could exhaust Alertmanager's memory. Alertmanager
sends a value that is not valid YAML as text, and the edits here make it invalid wherever it could define an anchor.
"""

import re
from collections.abc import Iterator

from monitoring.common.text import inline
from monitoring.kinds.rules.templates.lexer import tokenize
from monitoring.promql.syntax import END, Edit, Token, edited

STEPS_PER_VALUE = 50
"""Alertmanager compiles the regex for each value that a template prints."""

# The text around a printed value is unknown, so the value's start and end count as a place for an anchor.
_ANCHOR = r"\B&([-\w]+[^-\w=;]|[-\w]*$)"
_WITH_WORD_JOINER = f' | print | reReplaceAll {inline(_ANCHOR)} "&\\u2060$1"'
_PRINT_NOTHING = ("if", "else", "end", "range", "with", "break", "continue")


def without_anchors(template: str) -> str:
    """`template` must be valid. No YAML document starts with a tab, and no anchor's name with a word joiner."""
    actions = list(_actions(tokenize(template)))
    has_named_template = any(action[0].text == "template" for action in actions)
    if has_named_template or any(re.search(_ANCHOR, text, re.ASCII) for text in _texts(template, actions)):
        return '{{ "\\t" }}' + template if "{{" in template else "\t" + template
    ends = (action[-1].start for action in actions if _prints(action))
    return edited(template, (Edit(end, end, _WITH_WORD_JOINER) for end in ends))


def _actions(tokens: list[Token]) -> Iterator[list[Token]]:
    """Each action's tokens end with its closing braces."""
    action: list[Token] = []
    for token in (each for each in tokens if each.kind != END):
        action.append(token)
        if token.kind == "closing":
            yield action
            action = []


def _prints(action: list[Token]) -> bool:
    return action[0].text not in _PRINT_NOTHING and action[1].text not in (":=", "=")


def _texts(template: str, actions: list[list[Token]]) -> Iterator[str]:
    """The texts between the actions, without the white space that a `{{-` removes. A comment counts as a text."""
    starts = [0, *(action[-1].end for action in actions)]
    for start, end in zip(starts, [*(action[0].start for action in actions), len(template)], strict=True):
        yield from re.split(r"\s*\{\{-\s|\{\{|\}\}", template[start:end])
