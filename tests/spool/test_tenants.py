"""One tenant's bad samples cost no other's. tests/collectors has the same with real collectors and stores."""

import gzip
import random

import psutil
import pytest
from cramjam import snappy

from tests.collectors.servers import fixed, serving
from tests.sandbox.waiting import until
from tests.spool.rig import decoded, otlp_request, sample
from tests.store.api import field, label_fields, value_field


def refusing(status, namespace="careless", job="web"):
    def judge(samples):
        is_bad = any((labels["namespace"], labels["job"]) == (namespace, job) for labels, _, _ in samples)
        return (status, f"bad series of {namespace}") if is_bad else None

    return judge


@pytest.mark.parametrize("keeps_the_rest", [False, True])
def test_only_the_job_whose_samples_are_refused_loses_any_and_it_gets_the_stores_words(rig, new_store, keeps_the_rest):
    store = new_store()
    store.judge, store.keeps_the_rest = refusing(400), keeps_the_rest
    rig.publish({"name": "main", "url": store.url})
    rig.start()
    for start in (1, 3, 5):  # Two scrapes in a request make a store that keeps the rest refuse a second try.
        jobs = [("shop", "web"), ("careless", "web"), ("careless", "db"), ("bank", "web")]
        rig.write(*(sample(name, at, job=job) for at in (start, start + 1) for name, job in jobs))
    every = [1, 2, 3, 4, 5, 6]
    until(lambda: store.times("shop") == store.times("bank") == store.times("careless", job="db") == every)
    rig.await_report(refused=6)
    [finding] = rig.findings()
    assert finding == {
        "namespace": "careless",
        "job": "web",
        "reason": "SamplesRefused",
        "export": "main",
        "count": 6,
        "answer": "400 Bad Request",
        "words": "bad series of careless",
    }
    report = rig.await_report(state="sending")
    assert (report["dropped"], report["refused"], report["answer"]) == (0, 6, "400 Bad Request")


def test_a_refused_namespace_goes_before_those_that_were_only_sent_twice(rig, new_store):
    store = new_store()
    store.judge, store.keeps_the_rest = refusing(400), True
    rig.publish({"url": store.url})
    rig.start()
    others = [f"{letter}-team" for letter in "abdefghijklm"]
    for start in (1, 3):
        rig.write(*(sample(name, at) for at in (start, start + 1) for name in ["careless", *others]))
    assert rig.await_report(refused=4)["dropped"] == 0
    until(lambda: all(store.times(each) == [1, 2, 3, 4] for each in others))
    later = [labels["namespace"] for each in store.requests for labels, at, _ in decoded(each.body) if at == 3]
    assert later[0] == "careless"


def test_a_label_that_looks_like_another_namespaces_blames_nobody_else(rig, new_store):
    store = new_store()
    store.judge = refusing(400)
    rig.publish({"url": store.url})
    rig.start().write(sample("careless", 1, a=label_fields({"namespace": "bank"}).decode()), sample("bank", 1))
    assert [each["namespace"] for each in until(rig.findings)] == ["careless"]


def test_a_namespace_that_keeps_failing_waits_alone_in_order_also_across_a_kill(rig, new_store):
    store = new_store()
    store.judge = refusing(503)
    rig.publish({"url": store.url})
    times = rig.start().scrape("shop", "careless", times=3)
    rig.write(sample("careless", 1, name="alone"))
    until(lambda: store.times("shop") == times)
    until(lambda: times.extend(rig.scrape("careless", "shop")) or rig.findings())
    [finding] = rig.findings()
    assert (finding["namespace"], finding["reason"], finding["words"]) == (
        "careless",
        "SamplesHeld",
        "bad series of careless",
    )
    until(lambda: store.times("shop") == times)
    assert rig.await_report(state="sending", lag=0)["dropped"] == 0

    rig.kill()
    times += rig.start().scrape("careless", "shop")
    until(lambda: store.times("shop") == times)
    store.judge = refusing(503, "nobody")
    until(lambda: store.times("careless") == times and store.times("careless", "alone") == [1])
    until(lambda: not list(rig.folder.glob("*/held-*")) and not rig.findings())


@pytest.mark.parametrize("seed", range(3))
def test_under_random_failures_every_series_arrives_whole_and_in_order(rig, new_store, seed):
    store, chance = new_store(), random.Random(seed)
    store.judge = lambda samples: (503, "busy") if chance.random() < 0.7 else None
    rig.publish({"url": store.url, "queueConfig": {"minBackoff": "1ms", "maxBackoff": "2ms", "maxSamplesPerSend": 9}})
    namespaces = [f"team-{number}" for number in range(7)]
    times = rig.start().scrape(*namespaces, times=60)
    until(lambda: all(store.times(each) == times for each in namespaces))
    assert (rig.reports()[0]["dropped"], rig.reports()[0]["refused"]) == (0, 0)


