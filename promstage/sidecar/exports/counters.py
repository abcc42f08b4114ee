"""Reads each export's counters from the collector's own metrics."""

import re
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

from promstage.sidecar.exports.config import Export, ExportConfig
from promstage.sidecar.local_http import LocalServer

TIMEOUT = 5
_PROMETHEUS = re.compile(
    rb"\nprometheus_remote_storage_(bytes_total|queue_highest_sent_timestamp_seconds"
    rb"|(?:samples|histograms)_(?:pending|failed_total|retried_total|dropped_total))\{(.*)\} (\S+)"
)
_OTEL = re.compile(rb"\notelcol_((?:exporter|receiver)_\w+?)(?:_total)?\{(.*)\} (\S+)")
_LABEL = re.compile(r'(\w+)="((?:[^"\\]|\\.)*)"')


@dataclass(frozen=True)
class Counters:
    """`finished` grows when a request has ended for good, whether the store took it or refused it.

    `head` and `tail` are the positions of the newest finished and the newest queued sample, in any one unit.
    `refused` is the part of `dropped` that was in requests which the store answered with a lasting error.
    """

    finished: float = 0
    dropped: float = 0
    retried: float = 0
    pending: float = 0
    head: float = 0
    tail: float = 0
    refused: float = 0


def read_counters(config: ExportConfig, collector: LocalServer) -> list[Counters | None]:
    """One entry for each export. It is None while the collector has no queue for that export."""
    if config.metrics_url:
        return _of_otel(config.exports, LocalServer(config.metrics_url))
    return _of_prometheus(config.exports, collector)


def _of_prometheus(exports: list[Export], collector: LocalServer) -> list[Counters | None]:
    queues: defaultdict[tuple[str, str], defaultdict[str, float]] = defaultdict(lambda: defaultdict(float))
    for metric, labels, value in _samples(collector, _PROMETHEUS):
        if labels.get("reason", "too_old") == "too_old":  # The other reasons count what collection.filter drops.
            queues[labels["remote_name"], _address(labels["url"])][metric.replace("histograms", "samples")] += value
    by_name = {name: metrics for (name, _), metrics in queues.items()}
    # Prometheus names an unnamed export by a hash of its settings, so such a queue is found by its URL.
    names = {each.name for each in exports}
    by_address = {address: metrics for (name, address), metrics in queues.items() if name not in names}
    unnamed = Counter(_address(each.url) for each in exports if not each.name)
    by_address = {address: metrics for address, metrics in by_address.items() if unnamed[address] == 1}
    found = (by_name.get(each.name) if each.name else by_address.get(_address(each.url)) for each in exports)
    return [_prometheus_counters(each) if each else None for each in found]


def _prometheus_counters(metrics: dict[str, float]) -> Counters:
    return Counters(
        finished=metrics["bytes_total"],
        dropped=metrics["samples_failed_total"] + metrics["samples_dropped_total"],
        retried=metrics["samples_retried_total"],
        pending=metrics["samples_pending"],
        head=metrics["queue_highest_sent_timestamp_seconds"],
        tail=time.time(),  # Not the newest sample's time: a target can set that to the far future.
        refused=metrics["samples_failed_total"],
    )


def _address(url: str) -> str:
    """Prometheus shows a URL without its password, and may escape it differently."""
    parts = urlsplit(url)
    return unquote(f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}?{parts.query}")


def _of_otel(exports: list[Export], collector: LocalServer) -> list[Counters | None]:
    exporters: defaultdict[str, defaultdict[str, float]] = defaultdict(lambda: defaultdict(float))
    for metric, labels, value in _samples(collector, _OTEL):
        exporters[labels.get("exporter", "")][metric] += value
    # What the memory limiter refuses is lost to every export.
    over_limit = exporters[""]["receiver_refused_metric_points"]
    return [
        _otel_counters(each, exporters[each.exporter_id], over_limit) if each.exporter_id in exporters else None
        for each in exports
    ]


def _otel_counters(export: Export, metrics: dict[str, float], over_limit: float) -> Counters:
    failed, pending = metrics["exporter_send_failed_metric_points"], metrics["exporter_queue_size"]
    finished = metrics["exporter_sent_metric_points"] + failed
    # The queue of OTLP counts data points, and that of remote write counts requests.
    head = finished if export.is_otlp else metrics["exporter_prometheusremotewrite_sent_batches"]
    dropped = failed + metrics["exporter_enqueue_failed_metric_points"] + over_limit
    return Counters(finished, dropped, 0, pending, head, head + pending, failed)


def _samples(collector: LocalServer, pattern: re.Pattern[bytes]) -> Iterator[tuple[str, dict[str, str], float]]:
    """Searches the page a block at a time, which is several times cheaper than a line at a time."""
    with collector.get("/metrics", TIMEOUT) as reply:
        while block := reply.read(64 * 1024):
            for metric, labels, value in pattern.findall(b"\n" + block + reply.readline()):
                pairs = _LABEL.findall(labels.decode(errors="replace"))
                yield metric.decode(), {name: _unescaped(text) for name, text in pairs}, float(value)


def _unescaped(text: str) -> str:
    return re.sub(r"\\(.)", lambda match: "\n" if match[1] == "n" else match[1], text)
