"""Cuts a template into the tokens of its actions. The text between the actions is skipped."""

import re
from collections.abc import Iterator

from monitoring.promql.syntax import END, SourceError, Token

_SPACE = r"[ \t\r\n]"
_OPENING = re.compile(rf"\{{\{{(?:-{_SPACE})?")
_CLOSING = re.compile(rf"(?:{_SPACE}-)?\}}\}}")
# Go requires that one of these follows a name, a field or a variable.
_TERMINATOR = r"(?=[ \t\r\n.,|:()]|\}\})"
_TOKEN = re.compile(
    rf"(?P<closing>{_CLOSING.pattern})|(?P<space>{_SPACE})"
    r'|(?P<string>"(?:[^"\\\n]|\\.)*+"|`[^`]*+`)'
    r"|(?P<character>'(?:[^'\\\n]|\\.)*+')"
    r"|(?P<number>[-+]?(?:0[xX][0-9a-fA-F]++|(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?))(?![\w.])"
    rf"|(?:(?P<field>\.[a-zA-Z_]\w*+)|(?P<dot>\.)|(?P<variable>\$\w*+)|(?P<name>[a-zA-Z_]\w*+)){_TERMINATOR}"
    r"|(?P<symbol>:=|[=|(),])",
    re.ASCII,
)


def tokenize(source: str) -> list[Token]:
    """Each action is its tokens, followed by one of the kind `closing`."""
    tokens: list[Token] = []
    position = 0
    while opening := _OPENING.search(source, position):
        if source.startswith("/*", opening.end()):
            position = _end_of_comment(source, opening)
        else:
            tokens += _action(source, opening)
            position = tokens[-1].end
    return [*tokens, Token(END, "", len(source))]


def _end_of_comment(source: str, opening: re.Match[str]) -> int:
    end = source.find("*/", opening.end() + 2)
    closing = _CLOSING.match(source, end + 2) if end >= 0 else None
    if not closing:
        raise SourceError(Token("opening", "{{", opening.start()), "this comment is never closed; end it with */}}")
    return closing.end()


def _action(source: str, opening: re.Match[str]) -> Iterator[Token]:
    position = opening.end()
    while match := _TOKEN.match(source, position):
        if match.lastgroup != "space":
            yield Token(str(match.lastgroup), match[0], position)
        if match.lastgroup == "closing":
            return
        position = match.end()
    if source.find("}}", position) < 0:
        raise SourceError(Token("opening", "{{", opening.start()), "this {{ is never closed; add }}")
    token = Token("unreadable", source[position:].partition("}}")[0].strip(), position)
    raise SourceError(token, f'cannot read {token}; for a name with other characters, write index $labels "NAME"')