def test_a_store_that_also_refuses_an_empty_request_still_gets_the_others_samples(rig, new_store):
    store = new_store()
    store.judge = lambda samples: (400, "no") if not samples or refusing(400)(samples) else None
    rig.publish({"url": store.url})
    times = rig.start().scrape("careless", "shop", times=3)
    until(lambda: store.times("shop") == times)


def test_samples_at_which_a_store_hangs_up_hold_back_no_others(rig, new_store):
    def hang_up(samples):
        if refusing(0)(samples):
            raise ConnectionError

    store = new_store()
    store.judge = hang_up
    rig.publish({"url": store.url})
    times = rig.start().scrape("careless", "shop", times=3)
    until(lambda: store.times("shop") == times)


def test_a_request_that_is_too_large_is_halved(rig, new_store):
    store = new_store()
    store.judge = lambda samples: (413, "") if len(samples) > 3 else None
    rig.publish({"url": store.url})
    rig.start().write(*(sample("shop", at) for at in range(1, 21)))
    until(lambda: store.times("shop") == list(range(1, 21)))


def test_refusals_of_many_namespaces_are_a_fault_of_the_export(rig, new_store):
    store = new_store()
    store.judge = lambda samples: (400, "limit") if any(each[0]["namespace"] != "shop" for each in samples) else None
    rig.publish({"url": store.url})
    rig.start().scrape("a", "b", "c", "shop")
    assert "several namespaces" in rig.await_report(state="dropping")["cause"]


def test_a_tenant_never_reads_the_exports_credentials_in_the_stores_words(rig, new_store):
    store = new_store()
    store.judge = lambda samples: refusing(400)(samples) and (400, "a\nb hush-token key=hush-key hush-org")
    token = {"credentials": {"secret": {"name": "token", "key": "value"}}}
    export = {"url": f"{store.url}/?key=hush-key", "authorization": token, "headers": {"X-Org": "hush-org"}}
    rig.publish(export, value="hush-token")
    rig.start().scrape("careless", "shop")
    assert until(rig.findings)[0]["words"] == "a b (hidden) (hidden) (hidden)"


def most_memory(rig, until_true):
    """Without the files that the sidecar maps, which the kernel can reclaim."""
    process, most = psutil.Process(rig.process.pid), 0
    while not until_true():
        memory = process.memory_info()
        most = max(most, memory.rss - memory.shared)
    return most


def test_splitting_a_request_of_100_mib_takes_little_memory(rig, new_store):
    def answer(request):
        request.status = 400 if b"careless" in bytes(snappy.decompress_raw(request.body)) else 200
        return None, b"too long"

    labels = {f"label{number:03}": "x" * 16_000 for number in range(64)}
    series = [{"namespace": "careless", "n": str(number), **labels} for number in range(100)] + [{"namespace": "shop"}]
    body = bytes(snappy.compress_raw(b"".join(field(1, label_fields(each) + value_field(1, 1)) for each in series)))
    with serving(answer, lambda request: request.status) as store:
        rig.publish({"url": store.url})
        assert rig.start().post(body) == 200
        assert 0 < most_memory(rig, until_true=rig.findings) < 48 * 2**20


def test_a_backlog_that_unpacks_to_200_mib_is_sent_in_little_memory(rig):
    refusals = [404]
    with serving(fixed(""), lambda _: refusals[0]) as store:
        rig.publish({"url": store.url, "protocol": "otlp"}, collector="otel")
        rig.start()
        for _ in range(200):
            assert rig.post(otlp_request(["x" * (2**20 - 1000)]), "/v1/metrics") == 200
        until(lambda: rig.reports()[0]["lag"] > 2)
        refusals[0] = 200
        assert 0 < most_memory(rig, until_true=lambda: not rig.reports()[0]["lag"]) < 48 * 2**20


def test_otlp_is_split_by_target_and_a_partial_success_is_counted(rig):
    def answer(request):
        plain = gzip.decompress(request.body)
        request.status = 400 if b"careless" in plain else 200
        return None, field(1, field(1, 1) + field(2, b"too old")) if b"late" in plain else b""

    with serving(answer, lambda request: request.status) as store:
        rig.publish({"url": store.url, "protocol": "otlp"}, collector="otel")
        rig.start()
        for namespaces in (["careless", "shop"], ["late"], ["shop"]):
            assert rig.post(otlp_request(namespaces), "/v1/metrics") == 200
        until(lambda: len(rig.findings()) == 2)
    found = {(each["namespace"], each["job"], each["count"], each["words"]) for each in rig.findings()}
    assert found == {("careless", "web", 1, ""), ("late", "web", 1, "too old")}
    accepted = [gzip.decompress(each.body) for each in store.requests if each.status == 200]
    assert accepted.count(gzip.decompress(otlp_request(["shop"]))) == 2
