"""The store with a real S3 server."""

import shutil

import pytest

from tests.store.api import DAY, HOUR, MINUTE, as_stored, now
from tests.store.pods import GATEWAY, RECEIVES
from tests.store.prometheus import create_blocks
from tests.support.waiting import until

pytestmark = pytest.mark.programs

QUICK = {
    "objectStorage": {"secret": "bucket"},
    "gateway": {"extraArgs": ["--sync-block-duration=1s", "--ignore-deletion-marks-delay=0s"]},
    "compactor": {"extraArgs": ["--consistency-delay=0s", "--wait-interval=1s"]},
}


def test_the_replicas_blocks_become_one_copy_that_outlives_the_volumes_until_its_retention(pods, s3):
    s3.create_bucket("replicas")
    pods.bucket_config.write_text(s3.config("replicas"))
    start = now() // DAY * DAY - 2 * DAY
    samples = [("history", start + number * MINUTE, number) for number in range(6)]
    # Each replica has missed other samples.
    for number, replica in enumerate(RECEIVES[:3]):
        create_blocks(pods.volume(replica), [each for each in samples if each[2] % 3 != number])
    create_blocks(pods.volume(RECEIVES[0]), [("history", start - 20 * DAY, 99)])

    pods.install(replicas=3, **QUICK)
    until(lambda: list(s3.blocks("replicas").values()) == [start], 120)

    # Receive uploads what it has in memory when it stops.
    samples.append(("history", now() - HOUR, 6))
    assert pods.api.write([samples[-1], ("other", now(), 1)]) == 200
    for replica in RECEIVES[:3]:
        pods.stop(replica)
        shutil.rmtree(pods.volume(replica))
    pods.start(*RECEIVES[:3])
    pods.await_connected()
    until(lambda: pods.api.samples("history") == as_stored(samples))

    pods.kill(GATEWAY)
    assert pods.api.ask("history[1y]")["warnings"]
