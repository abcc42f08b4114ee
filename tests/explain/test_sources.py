"""`explain -f` on the kinds of prometheus-operator, on annotations, on the kubelet's jobs and on rules."""

import pytest

from tests.explain.commands import links, monitor, results, run
from tests.explain.test_mistakes import container, deployment, explain, text_of
from tests.rules.objects import alert, rules
from tests.support.objects import operator_config, resource

SOURCES = operator_config(sources={"prometheusOperator": {"enabled": True}, "annotations": {"enabled": True}})
WEB = deployment(container(http=8080))


def coreos(kind, **spec):
    return resource("monitoring.coreos.com/v1", kind, "shop", "web", spec=spec)


def service_monitor(port="metrics", **labels):
    return coreos("ServiceMonitor", selector={"matchLabels": labels or {"team": "a"}}, endpoints=[{"port": port}])


def service(namespace="shop", target="http", app="web"):
    spec = {"selector": {"app": app}, "ports": [{"name": "metrics", "port": 80, "targetPort": target}]}
    made = resource("v1", "Service", namespace, "web", spec=spec)
    made["metadata"]["labels"] = {"team": "a"}
    return made


def annotated(port):
    return deployment(container(http=8080), annotations={"prometheus.io/scrape": "true", "prometheus.io/port": port})


@pytest.mark.parametrize("target", ["http", 8080])
def test_a_service_monitor_is_followed_through_its_service_to_the_pods(target):
    objects = [SOURCES, service_monitor(), service(target=target), WEB]
    explanation = explain(*objects)
    assert results(explanation) == {"monitor": "ok", "service": "ok", "selector": "ok", "port": "ok"}
    (found,) = explanation["monitors"][0]["targets"]
    assert (found["url"], found["labels"]["service"]) == ("http://POD_IP:8080/metrics", "web")
    assert found["labels"]["container"] == "app"
    assert explain(*objects, words=["deploy/web"])["monitors"] == explanation["monitors"]


@pytest.mark.parametrize(
    ("objects", "name", "phrase"),
    [
        ([service_monitor(app="web"), service()], "service", "it matches the labels of the pods"),
        ([service_monitor(team="b"), service()], "service", "Service shop/web has team=a"),
        ([service_monitor(), service("other")], "service", "the namespace other is not selected"),
        ([service_monitor("http"), service()], "port", "container's port, not of the Service's"),
        ([service_monitor("http"), service()], "port", "write port: metrics"),
        ([service_monitor("absent"), service()], "port", "Service shop/web has metrics (80 to http)"),
        ([service_monitor(), service(target="absent")], "port", "the Service's targetPort"),
        ([service_monitor(), service(app="webs")], "selector", "the Service's spec.selector"),
        ([coreos("PodMonitor", selector={}, podMetricsEndpoints=[{"port": "8080"}])], "port", "portNumber: 8080"),
    ],
)
def test_the_classic_mistakes(objects, name, phrase):
    explanation = explain(SOURCES, WEB, *objects)
    assert (explanation["exit"], explanation["monitors"][0]["brokenLink"]) == (1, name)
    assert phrase in text_of(links(explanation)[name])


def test_a_source_that_is_off_is_named():
    objects = [service_monitor(), service(), WEB]
    off = links(explain(operator_config(), *objects))["monitor"]
    assert (off["result"], "sources.prometheusOperator.enabled" in off["message"]) == ("broken", True)
    assumed = explain(*objects)
    assert (assumed["exit"], results(assumed)["monitor"], results(assumed)["port"]) == (0, "warning", "ok")
    beside = run("explain", "-f", "-", objects=[service_monitor("absent"), service(), WEB, monitor(port="http")])
    assert (beside.exit_code, "ServiceMonitor/shop/web: not read" in beside.stderr) == (0, True)
    assert "source is off" not in beside.stderr + run("explain", "-f", "-", objects=objects).stderr
    assert "sources.annotations.enabled" in links(explain(annotated("8080"), words=["deploy/web"]))["selector"]["fix"]


def test_a_probe_needs_the_cluster_collector():
    probe = coreos("Probe", prober={"url": "blackbox:9115"}, targets={"staticConfig": {"static": ["example.org"]}})
    explanation = explain(SOURCES, probe)
    assert (explanation["exit"], "collector-cluster" in links(explanation)["collector"]["message"]) == (0, True)


def test_annotated_pods():
    good, bad = (explain(SOURCES, annotated(port), words=["deploy/web"]) for port in ("9090", "90,91"))
    assert [each["url"] for each in good["monitors"][0]["targets"]] == ["http://POD_IP:9090/metrics"]
    assert (bad["exit"], 'bad annotation prometheus.io/port: "90,91"' in text_of(links(bad)["phase"])) == (1, True)
    twice = links(explain(SOURCES, annotated("8080"), monitor(port="http")))["targets"]
    assert "by PodMonitoring/shop/web/http and by Annotations/pods" in text_of(twice)


def test_a_node_has_the_jobs_of_the_kubelet():
    node, config = (
        resource("v1", "Node", "", "n1"),
        operator_config(collection={"kubeletScraping": {"interval": "30s"}}),
    )
    jobs = [each["job"] for each in explain(config, node, words=["node/n1"])["monitors"][0]["targets"]]
    assert {"kubelet/cadvisor", "kubelet/metrics"} <= set(jobs)
    assert "collection.kubeletScraping" in links(explain(node, words=["node/n1"]))["selector"]["fix"]


def test_rules_are_checked_and_a_values_file_is_passed_over():
    good, bad = explain(rules(), {"replicaCount": 2}), explain(rules(alert("up ==")))
    assert (good["exit"], links(good)["monitor"]["message"], len(good["warnings"])) == (0, "accepted, with 1 rule", 1)
    assert (bad["exit"], bad["monitors"][0]["verdict"]) == (1, "not evaluated")


@pytest.mark.parametrize(("version", "url"), [(2, "http://POD_IP:80/metrics"), (3, "http://POD_IP/metrics")])
def test_only_prometheus_2_adds_a_port_to_an_address_that_has_none(version, url):
    objects = [SOURCES, coreos("PodMonitor", selector={}, podMetricsEndpoints=[{}]), deployment(container())]
    explanation = explain(*objects, words=["--collector=prometheus", f"--prometheus-version={version}"])
    assert [each["url"] for each in explanation["monitors"][0]["targets"]] == [url]
