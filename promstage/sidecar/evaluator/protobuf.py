"""The few parts of Protocol Buffers' wire format that Thanos's query API needs."""

import struct
from itertools import count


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
    length, start = _read_varint(message, 1)
    return message[start : start + length].decode(), _read_varint(message, start + length + 1)[0]


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + _varint(value >> 7)


def _read_varint(data: bytes, start: int) -> tuple[int, int]:
    """The value, and the position after it."""
    end = next(index for index in count(start) if data[index] < 128) + 1
    return sum((byte & 127) << (7 * index) for index, byte in enumerate(data[start:end])), end
