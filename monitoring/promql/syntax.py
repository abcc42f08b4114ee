"""What PromQL and Go's templates share: tokens, string literals, and errors that name a position."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from monitoring.common.problems import quote

END = "end"
MAX_DEPTH = 100
_ESCAPE = re.compile(
    rb"""\\(?:[abfnrtv\\"']|[0-3][0-7]{2}|x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|(?P<unknown>))"""
)


class Token(NamedTuple):
    kind: str
    text: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    def __str__(self) -> str:
        return "the end" if self.kind == END else quote(self.text, 40)


class Edit(NamedTuple):
    start: int
    end: int
    replacement: str


class SourceError(Exception):
    def __init__(self, token: Token, cause: str) -> None:
        super().__init__(cause)
        self.offset = token.start

    def located_in(self, source: str) -> str:
        line, column = source.count("\n", 0, self.offset) + 1, self.offset - source.rfind("\n", 0, self.offset)
        return f"at line {line}, column {column}: {self}"


class Cursor:
    """Reads a list of tokens that ends with one of the kind END. `last` is the token that was taken last."""

    def __init__(self, tokens: list[Token]) -> None:
        self._tokens, self._index, self._depth = tokens, 0, 0
        self.last = tokens[0]

    def peek(self, ahead: int = 0) -> Token:
        index = self._index + ahead
        return self._tokens[index if index < len(self._tokens) else -1]

    def take(self) -> Token:
        self.last = self.peek()
        self._index += 1
        return self.last

    def take_if(self, *texts: str) -> Token | None:
        return self.take() if self.peek().text in texts else None

    def expect(self, text: str) -> Token:
        if self.peek().text != text:
            raise self.unexpected(f'"{text}"')
        return self.take()

    def unexpected(self, wanted: str) -> SourceError:
        return SourceError(self.peek(), f"expected {wanted}, but found {self.peek()}")

    @contextmanager
    def nested(self) -> Iterator[None]:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise SourceError(self.peek(), f"nests more than {MAX_DEPTH} levels deep; split it")
        yield
        self._depth -= 1


def unquote(token: Token) -> str:
    """The value of a string literal in Go's syntax."""
    mark, body = token.text[0], token.text[1:-1]
    if mark == "`":
        return body
    other_quote = b'\\"' if mark == "'" else b"\\'"

    def value_of(escape: re.Match[bytes]) -> bytes:
        if escape["unknown"] is not None or escape[0] == other_quote:
            raise SourceError(token, f"{token} has an unknown escape; double the backslash, or use `backquotes`")
        return escape[0].decode("unicode_escape").encode("utf-8" if escape[0][1] in b"uU" else "latin-1")

    try:
        return _ESCAPE.sub(value_of, body.encode()).decode()
    except UnicodeError:
        raise SourceError(token, f"the escapes in {token} are not valid UTF-8; correct them") from None


def edited(source: str, edits: Iterable[Edit]) -> str:
    parts: list[str] = []
    position = 0
    for edit in sorted(edits):
        parts += (source[position : edit.start], edit.replacement)
        position = edit.end
    return "".join(parts) + source[position:]
