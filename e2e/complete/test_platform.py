"""A platform team's own monitors and rules beside the chart's: the whole cluster is seen, and nothing twice."""

import json
from base64 import b64decode
from collections import Counter
from collections.abc import Iterator

import pytest
import yaml

from e2e.cluster import Object, condition
from e2e.gateway import Gateway
from e2e.release import SYSTEM, Release
from e2e.tenants import APP, PLATFORM
from e2e.waiting import eventually
from tests.store.api import page


@pytest.fixture(scope="module", autouse=True)
def platform(complete: Release) -> Iterator[None]:
    complete.cluster.kubectl("create", "namespace", PLATFORM)
    try:
        complete.cluster.apply_manifest("platform.yaml")
        yield
    finally:
        complete.cluster.kubectl("delete", "namespace", "--wait=false", PLATFORM)


def test_every_component_is_up_and_scraped_once(complete: Release, gateway: Gateway) -> None:
    nodes = len(complete.cluster.get(SYSTEM, "nodes")["items"])
    dns = len(complete.cluster.pods("kube-system", "k8s-app=kube-dns"))
    own = f"PodMonitor/{SYSTEM}/promstage-"
    expected = {
        f"ServiceMonitor/{PLATFORM}/api": 2,
        f"ServiceMonitor/{PLATFORM}/nodes": 2 * nodes,
        f"ServiceMonitor/{PLATFORM}/dns": dns,
        "kubelet/probes": nodes,
        **{own + name: nodes for name in ("node-exporter", "kube-proxy")},
        **{own + name: 1 for name in ("kube-scheduler", "kube-controller-manager", "kube-etcd")},
        f"{own}kube-state-metrics": 2,
    }

    def is_of_cluster(target: Object) -> bool:
        """This install also scrapes annotations, which the Service of the cluster's DNS has."""
        is_other = target["scrapePool"].startswith((f"PodMonitoring/{SYSTEM}/", "Service/kube-system/kube-dns/"))
        return not is_other and target["labels"].get("namespace") != APP

    def are_up_once() -> None:
        targets = list(filter(is_of_cluster, gateway.call("/api/v1/targets")["data"]["activeTargets"]))
        assert Counter("/".join(each["scrapePool"].split("/")[:3]) for each in targets) == expected
        assert len({each["scrapeUrl"] for each in targets}) == len(targets)
        assert [each for each in targets if each["health"] != "up"] == []

    eventually(are_up_once, pause=3)


def test_rules_join_the_exporters_and_raise_no_false_alert(complete: Release, gateway: Gateway) -> None:
    nodes = {node["metadata"]["name"] for node in complete.cluster.get(SYSTEM, "nodes")["items"]}

    gateway.store.await_series(f'platform:memory_of_namespace:bytes{{namespace="{APP}"}} > 0')
    assert {each["node"] for each in gateway.store.await_series("platform:cpus_of_node:count > 0")} == nodes

    def all_rules_work() -> None:
        rules = [rule for group in gateway.call("/api/v1/rules")["data"]["groups"] for rule in group["rules"]]
        assert [rule for rule in rules if rule["health"] != "ok"] == []
        assert not gateway.store.query('ALERTS{alertname=~"(Platform|Cluster).+"}')

    eventually(all_rules_work, pause=3)
    status = complete.cluster.get(SYSTEM, "clusterrules/promstage-cluster")
    assert condition(status, "EvaluationSuccess")["status"] == "True", status


def test_a_tenant_sees_the_state_of_its_own_objects_alone(gateway: Gateway) -> None:
    found = gateway.call(f"/namespaces/{APP}/api/v1/query?query=kube_pod_info")["data"]["result"]

    assert {each["metric"]["namespace"] for each in found} == {APP}


def test_the_commands_follow_these_monitors(complete: Release) -> None:
    def promstage(*words: str) -> Object:
        return json.loads(complete.cluster.run("promstage", *words, "-o", "json"))

    def is_scraped() -> None:
        assert promstage("explain", "servicemonitor/nodes", "-n", PLATFORM)["verdict"] == "scraped"

    eventually(is_scraped, pause=3)
    replaced = promstage("explain", "servicemonitor/promstage-apiserver", "-n", SYSTEM)
    assert "is not used while" in json.dumps(replaced)
    assert promstage("top", "servicemonitor/api", "-n", PLATFORM)["total"]["series"] > 1000
    scheduler = promstage("top", "podmonitor/promstage-kube-scheduler", "-n", SYSTEM)
    assert (scheduler["total"]["measuredTargets"], scheduler["unseen"]) == (1, [])


def test_grafanas_data_source_has_a_token_that_reads_and_cannot_write(complete: Release, gateway: Gateway) -> None:
    [secret] = complete.cluster.get(SYSTEM, "secrets", "--selector=grafana_datasource=1")["items"]
    files = {name: b64decode(value).decode() for name, value in secret["data"].items()}
    metrics, alerts = yaml.safe_load(files["promstage.yaml"])["datasources"]
    grafana = Gateway(gateway.port, files["token"])

    assert (
        metrics["url"] == alerts["url"].removesuffix("/alertmanager") == f"http://promstage-gateway.{SYSTEM}.svc:9090"
    )
    assert grafana.store.query("kube_node_info")
    assert grafana.call("/alertmanager/api/v2/status")
    with pytest.raises(AssertionError, match="may not create"):
        grafana.call("/alertmanager/api/v2/silences", {})


def test_the_link_of_a_tenants_alert_opens_its_own_page(gateway: Gateway) -> None:
    [alert, *_] = gateway.call("/alertmanager/api/v2/alerts?filter=alertname%3DAppDown")
    path = alert["generatorURL"].removeprefix("http://localhost:9090")

    assert path.startswith(f"/namespaces/{APP}/graph?")
    assert "<svg" in page(gateway.url + path, None, gateway.headers)[1]
