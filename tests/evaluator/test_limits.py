"""A rule past a limit fails alone, and says which limit it is."""

import random
import time

import pytest

from tests.evaluator.pod import Pod
from tests.evaluator.samples import series, write
from tests.rules.objects import alert, alerting, record, rules
from tests.support.waiting import until

pytestmark = pytest.mark.programs

NEIGHBOUR = rules(record("vector(1)", "alive"), namespace="bank", interval="1s")
# This makes 8,000 points of each series from one sample that is four minutes old.
COSTLY = record("sum(max_over_time(wide[4m:30ms]))", "costly")


def of(namespace, *entries, **more):
    return rules(*entries, namespace=namespace, kind="PrometheusRule", interval="1s", **more)


def write_wide(pod, count, samples=1, age=0, **labels):
    values = dict.fromkeys((time.time() - age - each for each in reversed(range(samples))), 1)
    write(pod.stores[0].write_url, *(series("wide", values, item=f"{n}", **labels) for n in range(count)))


def await_neighbours_sample(pod):
    now = time.time()
    until(lambda: pod.query.query(f"timestamp(alive) > {now}"))


def test_results_series_samples_and_labels_are_bounded(processes):
    limits = "evaluator.limits.series=100,evaluator.limits.samples=500,evaluator.limits.namespaceSeries=25"
    pod = Pod(processes, "evaluator.resultsLimit=10", limits).start()
    write_wide(pod, 101, namespace="series")
    write_wide(pod, 3, samples=200, namespace="samples")
    for namespace in "results", "churn", "trusted":
        write_wide(pod, 11 if namespace == "results" else 10, namespace=namespace)
    changing = alert("wide", "Changing", labels={"when": "{{ now }}"})
    doubling = 'label_join(grown, "a", "", "a", "a", "a", "a") or on () label_replace(vector(1), "a", "aaaa", "", "")'
    pod.publish(
        NEIGHBOUR,
        of("results", record("wide", "many"), record("topk(10, wide)", "few"), limit=1000),
        of("series", record("count(wide)", "counted"), record('count(wide{item!="0"})', "fewer")),
        of("samples", record("sum_over_time(wide[5m])", "long"), record("sum_over_time(wide[1m])", "short")),
        of("churn", record("wide", "steady"), changing),
        of("trusted", changing),
        of("labels", record(doubling, "grown")),
        config={"sources": {"trustedNamespaces": ["trusted"]}},
    )

    for namespace, rule, cause in [
        ("results", "many", "11 results, which exceeds the limit of 10 (evaluator.resultsLimit)"),
        ("series", "counted", "more than 100 series (evaluator.limits.series)"),
        ("samples", "long", "reads 600 samples, more than 500 (evaluator.limits.samples)"),
        ("churn", "Changing", "more than 25 series in three hours (evaluator.limits.namespaceSeries)"),
        ("labels", "grown", "16 KiB of labels"),
    ]:
        assert cause in pod.await_failure(f"PrometheusRule/{namespace}/web", rule)
        assert list(pod.results()[f"PrometheusRule/{namespace}/web"]) == [rule]
    assert pod.results()["PrometheusRule/trusted/web"] == {}
    assert not pod.query.query("many or counted or long")
    await_neighbours_sample(pod)


def test_a_slow_rule_is_cancelled_and_then_uses_up_only_its_own_namespaces_time(processes):
    pod = Pod(processes, "evaluator.limits.timeout=1s", "evaluator.limits.namespaceShare=0.03").start()
    write_wide(pod, 10_000, age=240)
    pod.publish(NEIGHBOUR, of("shop", COSTLY))

    assert "more than 1 s (evaluator.limits.timeout)" in pod.await_failure("PrometheusRule/shop/web", "costly")
    until(lambda: "evaluator.limits.namespaceShare" in pod.await_failure("PrometheusRule/shop/web", "costly"))
    await_neighbours_sample(pod)


def test_a_query_is_cancelled_before_it_takes_all_of_querys_memory(processes):
    processes.env["GOMEMLIMIT"] = "200MiB"  # In a container, Query sets this from the limit.
    pod = Pod(processes, "evaluator.queryResources.limits.memory=400Mi").start()
    write_wide(pod, 10_000, age=240)  # The whole query would take 1.3 GB.
    pod.publish(NEIGHBOUR, of("shop", COSTLY))

    assert "it needs more than 240 MiB of memory" in pod.await_failure("PrometheusRule/shop/web", "costly")
    await_neighbours_sample(pod)


def test_an_alert_that_is_too_large_is_left_out_and_the_others_are_sent(processes, receiver):
    pod = Pod(processes).start()
    write_wide(pod, 1, namespace="shop", text="\x01" * 15_000)
    large = alert("wide", "Large", annotations={"a": "{{ $labels.text }}" * 60})
    pod.publish(of("shop", large, alert("vector(1)", "Small")), config=alerting(receiver.entry))

    assert "no room for 1 of its alerts: an alert is larger than 4 MiB" in pod.await_failure(
        "PrometheusRule/shop/web", "Large"
    )
    until(lambda: receiver.named("Small"))
    assert not receiver.named("Large")


def test_a_file_that_thanos_refuses_is_reported_and_the_loaded_rules_go_on(processes):
    pod = Pod(processes)
    loaded = pod.publish(NEIGHBOUR)
    pod.start()
    until(lambda: pod.status()["loaded"] == loaded)

    pod.mount({"a.yaml": b'# Rules/shop/web\ngroups: [{name: main, rules: [{record: bad, expr: "1", for: 1m}]}]'})

    until(lambda: "has not loaded the new rules" in (pod.status()["error"] or ""))
    assert pod.status()["loaded"] == loaded
    await_neighbours_sample(pod)


def test_any_text_reaches_alertmanager_as_it_was_written(processes, receiver):
    """Thanos Rule writes each file again with a YAML library, and reads that with another."""
    pieces = [*"\n\n\t  :#-|>'\"\\é\u2028\x85\x7f\r", "a", "null", "1e3", "---", "<<", "😀", "\ufeff", "yes"]
    generator = random.Random(7)
    texts = ["".join(generator.choices(pieces, k=generator.randint(1, 5))) for _ in range(400)]
    pod = Pod(processes).start()
    objects = [
        of(
            f"shop-{n // 50}",
            record("vector(1)", "text", labels={"n": f"{n}", "text": text}),
            alert("vector(1)", "Text", labels={"n": f"{n}"}, annotations={"text": text}),
            name=f"n{n}",
        )
        for n, text in enumerate(texts)
    ]
    for obj, text in zip(objects, texts, strict=True):
        obj["spec"]["groups"][0] |= {"name": text, "interval": "5s"}
    pod.publish(*objects, config=alerting(receiver.entry))

    until(lambda: len(pod.results()) == len(texts))
    assert {texts[int(key.rpartition("/n")[2])]: each for key, each in pod.results().items() if each} == {}
    until(lambda: len(receiver.named("Text")) >= len(texts))
    assert {int(each["labels"]["n"]): each["annotations"]["text"] for each in receiver.named("Text")} == dict(
        enumerate(texts)
    )
    assert {int(each["metric"]["n"]): each["metric"]["text"] for each in pod.query.query("text")} == dict(
        enumerate(texts)
    )
