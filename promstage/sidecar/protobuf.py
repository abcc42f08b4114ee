"""The few parts of Protocol Buffers' wire format that the sidecars need."""

import struct
from collections.abc import Iterator

_VARINT, _FIXED_64, _NESTED = 0, 1, 2


def integer(field: int, value: int) -> bytes:
    return _varint(field << 3) + _varint(value)


def signed(field: int, value: int) -> bytes:
    return integer(field, 2 * value if value >= 0 else -2 * value - 1)


def double(field: int, value: float) -> bytes:
    return _varint(field << 3 | 1) + struct.pack("<d", value)


def nested(field: int, content: bytes) -> bytes:
    return _varint(field << 3 | 2) + _varint(len(content)) + content


def leading_text_and_integer(message: bytes) -> tuple[str, int]:
    """Reads a message that starts with these two fields. Go writes fields in the order of their numbers."""
    length, start = read_varint(message, 1)
    return message[start : start + length].decode(), read_varint(message, start + length + 1)[0]


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + _varint(value >> 7)


def read_varint(data: bytes | bytearray | memoryview, start: int) -> tuple[int, int]:
    """The value, and the position after it."""
    value, shift = 0, 0
    while (byte := data[start]) > 127:
        value, shift, start = value | (byte & 127) << shift, shift + 7, start + 1
    return value | byte << shift, start + 1


def fields(message: memoryview) -> Iterator[tuple[int, int, int]]:
    """The number of each field, and where its value starts and ends. No number may be above 15."""
    end, size = 0, len(message)
    while end < size:
        tag = message[end]
        if tag & 7 == _NESTED:
            length, start = (message[end + 1], end + 2) if message[end + 1] < 128 else read_varint(message, end + 1)
            end = start + length
        elif tag & 7 == _VARINT:
            start, end = end + 1, read_varint(message, end + 1)[1]
        else:
            start, end = end + 1, end + (9 if tag & 7 == _FIXED_64 else 5)
        yield tag >> 3, start, end


def values_at(message: memoryview, first: int, *path: int) -> Iterator[memoryview]:
    """The values of a field. Each further number is a field inside those values."""
    for number, start, end in fields(message):
        if number == first:
            yield from values_at(message[start:end], *path) if path else (message[start:end],)


def text_at(message: memoryview, *path: int) -> str:
    """The first such value, or an empty text."""
    return str(next(values_at(message, *path), b""), "utf-8", "replace")
