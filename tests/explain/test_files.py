"""`explain -f`, with no cluster."""

import subprocess
import sys

import pytest
import yaml

from tests.explain.commands import answer, links, monitor, pod, results, run
from tests.support.objects import node_monitoring, resource

SELECTS_NOTHING = {"selector": {"matchLabels": {"app": "absent"}}}


def workload(kind="Deployment", name="web", labels=None, own_labels=None):
    template = {"metadata": {"labels": {"app": name} if labels is None else labels}, "spec": pod("x-0", 8080)["spec"]}
    spec = {"jobTemplate": {"spec": {"template": template}}} if kind == "CronJob" else {"template": template}
    group = {"Job": "batch/v1", "CronJob": "batch/v1", "ReplicationController": "v1"}.get(kind, "apps/v1")
    made = resource(group, kind, "shop", name, spec=spec)
    made["metadata"]["labels"] = own_labels or {}
    return made


def explain(objects, *words):
    return answer("explain", "-f", "-", *words, objects=objects)


@pytest.mark.parametrize(
    ("kind", "instance"),
    [
        *((kind, "web-POD") for kind in ("Deployment", "ReplicaSet", "ReplicationController", "Job", "CronJob")),
        ("StatefulSet", "web-0"),
        ("DaemonSet", "node-a"),
    ],
)
def test_each_kind_of_workload_gets_the_labels_of_its_pods(kind, instance):
    explanation = explain([monitor(), workload(kind)], "--cluster=clu")
    assert (explanation["exit"], results(explanation)) == (0, {"monitor": "ok", "selector": "ok", "port": "ok"})
    (target,) = explanation["monitors"][0]["targets"]
    assert (target["object"], target["url"]) == (f"{kind}/shop/web", "http://POD_IP:8080/metrics")
    assert target["labels"].items() >= {
        *{"top_level_controller_type": kind, "top_level_controller_name": "web"}.items(),
        *{"instance": f"{instance}:metrics", "cluster": "clu", "namespace": "shop", "job": "web"}.items(),
    }


def test_the_text_of_a_broken_selector():
    result = run("explain", "-f", "-", objects=[monitor(), workload(labels={"app.kubernetes.io/name": "web"})])
    assert (result.exit_code, result.stdout.splitlines()) == (
        1,
        [
            "PodMonitoring/shop/web: would not be scraped",
            "  ok       monitor    accepted, with 1 job",
            "  BROKEN   selector   app=web matches no pod in shop",
            "                      Deployment/shop/web: wants app=web, has no label app but app.kubernetes.io/name=web",
            "           fix        make spec.selector and the labels of the pod template agree",
        ],
    )


def test_a_label_on_the_workload_is_not_on_its_pods():
    selector = links(explain([monitor(), workload(labels={}, own_labels={"app": "web"})]))["selector"]
    assert selector["details"] == ["Deployment/shop/web: wants app=web, which is on the Deployment, not on its pods"]


@pytest.mark.parametrize(
    ("requirement", "miss"),
    [
        ({"key": "a.b/c", "operator": "Exists"}, "wants a.b/c, has no label a.b/c"),
        ({"key": "app", "operator": "DoesNotExist"}, "wants !app, has app=web"),
        ({"key": "app", "operator": "In", "values": ["v1.2", "b"]}, "wants app in (v1.2,b), has app=web"),
        ({"key": "app", "operator": "NotIn", "values": ["web"]}, "wants app!=web, has app=web"),
        ({"key": "tier", "operator": "In", "values": [""]}, "wants tier=, has no label tier"),
    ],
)
def test_each_operator_is_put_as_kubectl_would(requirement, miss):
    explanation = explain([monitor(spec={"selector": {"matchExpressions": [requirement]}}), workload()])
    assert links(explanation)["selector"]["details"] == [f"Deployment/shop/web: {miss}"]


def test_the_nearest_pods_come_first_and_replicas_share_a_line():
    pods = [pod(name, 80) for name in ("db-0", "webs-0", "webs-1", "webs-2")]
    assert links(explain([monitor(), *pods]))["selector"]["details"] == [
        "Pod/shop/webs-0 and 2 more: wants app=web, has app=webs",
        "Pod/shop/db-0: wants app=web, has app=db",
    ]


