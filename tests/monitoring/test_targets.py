"""Which targets a job keeps and how it labels them, found by running its rules."""

import pytest

from tests.monitoring.build import GOOGLE, config_of, job, nodes, pods
from tests.monitoring.discovery import node, pod, relabel, target

KUBELET = {"collection": {"kubeletScraping": {"interval": "20s"}}}
BARE = {"__address__": "10.0.0.7:9090", "cluster": "prod", "job": "web", "instance": "web-0:metrics"}


def test_a_pod_gets_the_identity_and_the_default_metadata():
    assert target(job(pods(), options=GOOGLE), pod(controller_kind="StatefulSet", controller_name="db")) == BARE | {
        "project_id": "acme",
        "location": "north",
        "namespace": "shop",
        "pod": "web-0",
        "container": "app",
        "top_level_controller_name": "db",
        "top_level_controller_type": "StatefulSet",
    }


def test_external_labels_win_over_the_flags():
    config = {"collection": {"externalLabels": {"cluster": "costs $1"}}}
    assert target(job(pods(), config), pod())["cluster"] == "costs $1"


def test_a_pod_monitoring_stays_in_its_namespace_and_a_cluster_one_does_not():
    assert target(job(pods()), pod(namespace="shop-2")) is None
    assert target(job(pods(namespace="")), pod(namespace="shop-2"))["namespace"] == "shop-2"


@pytest.mark.parametrize(
    ("namespace", "metadata", "added"),
    [
        ("shop", [], {"namespace": "shop"}),
        ("", [], {}),
        ("", ["node", "namespace"], {"node": "node-a", "namespace": "shop"}),
    ],
)
def test_a_list_of_metadata_replaces_the_default(namespace, metadata, added):
    assert target(job(pods(namespace=namespace, targetLabels={"metadata": metadata})), pod()) == BARE | added


@pytest.mark.parametrize(
    ("kind", "name", "labels", "top"),
    [
        ("ReplicaSet", "web-api-5d4f8", {"pod-template-hash": "5d4f8"}, ("Deployment", "web-api")),
        ("ReplicaSet", "web-api", {}, ("ReplicaSet", "web-api")),
        ("Job", "backup-28934710", {}, ("CronJob", "backup")),
        ("Job", "backup-2893471", {}, ("Job", "backup-2893471")),
        ("", "", {}, (None, None)),
    ],
)
def test_the_top_level_controller_is_worked_out_from_the_owner(kind, name, labels, top):
    found = target(job(pods()), pod(labels, controller_kind=kind, controller_name=name))
    assert (found.get("top_level_controller_type"), found.get("top_level_controller_name")) == top


@pytest.mark.parametrize(
    ("port", "instance"), [("metrics", "node-a:metrics"), ("met.+", "node-a:metrics"), (81, "node-a:81")]
)
def test_the_instance_of_a_daemonsets_pod_is_its_node(port, instance):
    assert target(job(pods({"port": port})), pod(controller_kind="DaemonSet"))["instance"] == instance


def test_pod_labels_are_copied_in_order():
    copies = [{"from": "app.kubernetes.io/name", "to": "app"}, {"from": "tier", "to": "app"}, {"from": "team"}]
    found = target(
        job(pods(targetLabels={"fromPod": copies})), pod({"app.kubernetes.io/name": "a", "tier": "b", "team": "c"})
    )
    assert (found["app"], found["team"]) == ("b", "c")


@pytest.mark.parametrize(
    ("port", "kept"), [("metrics", ["metrics"]), ("metrics.*|web", ["metrics", "metrics-2", "web"])]
)
def test_a_port_name_must_match_whole(port, kept):
    scrape = job(pods({"port": port}))
    assert [
        name for name in ("metrics", "metrics-2", "web", "webs", "") if target(scrape, pod(container_port_name=name))
    ] == kept


def test_a_numeric_port_gives_one_target_for_each_pod():
    scrape = job(pods({"port": 8080}))
    offered = [pod(), pod(container_name="sidecar", container_port_name="")]
    expected = BARE | {"__address__": "10.0.0.7:8080", "instance": "web-0:8080", "namespace": "shop", "pod": "web-0"}
    assert [target(scrape, each) for each in offered] == [expected, expected]


def test_an_ipv6_address_gets_brackets():
    assert target(job(pods({"port": 8080})), pod(ip="fd00::1"))["__address__"] == "[fd00::1]:8080"


@pytest.mark.parametrize(
    ("spec", "kept"),
    [({}, ["Pending", "Running"]), ({"filterRunning": False}, ["Pending", "Running", "Failed", "Succeeded"])],
)
def test_pods_that_have_ended_are_dropped_unless_asked_for(spec, kept):
    scrape = job(pods(**spec))
    assert [
        phase for phase in ("Pending", "Running", "Failed", "Succeeded") if target(scrape, pod(phase=phase))
    ] == kept


@pytest.mark.parametrize(("value", "kept"), [("v1.2", ["v1.2"]), ("", [""]), ("v1.*", ["v1.2", "v1x2"])])
def test_a_label_value_is_literal_and_any_other_is_a_regex(value, kept):
    scrape = job(pods(selector={"matchLabels": {"v": value}}))
    assert [each for each in ("v1.2", "v1x2", "") if target(scrape, pod({"v": each}))] == kept
    assert target(scrape, pod()) is None


def test_a_node_is_selected_by_its_labels_and_named_with_the_path():
    scrape = job(nodes({"path": "/metrics/$1"}, selector={"matchLabels": {"pool": "gpu"}}))
    assert target(scrape, node({"pool": "cpu"})) is None
    assert target(scrape, node({"pool": "gpu"})) == {
        "__address__": "10.0.0.1:10250",
        "cluster": "prod",
        "job": "hosts",
        "node": "node-a",
        "instance": "node-a:metrics/$1",
    }


def test_the_kubelets_targets_share_a_job_label():
    found = [target(each, node()) for each in config_of([], KUBELET)["scrape_configs"]]
    assert [(each["job"], each["instance"]) for each in found] == [
        ("kubelet", "node-a:cadvisor"),
        ("kubelet", "node-a:metrics"),
    ]


def test_the_kubelets_costly_series_are_dropped():
    rules = config_of([], KUBELET)["scrape_configs"][0]["metric_relabel_configs"]
    names = ("container_tasks_state", "container_cpu_usage_seconds_total")
    assert [name for name in names if relabel({"__name__": name}, rules)] == ["container_cpu_usage_seconds_total"]


def test_of_the_deprecated_work_queue_series_the_same_one_is_kept_as_by_googles_operator():
    rules = config_of([], KUBELET)["scrape_configs"][1]["metric_relabel_configs"]
    names = ("admission_quota_controller_adds", "admission_quota_controller_retries", "autoregister_retries")
    assert [name for name in names if relabel({"__name__": name}, rules)] == ["admission_quota_controller_retries"]
