"""Turns a sample of the query API's JSON into a TimeSeries of Thanos's gRPC API.

JSON gives the bounds of a native histogram's buckets that are not empty. The schema and the indexes follow from those.
"""

from collections.abc import Iterable
from math import inf, isclose, log2
from typing import NamedTuple

from monitoring.common.models import Json
from promstage.sidecar.protobuf import double, integer, nested, signed

_CUSTOM_BOUNDS = -53
# From the finest to the coarsest. A histogram with no buckets gets the first, which merges with every other.
_SCHEMAS = range(8, -5, -1)
_OPEN_BELOW, _OPEN_ABOVE, _CLOSED = 0, 1, 3


class Bucket(NamedTuple):
    inclusion: int
    lower: float
    upper: float
    observations: float


def time_series(sample: Json) -> bytes:
    labels = (nested(1, name.encode()) + nested(2, value.encode()) for name, value in sorted(sample["metric"].items()))
    if "histogram" in sample:
        value = nested(4, _histogram(sample["histogram"][1]))
    else:
        value = nested(2, double(1, float(sample["value"][1])))
    return b"".join(nested(1, label) for label in labels) + value


def _histogram(histogram: Json) -> bytes:
    buckets = [Bucket(inclusion, *map(float, numbers)) for inclusion, *numbers in histogram.get("buckets", ())]
    totals = double(2, float(histogram["count"])) + double(3, float(histogram["sum"]))
    return totals + (_exponential(buckets) or _custom(buckets))


def _exponential(buckets: list[Bucket]) -> bytes | None:
    zero = next((each for each in buckets if each.inclusion == _CLOSED and each.lower == -each.upper), None)
    threshold = zero.upper if zero else 0
    positive = [each for each in buckets if each.inclusion == _OPEN_BELOW]
    negative = [Bucket(0, -each.upper, -each.lower, each[3]) for each in buckets if each.inclusion == _OPEN_ABOVE]
    if len(positive) + len(negative) + bool(zero) < len(buckets):
        return None
    schema = next((each for each in _SCHEMAS if _fits(each, positive + negative, threshold)), None)
    if schema is None:
        return None
    head = signed(4, schema) + double(5, threshold) + double(7, zero.observations if zero else 0)
    by_index = [{_index(each.upper, schema): each.observations for each in side} for side in (negative, positive)]
    return head + _side(by_index[0], 8, 10) + _side(by_index[1], 11, 13)


def _fits(schema: int, buckets: Iterable[Bucket], threshold: float) -> bool:
    """The zero bucket may cover a part of the bucket next to it, whose lower bound is then the threshold."""
    for bucket in buckets:
        if not 0 < bucket.lower < bucket.upper < inf:
            return False
        lower, upper = (log2(bound) * 2**schema for bound in (bucket.lower, bucket.upper))
        is_cut = bucket.lower == threshold and upper - lower < 1
        if not (isclose(upper, round(upper), abs_tol=1e-6) and (is_cut or isclose(upper - lower, 1, abs_tol=1e-6))):
            return False
    return True


def _index(upper: float, schema: int) -> int:
    return round(log2(upper) * 2.0**schema)


def _custom(buckets: list[Bucket]) -> bytes:
    bounds = sorted({bound for each in buckets for bound in (each.lower, each.upper)} - {-inf, inf})
    indexes = {bound: index for index, bound in enumerate([*bounds, inf])}
    counts = _side({indexes[each.upper]: each.observations for each in buckets}, 11, 13)
    return signed(4, _CUSTOM_BOUNDS) + double(7, 0) + counts + b"".join(double(16, bound) for bound in bounds)


def _side(counts: dict[int, float], spans_field: int, counts_field: int) -> bytes:
    """Each bucket gets a span of its own, whose offset counts from the end of the one before."""
    indexes = sorted(counts)
    offsets = (index - before - 1 for before, index in zip([-1, *indexes], indexes, strict=False))
    spans = b"".join(nested(spans_field, signed(1, offset) + integer(2, 1)) for offset in offsets)
    return spans + b"".join(double(counts_field, counts[index]) for index in indexes)
