"""Remote write and OTLP, as far as the spool must look into a request to split it and to count its samples.

A request is a list of items: series in remote write, and the metrics of one target in OTLP.
"""

import struct
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import ClassVar, NamedTuple

from promstage.sidecar.protobuf import fields, read_varint, text_at, values_at
from promstage.sidecar.spool.buffers import Buffer, allocate

Item = memoryview
"""One field of a request, with its tag and its length."""

_ITEM = 1 << 3 | 2
_GZIP, _CHUNK = 16 + zlib.MAX_WBITS, 2**18
_SCRAPE_SIZE = b"scrape_samples_post_metric_relabeling"
# For each type of an OTLP metric, the field of a data point that has its attributes.
_ATTRIBUTES = {5: 7, 7: 7, 9: 9, 10: 1, 11: 7}


class Source(NamedTuple):
    """Where an item comes from. The series `up` is apart, since a target cannot easily make it invalid."""

    namespace: str = ""
    is_up: bool = False
    job: str = ""


class Protocol(ABC):
    """Large buffers are files in `folder`."""

    name: ClassVar[str]
    headers: ClassVar[dict[str, str]]

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    @abstractmethod
    def unpacked_size(self, body: memoryview) -> int: ...

    @abstractmethod
    def unpack(self, body: memoryview) -> Buffer: ...

    @abstractmethod
    def source(self, item: Item) -> Source: ...

    @abstractmethod
    def identity(self, item: Item) -> memoryview:
        """It is the same for items that must reach a store in order."""

    @abstractmethod
    def samples(self, item: Item) -> int: ...

    @abstractmethod
    def scrape_size(self, item: Item) -> float | None:
        """The number of samples in a target's scrape, if the item reports that. It is NaN once the target is gone."""

    @abstractmethod
    def _packed(self, plain: Buffer) -> memoryview: ...

    def rejected(self, reply: bytes) -> tuple[int, str]:
        """How many samples a store has left out of a request that it accepted, and its words."""
        return 0, ""

    def items(self, plain: Buffer) -> Iterator[Item]:
        view, start = memoryview(plain), 0
        for _, _, end in fields(view):
            yield view[start:end]
            start = end

    def pack(self, items: Sequence[Item]) -> memoryview:
        plain, end = allocate(sum(map(len, items)), self._folder), 0
        for item in items:
            start, end = end, end + len(item)
            plain[start:end] = item
        return self._packed(plain)


class RemoteWrite(Protocol):
    name = "remote-write"
    headers: ClassVar = {"Content-Encoding": "snappy", "X-Prometheus-Remote-Write-Version": "0.1.0"}

    def unpacked_size(self, body: memoryview) -> int:
        return read_varint(body, 0)[0]

    def unpack(self, body: memoryview) -> Buffer:
        from cramjam import snappy  # While every store takes every request, none is unpacked.

        plain = allocate(self.unpacked_size(body), self._folder)
        if plain:
            snappy.decompress_raw_into(body, plain)
        return plain

    def source(self, item: Item) -> Source:
        labels = {}
        for label in values_at(_content(item), 1) if item[0] == _ITEM else ():
            # A label starts with its name's tag and length, and its value is the next field.
            if label[1] < 10 and (name := bytes(label[2 : 2 + label[1]])) in (b"__name__", b"job", b"namespace"):
                labels[name] = text_at(label, 2)
                if name == b"namespace":  # Labels are sorted.
                    break
        return Source(_checked(labels.get(b"namespace", "")), labels.get(b"__name__") == "up", labels.get(b"job", ""))

    def identity(self, item: Item) -> memoryview:
        series, labels_end = _content(item), 0
        for number, _, end in fields(series):
            if number != 1:
                break
            labels_end = end
        return series[:labels_end]

    def samples(self, item: Item) -> int:
        """Both collectors send one sample in each series. The other items are metadata."""
        return item[0] == _ITEM

    def scrape_size(self, item: Item) -> float | None:
        if _SCRAPE_SIZE not in bytes(item[:64]) or text_at(item, 1, 1, 2) != _SCRAPE_SIZE.decode():
            return None
        return _double(next(values_at(item, 1, 2, 1), None))

    def _packed(self, plain: Buffer) -> memoryview:
        from cramjam import snappy

        packed = allocate(snappy.compress_raw_max_len(plain), self._folder)
        return memoryview(packed)[: snappy.compress_raw_into(plain, packed)]


class Otlp(Protocol):
    name = "otlp"
    headers: ClassVar = {"Content-Encoding": "gzip"}

    def unpacked_size(self, body: memoryview) -> int:
        return int.from_bytes(body[-4:], "little")

    def unpack(self, body: memoryview) -> Buffer:
        plain, end = allocate(self.unpacked_size(body), self._folder), 0
        inflater = zlib.decompressobj(_GZIP)
        for start in range(0, len(body), 4096):  # So little input gives at most 4 MiB.
            piece = inflater.decompress(body[start : start + 4096])
            plain[end : end + len(piece)], end = piece, end + len(piece)
        return plain

    def source(self, item: Item) -> Source:
        """A target's series can be about several namespaces, as a kubelet's are. The first one then counts."""
        job = _attribute(values_at(item, 1, 1, 1), "service.name")
        for point, attributes in _points(item):
            return Source(_checked(_attribute(values_at(point, attributes), "namespace")), job=job)
        return Source(job=job)

    def identity(self, item: Item) -> memoryview:
        return next(values_at(item, 1, 1), item[:0])

    def samples(self, item: Item) -> int:
        return sum(1 for _ in _points(item))

    def scrape_size(self, item: Item) -> float | None:
        metrics = (each for each in values_at(item, 1, 2, 2) if next(values_at(each, 1), b"") == _SCRAPE_SIZE)
        return next((_double(next(values_at(each, 5, 1, 4), None)) for each in metrics), None)

    def rejected(self, reply: bytes) -> tuple[int, str]:
        with suppress(IndexError):  # Some stores answer with text.
            for count in values_at(memoryview(reply), 1, 1):
                return read_varint(count, 0)[0], text_at(memoryview(reply), 1, 2)
        return 0, ""

    def _packed(self, plain: Buffer) -> memoryview:
        packed, end = allocate(len(plain) + len(plain) // 500 + 64, self._folder), 0
        for piece in _gzipped(memoryview(plain)):
            packed[end : end + len(piece)], end = piece, end + len(piece)
        return memoryview(packed)[:end]


def _checked(namespace: str) -> str:
    """A trusted monitor's series can have any text in this label."""
    return namespace if len(namespace) <= 63 and namespace.isascii() else ""


def _content(item: Item) -> memoryview:
    return item[read_varint(item, 1)[1] :]


def _double(value: memoryview | None) -> float:
    return float(struct.unpack("<d", value)[0]) if value else 0


def _points(item: Item) -> Iterator[tuple[memoryview, int]]:
    for metric in values_at(item, 1, 2, 2):
        for number, start, end in fields(metric):
            if number in _ATTRIBUTES:
                yield from ((point, _ATTRIBUTES[number]) for point in values_at(metric[start:end], 1))


def _attribute(attributes: Iterator[memoryview], name: str) -> str:
    return next((text_at(each, 2, 1) for each in attributes if text_at(each, 1) == name), "")


def _gzipped(plain: memoryview) -> Iterator[bytes]:
    deflater = zlib.compressobj(1, wbits=_GZIP)
    yield from (deflater.compress(plain[start : start + _CHUNK]) for start in range(0, len(plain), _CHUNK))
    yield deflater.flush()
