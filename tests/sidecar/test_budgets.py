"""Who is paused, what a pause does to a config, and the count of series in a real write-ahead log."""

import json
from collections import Counter
from io import BytesIO

import pytest

from monitoring.node.budgets import Budgets
from monitoring.node.meta_labels import NAMESPACE, SERVICE_NAME
from monitoring.relabel.rule import RelabelRule
from promstage.sandbox.ports import free_port
from promstage.sidecar.budgets.guard import Guard
from promstage.sidecar.budgets.pausing import without_paused
from promstage.sidecar.budgets.wal import TARGET_WEIGHT, WalSeries
from tests.collectors.servers import TEXT, serving
from tests.monitoring.build import STOCK, nodes, pods, text
from tests.sandbox.waiting import until
from tests.sidecar.jobs import OTEL, jobs_in

TRUSTED = Budgets(trusted=("monitoring",))


def paused(guard, now=0, budgets=TRUSTED, memory="enough", **series):
    guard.observe(Counter(series), budgets, now, memory)
    return sorted(guard.paused)


def test_nobody_is_paused_while_the_collector_has_room_and_then_the_tenant_with_most_is():
    guard = Guard(1000)
    assert paused(guard, shop=900, bank=100) == []
    assert guard.usage() == {"shop": (900, 900), "bank": (100, 900)}
    assert paused(guard, monitoring=600, shop=301, bank=100) == ["shop"]


def test_the_series_of_a_paused_namespace_pause_only_one_that_grows():
    guard = Guard(1000)
    assert paused(guard, shop=600, bank=400, cart=10) == paused(guard, shop=700, bank=420, cart=10) == ["shop"]
    assert paused(guard, shop=700, bank=420, cart=80) == ["cart", "shop"]


def test_low_memory_pauses_the_largest_tenant_unless_that_would_free_almost_nothing():
    assert paused(Guard(1000), memory="low", shop=450, bank=100) == ["shop"]
    assert paused(Guard(1000), memory="low", monitoring=2000, shop=40) == []
    assert paused(Guard(0), shop=10**9) == []


def test_a_kill_with_few_series_tries_the_tenant_that_changed_last_and_then_each_other():
    guard, jobs = Guard(1000), Counter(bank=1, shop=2, cart=3)
    guard.follow(jobs, {"bank": 1, "shop": 1, "cart": 1}, 0)
    guard.follow(jobs, {"bank": 2, "shop": 1, "cart": 1}, 50)
    assert paused(guard, 55, memory="low", cart=300) == []
    tried = [paused(guard, now, memory="exhausted", cart=300) for now in (60, 80, 100)]
    assert tried == [["bank"], ["cart"], ["shop"]]
    assert paused(guard, 500, cart=300) == []
    guard.follow(jobs, {"bank": 3, "shop": 1, "cart": 1}, 501)
    assert paused(guard, 502, memory="exhausted", cart=300) == ["shop"]


def test_a_namespace_is_tried_again_once_there_is_room_and_waits_longer_each_time():
    guard = Guard(1000)
    assert paused(guard, 0, shop=1001) == paused(guard, 299, shop=0) == paused(guard, 400, shop=1001) == ["shop"]
    assert paused(guard, 400, shop=0) == []
    assert paused(guard, 500, shop=1001) == paused(guard, 1099, shop=0) == ["shop"]
    assert paused(guard, 1220, shop=0) == []


@pytest.mark.parametrize("options", [STOCK, OTEL], ids=["prometheus", "otel"])
def test_a_pause_removes_the_tenants_jobs_and_its_pods_from_shared_jobs_and_changes_no_other(options):
    monitors = [pods(), pods(namespace="bank"), pods(namespace="monitoring"), pods(name="shop", namespace=""), nodes()]
    sources = {"annotations": {"enabled": True}, "trustedNamespaces": ["monitoring"]}
    config = text([*monitors, pods(name="last", namespace="pods")], {"sources": sources}, options)
    before, after = jobs_in(config), jobs_in(b"".join(without_paused(BytesIO(config), {"shop", "pods"}, tenants := {})))
    assert {name: each.count for name, each in tenants.items()} == {"shop": 1, "bank": 1, "pods": 1}
    assert before.keys() - after.keys() == {"PodMonitoring/shop/web/metrics", "PodMonitoring/pods/last/metrics"}
    rule = {"action": "drop", "source_labels": ["__meta_kubernetes_namespace"], "regex": "pods|shop"}
    for name, job in after.items():
        is_shared = name.startswith(("Annotations/", "ClusterPodMonitoring/", "PodMonitoring/monitoring/"))
        rules = before[name].get("relabel_configs")
        assert job == before[name] | ({"relabel_configs": [rule, *rules]} if is_shared else {})


def test_a_pause_of_the_namespace_default_leaves_the_api_server():
    config = text([pods(name="all", namespace="")], {}, STOCK)
    [(name, before)] = jobs_in(config).items()
    after = jobs_in(b"".join(without_paused(BytesIO(config), {"default", "shop"}, {})))[name]
    added = [RelabelRule.read(each) for each in after["relabel_configs"][: -len(before["relabel_configs"])]]

    def is_kept(target):
        labels = dict(zip((NAMESPACE, SERVICE_NAME), target.split("/"), strict=True))
        return all(each.apply(labels) for each in added)

    targets = "default/kubernetes", "default/web", "default/", "shop/kubernetes", "bank/web"
    assert list(filter(is_kept, targets)) == ["default/kubernetes", "bank/web"]


def test_the_log_gives_each_namespaces_series_also_those_that_are_gone_until_a_checkpoint(pod, prometheus_release):
    counts = {"shop": 3000, "bank": 7}
    forged = "\x09namespace\x04bank"

    def answer(request):
        if request.path == "/mixed":
            return TEXT, b'a{namespace="shop"} 1\na{namespace="bank"} 1\n'
        name = request.path[1:]
        lines = (f'a{{a="{forged}",n="{n:0{1 + n * 7 % 200}}",v="{version}"}} 1\n' for n in range(counts[name]))
        return TEXT, "".join(lines).encode()

    version = 1
    with serving(answer) as target:
        jobs = [
            {"job_name": name, "scrape_interval": "500ms", "metrics_path": f"/{name}", "honor_labels": name == "mixed"}
            | {"static_configs": [{"targets": [f"127.0.0.1:{target.port}"], "labels": {"namespace": name}}]}
            for name in (*counts, "mixed")
        ]
        export = {"url": target.url + "/mixed", "queue_config": {"batch_send_deadline": "100ms"}}
        pod.output.write_text(json.dumps({"scrape_configs": jobs, "remote_write": [export]}))
        data = pod.processes.directory / "data"
        flags = [f"--config.file={pod.output}", f"--web.listen-address=127.0.0.1:{free_port()}"]
        flags += [
            f"--storage.agent.{each}" for each in (f"path={data}", "wal-truncate-frequency=2s", "retention.min-time=5s")
        ]
        flags += ["--no-storage.agent.wal-compression", "--scrape.discovery-reload-interval=100ms"]
        pod.processes.spawn("prometheus", [prometheus_release.server, prometheus_release.agent_flag, *flags])
        wal, own = WalSeries(data / "wal"), 5 + TARGET_WEIGHT
        expected = {"shop": 3000 + own, "bank": 7 + own, "": 2 + own}
        until(lambda: wal.count() == expected)
        version = 2
        until(lambda: wal.count()["shop"] == 6000 + own)
        until(lambda: wal.count() == expected)
        assert list(data.glob("wal/checkpoint.*"))