def test_one_idle_endpoint_is_a_warning():
    endpoints = [{"port": name, "interval": "30s"} for name in ("metrics", "admin")]
    explanation = explain([monitor(spec={"endpoints": endpoints}), workload()])
    port = links(explanation)["port"]
    assert (explanation["exit"], port["result"]) == (0, "warning")
    assert port["details"] == ['Deployment/shop/web has no port "admin", but metrics (8080)']


def test_every_monitor_must_scrape_but_a_workload_needs_only_one():
    objects = [monitor(), monitor("other", spec={"selector": {}}, port="admin"), workload()]
    assert [each["brokenLink"] for each in explain(objects)["monitors"]] == ["port", None]
    assert [explain(objects, *words)["exit"] for words in ([], ["deploy/web"], ["podmonitoring", "web"])] == [1, 0, 0]


def test_a_workload_that_no_monitor_selects():
    explanation = explain([monitor(spec=SELECTS_NOTHING), workload()], "Deployment/web")
    assert (explanation["exit"], explanation["monitors"][0]["monitor"]) == (1, None)
    assert links(explanation)["selector"]["details"] == ["PodMonitoring/shop/web: wants app=absent, has app=web"]


def test_a_monitor_that_kubectl_would_refuse_breaks_at_the_monitor():
    for words in ([], ["deploy/web"]):
        found = links(explain([monitor(intervall="1s"), workload()], *words))
        assert list(found) == ["monitor"]
        assert 'spec.endpoints[0].intervall: unknown field; did you mean "interval"?' in found["monitor"]["message"]


def test_node_monitors_are_held_against_nodes_only_where_there_are_some():
    nodes = node_monitoring(interval="30s", scheme="https")
    assert results(explain([nodes])) == {"monitor": "ok", "selector": "unknown"}
    (target,) = explain([nodes, resource("v1", "Node", "", "node-a")])["monitors"][0]["targets"]
    assert (target["url"], target["labels"]["instance"]) == ("https://NODE_IP:10250/metrics", "node-a:metrics")


def test_one_f_takes_many_files(tmp_path):
    for name, obj in (("a.yaml", monitor()), ("b.yaml", workload())):
        (tmp_path / name).write_text(yaml.safe_dump(obj))
    assert answer("explain", "podmonitoring/web", "-f", tmp_path / "a.yaml", tmp_path / "b.yaml")["exit"] == 0


def test_escapes_and_markup_in_a_manifest_stay_text():
    shown = run("explain", "-f", "-", objects=[monitor(), workload(labels={"app": "\x1b[2J[red]\nok"})]).stdout
    assert r"has app=\x1b[2J[red]\nok" in shown


@pytest.mark.parametrize(
    ("objects", "words", "message"),
    [
        ("a: [", [], "<stdin>:2: error: broken YAML"),
        ([workload()], [], "error: the files have no monitor"),
        ([monitor()], ["podmonitoring/cart"], "no PodMonitoring/default/cart; they have PodMonitoring/shop/web"),
        ([monitor(), workload(labels={"v": 1})], [], "spec.template.metadata.labels.v: 1 must be text"),
        ([monitor(), {**workload(), "spec": []}], [], "Deployment/shop/web: spec.template: is required"),
        ([monitor(), {**workload(), "spec": {"template": 3}}], [], "spec.template: 3 must be a mapping"),
        ([monitor()], ["absent.yaml"], "error: cannot read absent.yaml"),
    ],
)
def test_bad_input_exits_2_with_the_cause(objects, words, message):
    result = run("explain", "-f", "-", *words, objects=objects)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


@pytest.mark.parametrize("words", [["status"], ["diff"], ["explain", "pod/web"]])
def test_no_kubeconfig_exits_2(words, tmp_path):
    result = run(*words, kubeconfig=tmp_path / "absent")
    assert (result.exit_code, result.stdout) == (2, "")
    assert result.stderr.startswith(f"error: cannot use the kubeconfig {tmp_path}/absent")


def test_help_loads_none_of_the_machinery():
    probe = "import sys, promstage.cli.main; print({'aiohttp', 'kubernetes', 'pydantic', 're2'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", probe], text=True) == "set()\n"
