"""The volume of the last release's Prometheus opens in Receive, and afterwards in that Prometheus again."""

import json
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from promstage.sandbox.errors import SandboxError
from promstage.sandbox.processes import end
from tests.store.api import HOUR, MINUTE, SECOND, Histogram, as_stored, now
from tests.store.pods import RECEIVES
from tests.store.prometheus import block_files, start_prometheus
from tests.support.waiting import until

pytestmark = pytest.mark.programs

RECEIVE = RECEIVES[0]
EVERYTHING = '{__name__=~"float|histogram"}'


def send(api, times):
    """Send a float and a native histogram for each time, in a request of its own."""
    sent = []
    for at in times:
        samples = [("float", at, at), ("histogram", at, Histogram(at // SECOND % 1000 + 1))]
        assert api.write(samples) in (200, 204)
        sent += samples
    return sent


def fill_with_prometheus(pods, start):
    """Leave compacted blocks, plain blocks, and samples that are only in the write-ahead and out-of-order logs."""
    volume = pods.volume(RECEIVE)
    child, api = start_prometheus(pods.processes, volume)
    sent = send(api, range(start - 24 * HOUR, start, 10 * MINUTE))

    def is_compacted():
        with suppress(FileNotFoundError):
            return any(json.loads(file.read_text())["compaction"]["level"] > 1 for file in block_files(volume))

    until(is_compacted, 120)
    # There are enough late samples to fill an out-of-order chunk.
    sent += send(api, [start, *range(start - HOUR - 50 * SECOND, start - HOUR, SECOND)])
    assert api.samples(EVERYTHING) == as_stored(sent)
    end(child)
    assert sum(file.stat().st_size for file in (volume / "wbl").iterdir())
    return sent


def test_every_sample_survives_an_upgrade_restarts_and_a_rollback(pods):
    start = now() - MINUTE
    sent = fill_with_prometheus(pods, start)

    pods.install()
    assert pods.api.samples(EVERYTHING) == as_stored(sent)

    # Each stop writes a block and shortens the write-ahead log, which the late samples must survive.
    for number, finish in enumerate([pods.stop, pods.stop, pods.kill, pods.stop], start=1):
        sent += send(pods.api, [start + number * SECOND, start - 30 * MINUTE + number * SECOND])
        finish(RECEIVE)
        pods.start(RECEIVE)
        pods.await_connected()
        assert pods.api.samples(EVERYTHING) == as_stored(sent)
    sent += send(pods.api, [start + 10 * SECOND, start - 20 * MINUTE + SECOND])
    with pytest.raises(SandboxError, match="lock DB directory"):
        start_prometheus(pods.processes, pods.volume(RECEIVE))
    pods.stop(RECEIVE)

    _, api = start_prometheus(pods.processes, pods.volume(RECEIVE))
    assert api.samples(EVERYTHING) == as_stored(sent)


def test_compacted_blocks_reach_object_storage_so_that_retention_can_free_the_volume(pods, s3):
    sent = fill_with_prometheus(pods, now() - MINUTE)
    s3.create_bucket("old-volume")
    pods.bucket_config.write_text(s3.config("old-volume"))
    gateway = {"extraArgs": ["--sync-block-duration=1s"]}

    pods.install(objectStorage={"secret": "bucket"}, retention={"size": "1B"}, gateway=gateway)

    until(lambda: not block_files(pods.volume(RECEIVE)))
    until(lambda: pods.api.samples(EVERYTHING) == as_stored(sent))


def test_receive_waits_until_prometheus_has_closed_the_volume(pods):
    volume = pods.volume(RECEIVE)
    prometheus, _ = start_prometheus(pods.processes, volume)
    command = [sys.executable, "-m", "promstage.store.volume", f"--path={volume}"]

    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as init_container:
        assert "waiting" in init_container.stdout.readline()
        until(lambda: f"-> FLOCK  ADVISORY  WRITE {init_container.pid} " in Path("/proc/locks").read_text())
        prometheus.terminate()
        assert init_container.wait(60) == 0
