"""Cuts an expression into tokens."""

import re

from monitoring.promql.syntax import END, SourceError, Token

_STRING = r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|`[^`]*+`"""
_DIGITS = r"[0-9](?:_?[0-9])*+"
_NUMBER = rf"0[xX](?:_?[0-9a-fA-F])++|(?:{_DIGITS}(?:\.(?:{_DIGITS})?)?|\.{_DIGITS})(?:[eE][-+]?{_DIGITS})?"


def _pattern(name: str) -> re.Pattern[str]:
    return re.compile(
        r"(?P<space>[ \t\r\n]+)|(?P<comment>#[^\r\n]*)"
        rf"|(?P<string>{_STRING})"
        r"|(?P<duration>(?:[0-9]++(?:ms|[smhdwy]))++)(?!\w)"
        rf"|(?P<number>{_NUMBER})(?![\w.])"
        rf"|(?P<name>{name})"
        r"|(?P<symbol>=~|!~|[=!<>]=|[<>]/|[-+*/%^<>=,:@(){}\[\]])",
        re.ASCII,
    )


# A colon is part of a metric's name, except in brackets, where it separates the range from the step.
_OUTSIDE_BRACKETS, _IN_BRACKETS = _pattern(r"[a-zA-Z_:][\w:]*"), _pattern(r"[a-zA-Z_]\w*")


def tokenize(source: str) -> tuple[list[Token], list[Token]]:
    """Return the tokens that the parser reads, and the comments."""
    tokens: list[Token] = []
    comments: list[Token] = []
    pattern, position = _OUTSIDE_BRACKETS, 0
    while position < len(source):
        match = pattern.match(source, position)
        if not match:
            raise _unreadable(source, position)
        start, position = position, match.end()
        if match.lastgroup == "space":
            continue
        token = Token(str(match.lastgroup), match[0], start)
        if token.kind == "string" and "\ufffd" in token.text:
            raise SourceError(token, r"Prometheus refuses the character U+FFFD; write it as \ufffd")
        (comments if token.kind == "comment" else tokens).append(token)
        if token.text in ("[", "]"):
            pattern = _IN_BRACKETS if token.text == "[" else _OUTSIDE_BRACKETS
    return [*tokens, Token(END, "", len(source.rstrip()))], comments


def _unreadable(source: str, position: int) -> SourceError:
    first = source[position]
    token = Token("unreadable", first, position)
    if first in "\"'`":
        return SourceError(token, "this string is never closed; add its closing quote")
    if first in "0123456789":
        return SourceError(token, "this is neither a number nor a duration; write it like 0.5, 90s or 1h30m")
    return SourceError(token, f"{token} has no meaning in PromQL; remove it, or put it in quotes")
