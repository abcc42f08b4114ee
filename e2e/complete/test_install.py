"""Every source and every component works after one `helm install`."""

import json
import re
from pathlib import Path

import pytest

from e2e.cluster import CommandError, Object, condition
from e2e.release import SYSTEM, Release
from e2e.shop import pod_monitoring
from e2e.store import Store
from e2e.tenants import APP, NEIGHBOUR, as_developer, notified
from e2e.waiting import eventually
from monitoring.common.shards import shard_of


def await_labels(store: Store, promql: str, names: list[str], expected: set[tuple[str, ...]]) -> None:
    def arrived() -> None:
        found = {tuple(series.get(name) for name in names) for series in store.query(promql)}
        assert found == expected, f"{promql} gives {found}; the targets that are down: {store.query('up == 0')}"

    eventually(arrived)


def test_a_service_monitor_scrapes_its_pods_on_several_nodes(complete: Release, built_in: Store) -> None:
    pods = complete.cluster.pods(APP, "app=app")

    assert len({pod["spec"]["nodeName"] for pod in pods}) >= 2
    expected = {(pod["metadata"]["name"], "app", "web", "e2e") for pod in pods}
    await_labels(built_in, 'app_orders_total{job="app"}', ["pod", "service", "endpoint", "cluster"], expected)


def test_an_annotated_pod_is_scraped(built_in: Store) -> None:
    await_labels(built_in, 'app_orders_total{job="kubernetes-pods"}', ["namespace", "pod"], {(APP, "hooks")})


def test_a_probe_tells_a_page_that_answers_from_one_that_does_not(built_in: Store) -> None:
    for result, page in (1, "metrics"), (0, "missing"):
        expected = {("pages", APP, f"http://hooks.{APP}.svc/{page}")}
        await_labels(built_in, f"probe_success == {result}", ["job", "namespace", "instance"], expected)


def test_the_clusters_own_metrics_have_the_labels_of_kubernetes_mixin(complete: Release, built_in: Store) -> None:
    nodes = [node["metadata"]["name"] for node in complete.cluster.get(SYSTEM, "nodes")["items"]]
    paths = {(node, path) for node in nodes for path in ("/metrics", "/metrics/cadvisor", "/metrics/probes")}
    dns = {(pod["metadata"]["name"],) for pod in complete.cluster.pods("kube-system", "k8s-app=kube-dns")}

    await_labels(built_in, 'up{job="kubelet",cluster="e2e"} == 1', ["node", "metrics_path"], paths)
    built_in.await_series('kubelet_running_pods{job="kubelet",metrics_path="/metrics"}')
    built_in.await_series(f'container_cpu_usage_seconds_total{{metrics_path="/metrics/cadvisor",namespace="{APP}"}}')
    built_in.await_series(f'prober_probe_total{{job="kubelet",metrics_path="/metrics/probes",namespace="{APP}"}}')
    built_in.await_series('apiserver_request_sli_duration_seconds_bucket{job="apiserver",cluster="e2e",le="+Inf"}')
    built_in.await_series('promstage_leader{job="promstage"} == 1')
    await_labels(built_in, 'up{job="coredns"} == 1', ["pod"], dns)


def test_every_components_own_metrics_reach_the_store(built_in: Store) -> None:
    for metric in (
        "promstage_store_requests_total",
        "thanos_receive_write_samples_count",
        "promstage_evaluator_queries_total",
        "prometheus_rule_evaluations_total",
        "alertmanager_notifications_total",
    ):
        built_in.await_series(metric)


def test_the_status_covers_every_component(complete: Release) -> None:
    def all_are_true() -> None:
        config = complete.config()
        for kind in (
            "Ready",
            "CollectorsReady",
            "ClusterConfigReady",
            "RulesReady",
            "StoreReady",
            "AlertsDelivered",
            "GatewayReady",
            "Healthy",
        ):
            assert condition(config, kind)["status"] == "True", config["status"]
        own_alerts = complete.cluster.get(SYSTEM, "clusterrules/promstage")
        assert condition(own_alerts, "EvaluationSuccess")["status"] == "True", own_alerts["status"]

    eventually(all_are_true)


