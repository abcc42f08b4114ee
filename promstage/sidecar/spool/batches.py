"""One request for a store, and the ways to divide it. Dividing never changes the order of a series' samples."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from zlib import crc32

from monitoring.common.containers import grouped
from promstage.sidecar.spool.protocols import Item, Protocol, Source

# A tenant chooses its `job` labels, and must not be able to turn one request into thousands.
_MOST_PARTS = 16


class Batch:
    """It is made of a `body` or of `items`. With `is_resend`, the store may already have some of its samples."""

    def __init__(self, protocol: Protocol, content: memoryview | list[Item], *, is_resend: bool = False) -> None:
        self.protocol, self.is_resend = protocol, is_resend
        self._content = content

    @cached_property
    def body(self) -> memoryview:
        return self._content if isinstance(self._content, memoryview) else self.protocol.pack(self._content)

    @cached_property
    def items(self) -> list[Item]:
        if isinstance(self._content, list):
            return self._content
        return list(self.protocol.items(self.protocol.unpack(self._content)))

    @cached_property
    def samples(self) -> int:
        return sum(map(self.protocol.samples, self.items))

    @cached_property
    def sources(self) -> list[Source]:
        return list(map(self.protocol.source, self.items))

    def for_retry(self) -> "Batch":
        """The same request, without what was unpacked of it."""
        batch = Batch(self.protocol, self.body, is_resend=True)
        batch.samples = self.samples
        return batch

    def by_namespace(self) -> dict[str, "Batch"]:
        groups = grouped(range(len(self.items)), lambda index: self.sources[index].namespace)
        return {namespace: self._part(indexes) for namespace, indexes in groups.items()}

    def split(self) -> list["Batch"]:
        """Its parts by namespace or else by job, with `up` last. A batch that has one source gives itself."""
        indexes, sources = range(len(self.items)), self.sources
        groups = list(grouped(indexes, lambda index: sources[index].namespace).values())
        if len(groups) > 1:
            starts = range(min(len(groups), _MOST_PARTS))
            return [self._part([each for group in groups[start::_MOST_PARTS] for each in group]) for start in starts]
        jobs = {each.job for each in sources if not each.is_up}
        has_few = len(jobs) <= _MOST_PARTS
        by_job = grouped(indexes, lambda at: (sources[at].is_up, sources[at].job * (has_few and not sources[at].is_up)))
        return [self._part(by_job[key]) for key in sorted(by_job)] if len(by_job) > 1 else [self]

    def halves(self) -> list["Batch"]:
        middle = len(self.items) // 2
        return [self._of(self.items[:middle]), self._of(self.items[middle:])] if middle else [self]

    def newest(self) -> "Batch":
        """The last sample of each series."""
        return self._of(list({hash(bytes(self.protocol.identity(each))): each for each in self.items}.values()))

    def _part(self, indexes: Sequence[int]) -> "Batch":
        part = self._of([self.items[each] for each in indexes])
        part.sources = [self.sources[each] for each in indexes]
        return part

    def _of(self, items: list[Item]) -> "Batch":
        return Batch(self.protocol, items, is_resend=self.is_resend)


def joined(batches: Sequence[Batch]) -> Batch:
    items = [item for each in batches for item in each.items]
    return Batch(batches[0].protocol, items, is_resend=any(each.is_resend for each in batches))


def in_lanes(whole: Batch, lanes: int, samples_per_request: int) -> list[list[Batch]]:
    """Each series is in one lane, so the lanes can be sent at the same time."""
    protocol = whole.protocol
    groups = grouped(whole.items, lambda item: crc32(protocol.identity(item)) % lanes if lanes > 1 else 0)
    return [
        [Batch(protocol, each, is_resend=whole.is_resend) for each in _chunks(protocol, items, samples_per_request)]
        for items in groups.values()
    ]


def _chunks(protocol: Protocol, items: Iterable[Item], most_samples: int) -> Iterator[list[Item]]:
    chunk: list[Item] = []
    samples = 0
    for item in items:
        own = protocol.samples(item) or 1
        if chunk and samples + own > most_samples:
            yield chunk
            chunk, samples = [], 0
        chunk.append(item)
        samples += own
    yield chunk
