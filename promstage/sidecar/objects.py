"""Reads the objects of a list or of a watch one at a time. Of one that is too large, only the identity is read."""

import codecs
import json
import re
from collections.abc import Iterator
from http.client import HTTPResponse

from kube.resources import Json

_CHUNK = 64 * 1024
_ITEMS = re.compile(r'"items":(?:\[|null)')
# The API server writes these fields first, and in this order.
_IDENTITY = re.compile(
    r'"metadata":\{"name":"(?P<name>[^"]+)",(?:"generateName":"[^"]*",)?"namespace":"(?P<namespace>[^"]+)",'
    r'(?:"selfLink":"[^"]*",)?"uid":"(?P<uid>[^"]+)","resourceVersion":"(?P<resourceVersion>[^"]+)"'
)
_EVENT_TYPE = re.compile(r'\{"type":"(\w+)"')
_ESCAPE, _STRING_OR_BRACE = re.compile(r"\\.", re.DOTALL), re.compile(r'"[^"]*"?|[{}]')


def read_list(reply: HTTPResponse, largest: int = 2**31) -> tuple[str, Iterator[Json]]:
    """Returns a list's resource version and items."""
    reader, text = codecs.getreader("utf-8")(reply), ""
    while not _ITEMS.search(text):
        text += _read_more(reader, _CHUNK)
    head, rest = _ITEMS.split(text, maxsplit=1)
    return json.loads(head + '"items":[]}')["metadata"]["resourceVersion"], _items(reader, rest, largest)


def read_events(reply: HTTPResponse, largest: int) -> Iterator[Json]:
    while line := reply.readline(largest):
        if len(line) < largest or line.endswith(b"\n"):
            yield json.loads(line)
            continue
        start = line[:_CHUNK].decode(errors="replace")
        while line and not line.endswith(b"\n"):
            line = reply.readline(_CHUNK)
        yield {"type": _first(_EVENT_TYPE, start)[1], "object": _identity(start)}


def _items(reader: codecs.StreamReader, text: str, largest: int) -> Iterator[Json]:
    decoder = json.JSONDecoder()
    while not (text := text.lstrip(",\n")).startswith(("]", "}")):
        try:
            item, end = decoder.raw_decode(text)
        except json.JSONDecodeError:
            if len(text) < largest:
                text += _read_more(reader, min(max(_CHUNK, len(text)), largest - len(text)))
                continue
            item, text = _identity(text), _after_object(reader, text)
        else:
            text = text[end:]
        yield item


def _identity(start: str) -> Json:
    return {"metadata": _first(_IDENTITY, start).groupdict()}


def _first(pattern: re.Pattern[str], text: str) -> re.Match[str]:
    if match := pattern.search(text):
        return match
    raise ValueError("a large object does not start with its name")


def _after_object(reader: codecs.StreamReader, text: str) -> str:
    """Skips the object with which `text` starts, and returns what has been read after it."""
    depth = 0
    while True:
        # With its escapes blanked, a string ends at the next quote. A backslash that is left is cut from its escape.
        plain, carried = _ESCAPE.sub("  ", text), ""
        for token in _STRING_OR_BRACE.finditer(plain):
            if token[0] in "{}":
                depth += 1 if token[0] == "{" else -1
                if not depth:
                    return text[token.end() :]
            elif token[0] == '"' or not token[0].endswith('"'):
                carried = '"\\' if token[0].endswith("\\") else '"'
        text = carried + _read_more(reader, _CHUNK)


def _read_more(reader: codecs.StreamReader, size: int) -> str:
    more = reader.read(size)
    if not more:
        raise ValueError("the list was cut short")
    return more
