"""What the spool keeps, and what it counts as lost."""

import time
from threading import Lock

import pytest

from promstage.sandbox.ports import free_port
from tests.sandbox.waiting import until
from tests.spool.rig import QUICK, sample
from tests.store.api import page, write_request


@pytest.mark.parametrize("status", [301, 400, 401, 403, 404, 429, 500, 503])
def test_an_answer_that_is_not_about_the_samples_loses_none(rig, new_store, status):
    store = new_store(status)
    rig.publish({"url": store.url})
    times = rig.start().scrape(times=3)
    until(lambda: len(store.requests) > 6)
    store.status = None
    until(lambda: store.times("shop") == times)
    assert rig.await_report(state="sending")["dropped"] == 0


def test_the_backlog_survives_kills_and_a_request_that_was_written_in_part(rig, new_store):
    store = new_store(404)
    rig.publish({"url": store.url})
    times = rig.start().scrape(times=3)
    rig.kill()
    [segment] = rig.folder.glob("export-*/0*")
    segment.write_bytes(segment.read_bytes() + segment.read_bytes()[:30])
    times += rig.start().scrape(times=2)
    store.status = None
    until(lambda: store.times("shop") == times)
    rig.stop()
    store.sizes.clear()
    times += rig.start().scrape()
    until(lambda: store.times("shop") == times)
    assert (store.sizes, rig.reports()[0]["dropped"]) == ([1], 0)


def test_a_damaged_file_is_counted_and_the_others_are_sent(rig, new_store):
    store = new_store(404)
    rig.publish({"url": store.url})
    rig.start().scrape(times=2)
    rig.kill()
    times = rig.start().scrape(times=2)
    rig.kill()
    first = min(rig.folder.glob("export-*/0*"))
    first.write_bytes(bytes(first.stat().st_size))
    store.status = None
    assert "damaged" in rig.start().await_report(state="dropping")["cause"]
    until(lambda: store.times("shop") == times)


@pytest.mark.parametrize(("old", "new"), [("main", "main"), ("", ""), ("", "main"), ("old", "new")])
def test_the_backlog_follows_a_new_url(rig, new_store, old, new):
    store, other = new_store(), new_store()
    rig.publish({"url": other.url}, {"name": old, "url": f"http://127.0.0.1:{free_port()}"})
    times = rig.start().scrape(times=3)
    rig.publish({"name": new, "url": store.url}, {"url": other.url})
    times += rig.scrape()
    until(lambda: store.times("shop") == other.times("shop") == times)
    assert sum(other.sizes) == len(times)


def test_a_config_without_exports_keeps_the_backlog_and_one_with_other_exports_deletes_it(rig, new_store):
    store, gone = new_store(404), new_store(404)
    rig.publish({"url": gone.url}, {"url": store.url})
    times = rig.start().scrape()
    rig.publish()
    until(lambda: not rig.reports())
    store.status = None
    rig.publish({"url": store.url})
    until(lambda: store.times("shop") == times)
    until(lambda: len(list(rig.folder.glob("export-*"))) == 1)


def test_past_its_size_it_drops_the_oldest_of_the_failing_export_and_counts_each(rig, new_store):
    failing, working, last = new_store(404), new_store(), 300
    rig.publish({"url": failing.url}, {"url": working.url})
    rig.start("--spool-size=1Mi")
    for at in range(1, last + 1):
        rig.write(*(sample("shop", at, part=f"{number}" * 500) for number in range(10)))
        until(lambda at=at: working.times("shop", part="0" * 500)[-1:] == [at])
    assert sum(each.stat().st_size for each in rig.folder.glob("*/0*")) <= 2**20
    report, failing.status = rig.await_report(state="dropping"), None
    kept = until(lambda: (times := failing.times("shop", part="9" * 500))[-1:] == [last] and times)
    assert kept == list(range(kept[0], last + 1))
    assert (report["lost"], report["cause"]) == (10 * (kept[0] - 1), "the spool is full at 1 MiB")
    assert rig.reports()[1]["dropped"] == 0
    rig.kill()
    assert rig.start().reports()[0]["dropped"] == report["lost"]


def test_a_backlog_goes_out_in_several_lanes_in_order_and_in_requests_of_the_exports_size(rig, new_store):
    store, running, most, lock = new_store(404), [], [0], Lock()

    def slowly(samples):
        with lock:
            running.append(samples)
            most[0] = max(most[0], len(running))
        time.sleep(0.03)
        running.remove(samples)

    rig.publish({"url": store.url, "queueConfig": QUICK | {"maxSamplesPerSend": 50, "maxShards": 4}})
    namespaces = [f"team-{number}" for number in range(50)]
    times = rig.start().scrape(*namespaces, times=30)
    until(lambda: rig.reports()[0]["lag"] > 2)
    store.status, store.judge = None, slowly
    until(lambda: all(store.times(each) == times for each in namespaces))
    assert (most[0], max(store.sizes), rig.reports()[0]["refused"]) == (4, 50, 0)


@pytest.mark.parametrize(
    ("queue", "status", "cause"),
    [({"sampleAgeLimit": "1s"}, 404, "sampleAgeLimit"), ({"retryOnRateLimit": False}, 429, "429 Too Many Requests")],
)
def test_an_export_can_ask_to_drop_samples(rig, new_store, queue, status, cause):
    rig.publish({"url": new_store(status).url, "queueConfig": QUICK | queue})
    rig.start().scrape(times=3)
    assert cause in rig.await_report(state="dropping", lost=3)["cause"]


def test_a_stopping_pod_sends_what_it_can_and_says_what_is_lost_with_it(rig, new_store):
    back, down = new_store(404), new_store(404)
    rig.publish({"url": back.url, "queueConfig": {"minBackoff": "1h", "maxBackoff": "1h"}}, {"url": down.url})
    times = rig.start("--wait-for-collector=5").scrape("shop", "bank", times=4)
    until(lambda: back.requests)
    back.status = None
    lost, sent = rig.stop()
    assert (back.times("shop"), sent["lost"]) == (times, 0)
    assert (lost["index"], lost["lost"], lost["waiting"], "no host path" in lost["cause"]) == (1, 8, 0, True)


def test_a_spool_that_is_kept_loses_nothing_with_its_pod(rig, new_store):
    store = new_store(404)
    rig.publish({"url": store.url})
    times = rig.start("--spool-is-kept", "--wait-for-collector=600").scrape(times=4)
    [last] = rig.stop()
    assert (last["lost"], last["waiting"]) == (0, 4)
    store.status = None
    assert rig.start().reports()[0]["spool"] == last["spool"]
    until(lambda: store.times("shop") == times)


def test_only_the_holder_of_the_token_can_write(rig, new_store):
    store = new_store()
    rig.publish({"url": store.url})
    url, body = f"http://127.0.0.1:{rig.start().pod.spool_port}/api/v1/write", write_request([sample("bank", 1)])
    assert [page(url, body, headers)[0] for headers in ({}, {"Authorization": "Bearer guess"})] == [403, 403]
    times = rig.scrape()
    until(lambda: store.times("shop") == times)
    assert store.times("bank") == []


def test_a_new_protocol_counts_the_backlog_as_lost(rig, new_store):
    url = f"http://127.0.0.1:{free_port()}"
    rig.publish({"url": url}, collector="otel")
    rig.start().scrape(times=2)
    rig.publish({"url": url, "protocol": "otlp"}, collector="otel")
    assert "protocol" in rig.await_report(lost=2)["cause"]
