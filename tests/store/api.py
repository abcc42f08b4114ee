"""Remote write and queries, for any store with Prometheus's API."""

import json
import struct
import time
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import urlencode

import urllib3

SECOND, MINUTE, HOUR, DAY = 1000, 60_000, 3_600_000, 86_400_000
WRITE_HEADERS = {"Content-Encoding": "snappy", "Content-Type": "application/x-protobuf"}


class Histogram(NamedTuple):
    """A native histogram with all of its observations in one bucket."""

    count: int


def now():
    return int(time.time()) * SECOND


def page(url, body=None, headers=None, tls=None, method=None):
    """The status and the text of the answer. The status is None when there is no answer."""
    try:
        with urllib3.PoolManager(retries=False, timeout=60, ssl_context=tls) as pool:
            reply = pool.request(method or ("GET" if body is None else "POST"), url, body, headers=headers)
    except urllib3.exceptions.HTTPError as error:
        return None, str(error)
    return reply.status, reply.data.decode()


@dataclass(frozen=True)
class StoreApi:
    """Queries go to `query_url` with `query_tls`, where the store has a second address for them. `tls` is for `url`."""

    url: str
    query_url: str = ""
    query_tls: object = None
    tls: object = None

    def write(self, samples, headers=None):
        """Send samples, each of labels or a name, a time in milliseconds and a value. Returns the status."""
        return page(f"{self.url}/api/v1/write", write_request(samples), WRITE_HEADERS | (headers or {}), self.tls)[0]

    def ask(self, expression, **parameters):
        url = f"{self.query_url or self.url}/api/v1/query?{urlencode({'query': expression, **parameters})}"
        status, text = page(url, tls=self.query_tls)
        return json.loads(text) if status else {"status": "error", "error": text}

    def query(self, expression, **parameters):
        answer = self.ask(expression, **parameters)
        assert answer["status"] == "success", answer
        return answer["data"]["result"]

    def is_complete(self):
        answer = self.ask("up")
        return answer["status"] == "success" and not answer.get("warnings")

    def samples(self, selector):
        """Every sample of the last year, as `as_stored` gives them."""
        found = set()
        for series in self.query(f"{selector}[1y]"):
            labels = frozenset(series["metric"].items())
            found |= {(labels, round(at * SECOND), float(value)) for at, value in series.get("values", [])}
            for at, histogram in series.get("histograms", []):
                found.add((labels, round(at * SECOND), Histogram(int(histogram["count"]))))
        return found


def as_stored(samples):
    return {(frozenset(_labels(labels).items()), at, value) for labels, at, value in samples}


def write_request(samples):
    return snappy(b"".join(field(1, label_fields(labels) + value_field(at, value)) for labels, at, value in samples))


def label_fields(labels):
    pairs = sorted(_labels(labels).items())
    return b"".join(field(1, field(1, name.encode()) + field(2, value.encode())) for name, value in pairs)


def value_field(at, value):
    if not isinstance(value, Histogram):
        return field(2, field(1, float(value)) + field(2, at))
    count, zigzag_count, one_bucket = value.count, 2 * value.count, field(2, 1)
    return field(
        4, field(1, count) + field(3, float(count)) + field(11, one_bucket) + field(12, zigzag_count) + field(15, at)
    )


def field(number, value):
    """One field of a protobuf message."""
    if isinstance(value, bytes):
        return _varint(number << 3 | 2) + _varint(len(value)) + value
    if isinstance(value, float):
        return _varint(number << 3 | 1) + struct.pack("<d", value)
    return _varint(number << 3) + _varint(value)


def snappy(data):
    """A Snappy block with one literal, which is not compressed."""
    return _varint(len(data)) + b"\xfc" + struct.pack("<I", len(data) - 1) + data


def _labels(labels):
    return {"__name__": labels} if isinstance(labels, str) else labels


def _varint(number):
    encoded = bytearray()
    while number > 127:
        encoded.append(number & 127 | 128)
        number >>= 7
    return bytes([*encoded, number])
