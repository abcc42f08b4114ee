"""A real sidecar with no collector. The test writes to its spool as a collector would."""

import gzip
import json
import re
import struct
from collections import defaultdict
from itertools import count

from cramjam import snappy

from monitoring.settings.options import Options
from promstage.sandbox.processes import end
from promstage.sidecar.protobuf import read_varint, text_at, values_at
from tests.monitoring.build import text
from tests.sandbox.waiting import until
from tests.sidecar.pod import hash_of
from tests.store.api import field, page, write_request

QUICK = {"minBackoff": "5ms", "maxBackoff": "100ms"}


def sample(namespace, at, name="orders", job="web", value=None, **labels):
    return {"__name__": name, "job": job, "namespace": namespace, **labels}, at, at if value is None else value


def decoded(body, only=b""):
    """The samples of a remote write, as `sample` gives them. Only series with the bytes `only` are read."""
    found, plain = [], bytes(snappy.decompress_raw(body))
    for series in (each for each in values_at(memoryview(plain * (only in plain)), 1) if only in bytes(each)):
        labels = {text_at(each, 1): text_at(each, 2) for each in values_at(series, 1)}
        [value], [at] = values_at(series, 2, 1), values_at(series, 2, 2)
        found.append((labels, read_varint(at, 0)[0], struct.unpack("<d", value)[0]))
    return found


def otlp_request(namespaces):
    """One target with one data point for each namespace."""

    def attribute(name, value):
        return field(1, name.encode()) + field(2, field(1, value.encode()))

    def target(namespace):
        metric = field(1, b"orders") + field(5, field(1, field(4, 1.0) + field(7, attribute("namespace", namespace))))
        return field(1, field(1, field(1, attribute("service.name", "web"))) + field(2, field(2, metric)))

    return gzip.compress(b"".join(map(target, namespaces)))


class FakeStore:
    """It answers `status` while that is set. `judge` gives the status and the words for a request's samples.

    With `keeps_the_rest`, it stores the samples of a refused request that `judge` accepts alone. It refuses a sample
    that is older than the newest of its series, as most stores do.
    """

    def __init__(self):
        self.status, self.judge, self.keeps_the_rest = None, lambda samples: None, False
        self.series, self.sizes = defaultdict(list), []

    def answer(self, request):
        samples = decoded(request.body)
        self.sizes.append(len(samples))
        refusal = (self.status, "no") if self.status else self.judge(samples)
        if not refusal or (self.keeps_the_rest and not self.status):
            late = [each for each in samples if not (refusal and self.judge([each])) and not self._store(*each)]
            refusal = refusal or (late and (400, "out of order"))
        request.status, words = refusal or (200, "")
        return "text/plain", words.encode()

    def times(self, namespace, name="orders", job="web", **labels):
        return self.series.get(frozenset(sample(namespace, 0, name, job, **labels)[0].items()), [])

    def _store(self, labels, at, value):
        times = self.series[frozenset(labels.items())]
        if not times or at > times[-1]:
            times.append(at)
        return at == times[-1]


class SpoolRig:
    def __init__(self, pod):
        self.pod, self.process, self._clock = pod, None, count(1)
        self.folder, self.last_words = pod.output.with_name("spool"), pod.output.with_name("last-words")
        self._flags = ()

    def publish(self, *exports, collector="prometheus", **secrets):
        exports = [{"queueConfig": QUICK} | each for each in exports]
        config = text([], {"exports": exports}, Options(collector=collector, cluster="prod"))
        config = config.replace(b"/etc/secrets", bytes(self.pod.source))
        files = {f"secret_gmp-public_token_{key}": value.encode() for key, value in secrets.items()}
        self.pod.publish(config, "collector.yaml" if collector == "otel" else "config.yaml", **files)
        self._flags = (f"--collector={collector}", f"--last-words={self.last_words}")
        self._names = [each.get("name", "") for each in exports]
        if self.process:
            self._await_exports(config)

    def start(self, *flags):
        self.process = self.pod.start_sidecar(*self._flags, *flags)
        until(lambda: len(self.reports()) == len(self._names) and page(self._url("/"))[0] == 403)
        return self

    def kill(self):
        end(self.process)

    def stop(self):
        """Returns the last report on each export."""
        self.process.terminate()
        assert self.process.wait(60) == 0
        return json.loads(self.last_words.read_text())["exports"]

    def write(self, *samples):
        assert self.post(write_request(samples)) == 200

    def scrape(self, *namespaces, times=1):
        """Writes one request for each time, with one sample of each namespace. Returns the times."""
        moments = [next(self._clock) for _ in range(times)]
        for at in moments:
            self.write(*(sample(each, at) for each in namespaces or ["shop"]))
        return moments

    def post(self, body, path="/api/v1/write"):
        token = re.search(r'(?:"credentials":"|Bearer )(\w+)', self.pod.output.read_text())[1]
        return page(self._url(path), body, {"Authorization": f"Bearer {token}"})[0]

    def reports(self):
        return sorted(self.pod.status()["exports"], key=lambda each: each["index"])

    def await_report(self, **wanted):
        return until(lambda: next((each for each in self.reports() if wanted.items() <= each.items()), None))

    def findings(self):
        return self.pod.status()["findings"]

    def _url(self, path):
        return f"http://127.0.0.1:{self.pod.spool_port}{path}"

    def _await_exports(self, config):
        self.pod.await_status(written=hash_of(config))
        until(lambda: [each["name"] for each in self.reports()] == self._names or not self._names)
