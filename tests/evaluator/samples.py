"""Writes samples to a store by remote write."""

from itertools import pairwise
from typing import NamedTuple

import urllib3

from promstage.sidecar.protobuf import double, integer, nested, signed

SCOPE = {"cluster": "clu", "namespace": "shop"}


class Histogram(NamedTuple):
    """`positive` and `negative` are the counts of the buckets from the index `first` on."""

    schema: int
    first: int
    positive: tuple
    negative: tuple = ()
    zero: int = 0
    bounds: tuple = ()

    def encoded(self):
        total = sum(self.positive) + sum(self.negative) + self.zero
        fields = integer(1, total) + double(3, total * 1.5) + signed(4, self.schema) + integer(6, self.zero)
        fields += b"".join(double(16, each) for each in self.bounds) if self.bounds else double(5, 0.001)
        for spans, counts in (8, self.negative), (11, self.positive):
            if counts:
                fields += nested(spans, signed(1, self.first) + integer(2, len(counts)))
                fields += b"".join(signed(spans + 1, after - before) for before, after in pairwise((0, *counts)))
        return fields


def series(name, values, **labels):
    """`values` has a number or a Histogram for each time in seconds."""
    pairs = sorted((SCOPE | labels | {"__name__": name}).items())
    encoded = [nested(1, nested(1, key.encode()) + nested(2, value.encode())) for key, value in pairs]
    for time, value in values.items():
        if isinstance(value, Histogram):
            encoded.append(nested(4, value.encoded() + integer(15, round(time * 1000))))
        else:
            encoded.append(nested(2, double(1, value) + integer(2, round(time * 1000))))
    return nested(1, b"".join(encoded))


def write(url, *many):
    body = b"".join(many)
    # Snappy's format allows one literal with no compression.
    packed = integer(0, len(body))[1:] + b"\xfc" + (len(body) - 1).to_bytes(4, "little") + body
    headers = {"Content-Encoding": "snappy", "Content-Type": "application/x-protobuf"}
    reply = urllib3.request("POST", url, body=packed, headers=headers, timeout=60)
    assert reply.status < 300, reply.data