def test_the_cluster_collectors_divide_the_jobs_and_all_count_in_the_status(complete: Release) -> None:
    def jobs_of(pod: Object) -> list[str]:
        read = ["--container=sidecar", "--", "python3", "-c", "print(open('/var/run/promstage/config.yaml').read())"]
        return re.findall(
            r"- job_name: (.*)", complete.cluster.kubectl("exec", "-n", SYSTEM, pod["metadata"]["name"], *read)
        )

    def are_divided() -> None:
        status, (first, second) = complete.await_loaded(), map(jobs_of, complete.pods("collector-cluster"))
        [published] = (each["monitors"]["jobs"] for each in status["outputs"] if each["name"] == "cluster")
        assert (len(first + second), len({*first, *second}), bool(first and second)) == (published, published, True)
        assert status["collectors"]["deployments"][0].items() >= {"desired": 2, "ready": 2, "loaded": 2}.items()

    eventually(are_divided)


def test_a_rule_object_on_the_second_evaluator_records_for_one_on_the_first(complete: Release, built_in: Store) -> None:
    assert (shard_of("default", 2), shard_of("", 2)) == (1, 0)
    for kind, name, expr in ("Rules", "on:second", "vector(7)"), ("ClusterRules", "on:first", "on:second * 2"):
        groups = [{"name": "shards", "interval": "2s", "rules": [{"record": name, "expr": expr}]}]
        metadata = {"name": "shards"} | ({"namespace": "default"} if kind == "Rules" else {})
        complete.cluster.apply(
            {
                "apiVersion": "monitoring.googleapis.com/v1",
                "kind": kind,
                "metadata": metadata,
                "spec": {"groups": groups},
            }
        )

    built_in.await_series("on:first == 14")


def test_a_failed_scrape_of_a_target_from_dns_shows_in_the_status_and_in_an_event(complete: Release) -> None:
    def is_reported() -> None:
        failing = {each["object"]: each for each in complete.config()["status"].get("failingObjects", [])}
        assert "404 Not Found" in failing.get(f"ScrapeConfig/{APP}/wrong-path", {}).get("lastError", ""), failing
        selector = "--field-selector=involvedObject.kind=ScrapeConfig,reason=TargetsFailing"
        assert complete.cluster.get(APP, "events", selector)["items"]

    eventually(is_reported)


def test_a_broken_pod_alerts_a_webhook_and_a_neighbours_broken_rule_is_rejected_alone(complete: Release) -> None:
    cluster = complete.cluster
    pod = cluster.pods(APP, "app=app")[0]["metadata"]["name"]

    def rule_warnings(namespace: str) -> list[str]:
        events = cluster.get(namespace, "events", "--field-selector=involvedObject.kind=PrometheusRule,type=Warning")
        return [event["message"] for event in events["items"]]

    def alerts() -> list[Object]:
        return notified(cluster, "AppDown")

    assert "spec.groups[0].rules[0].expr" in eventually(lambda: rule_warnings(NEIGHBOUR)[0])
    assert not alerts()

    cluster.kubectl("exec", "-n", APP, pod, "--", "python3", "-c", "open('/tmp/broken', 'w')")

    alert = eventually(lambda: alerts()[0], pause=2)
    assert (alert["status"], alert["annotations"]["summary"]) == ("firing", f"{pod} does not answer")
    assert alert["labels"].items() >= {"namespace": APP, "pod": pod, "cluster": "e2e"}.items()
    assert not rule_warnings(APP)


def test_a_tenant_with_only_edit_finds_a_404_with_explain(complete: Release, tmp_path: Path) -> None:
    developer = as_developer(complete.cluster, tmp_path)
    with pytest.raises(CommandError, match="Forbidden"):
        developer.get(SYSTEM, "pods")

    endpoint = {"port": 8080, "path": "/missing"}
    developer.apply(pod_monitoring(APP, "wrong-path", endpoint, selector={"matchLabels": {"app": "hooks"}}))

    def finds_the_404() -> None:
        try:
            answer = developer.run("promstage", "explain", "podmonitoring/wrong-path", "-n", APP)
        except CommandError as error:
            answer = str(error)
        assert "404 Not Found" in answer.partition("BROKEN   scrape")[2], answer

    eventually(finds_the_404, pause=3)


def test_explain_finds_a_tenants_series_in_the_store(complete: Release, tmp_path: Path) -> None:
    developer = as_developer(complete.cluster, tmp_path)

    def is_stored(subject: str) -> None:
        answer = json.loads(developer.run("promstage", "explain", subject, "-n", APP, "-o", "json"))
        link = answer["monitors"][0]["links"][-1]
        assert (answer["verdict"], link["name"], link["result"]) == ("scraped", "store", "ok"), answer

    eventually(lambda: is_stored("probe/pages"), pause=3)


def test_the_own_alerts_tell_of_the_rejected_rule_and_of_nothing_else(built_in: Store) -> None:
    expected = {("AppDown",), ("PromstageObjectsRejected",)}

    await_labels(built_in, "ALERTS", ["alertname"], expected)
