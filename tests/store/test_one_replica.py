"""What the store takes, refuses and answers."""

from contextlib import closing

import pytest

from promstage.sandbox.processes import Processes, end
from tests.store.api import DAY, HOUR, MINUTE, SECOND, Histogram, as_stored, now
from tests.store.pods import QUERY, RECEIVES, StorePods
from tests.store.prometheus import block_files, create_blocks
from tests.support.waiting import until

pytestmark = pytest.mark.programs

RECEIVE = RECEIVES[0]


@pytest.fixture(scope="module")
def shared():
    with closing(Processes()) as processes:
        pods = StorePods(processes)
        pods.install()
        assert pods.api.write([("first", now() - 3 * HOUR, 1), ("first", now(), 1)]) == 200
        until(lambda: pods.api.query("first"))
        yield pods


def test_a_query_gives_exactly_the_labels_and_the_samples_that_were_sent(shared):
    samples = [({"__name__": "plain", "namespace": "shop"}, now(), 1.5), ("latency", now(), Histogram(3))]

    assert shared.api.write(samples) == 200

    assert shared.api.samples('{__name__=~"plain|latency"}') == as_stored(samples)


@pytest.mark.parametrize("label", ["promstage_replica", "promstage_tenant"])
def test_series_that_differ_only_in_a_label_of_the_store_stay_apart(shared, label):
    at = now()

    assert shared.api.write([({"__name__": label, label: "a"}, at, 1), ({"__name__": label, label: "b"}, at, 2)]) == 200

    renamed = f"exported_{label}"
    expected = [({"__name__": label, renamed: "a"}, at, 1), ({"__name__": label, renamed: "b"}, at, 2)]
    assert shared.api.samples(label) == as_stored(expected)


def test_a_sample_may_be_two_hours_late(shared):
    taken = [("late", now(), 1), ("late", now() - 110 * MINUTE, 2)]

    assert [shared.api.write([each]) for each in taken] == [200, 200]

    assert shared.api.samples("late") == as_stored(taken)


@pytest.mark.parametrize(("name", "offset"), [("colliding", 0), ("too_old", -130 * MINUTE), ("future", DAY)])
def test_a_refused_sample_costs_no_other_sample_of_its_request_or_of_a_later_one(shared, name, offset):
    at = now()
    good = [(f"{name}_neighbour", at - 2 * SECOND, 1), (f"{name}_neighbour", at - SECOND, 2), (f"{name}_later", at, 3)]
    assert shared.api.write([(name, at, 1)]) == 200

    assert shared.api.write([good[0], (name, at + offset, 2), good[1]]) == 409
    assert shared.api.write([good[2]]) == 200

    assert shared.api.samples(f'{{__name__=~"{name}.*"}}') == as_stored([(name, at, 1), *good])


def test_a_tenant_header_makes_no_second_database(shared):
    samples = [("with_header", now(), 1)]

    assert shared.api.write(samples, {"THANOS-TENANT": "other", "THANOS-REPLICA": "9"}) == 200

    assert [each.name for each in shared.volume(RECEIVE).parent.iterdir()] == ["default"]
    assert shared.api.samples("with_header") == as_stored(samples)


def test_version_2_of_remote_write_is_refused_and_not_dropped(shared):
    headers = {"Content-Type": "application/x-protobuf;proto=io.prometheus.write.v2.Request"}

    assert shared.api.write([("second_version", now(), 1)], headers) == 415


def test_an_outage_is_an_error_that_senders_retry_and_never_an_empty_answer(pods):
    pods.install()
    samples = [("kept", now(), 1)]
    assert pods.api.write(samples) == 200
    until(lambda: pods.api.query("kept"))

    pods.kill(RECEIVE)
    assert pods.api.write([("kept", now() + SECOND, 2)]) == 503
    assert "samples would be missing" in pods.api.ask("kept")["error"]

    pods.start(RECEIVE)
    pods.await_connected()
    assert pods.api.samples("kept") == as_stored(samples)

    end(pods.children(QUERY)[1])
    assert "Thanos Query does not answer" in pods.api.ask("kept")["error"]
    assert pods.api.write([("kept", now() + SECOND, 2)]) == 200


def test_blocks_are_deleted_by_age_and_then_by_size(pods):
    volume, midnight = pods.volume(RECEIVE), now() // DAY * DAY
    samples = [("daily", midnight - days * DAY, days) for days in range(6, 0, -1)]
    create_blocks(volume, samples)

    pods.install(retention={"time": "84h"})
    until(lambda: len(block_files(volume)) == 4)
    assert pods.api.samples("daily") == as_stored(samples[-4:])

    one_block = sum(file.stat().st_size for file in block_files(volume)[0].parent.rglob("*") if file.is_file())
    pods.install(retention={"time": "84h", "size": f"{one_block * 5 // 2}B"})
    until(lambda: len(block_files(volume)) == 2)
    assert pods.api.samples("daily") == as_stored(samples[-2:])
