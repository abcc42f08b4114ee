"""`explain -f` names the mistakes of prometheus-operator's monitors, and calls nothing broken that it cannot see."""

import pytest

from tests.coreos.cluster_files import config, pod, pod_monitor, probe, scrape_config, service, service_monitor
from tests.explain.commands import answer, links, results

SYSTEM = {"matchNames": ["kube-system"]}


def explain(*objects):
    return answer(
        "explain", "-f", "-", "--collector=prometheus", "--cluster=prod", objects=[config(["shop"]), *objects]
    )


def text_of(link):
    return "\n".join([link["message"], *link["details"], link["fix"]])


@pytest.mark.parametrize(
    "objects",
    [
        [
            service_monitor(namespaceSelector=SYSTEM),
            service(name="dns", namespace="kube-system", selector={"a": "dns"}),
        ],
        [service_monitor(), service(name="db", selector={"made-by": "an-operator"})],
        [service_monitor(namespaceSelector=SYSTEM), service(labels={"app": "other"})],
        [pod_monitor(namespaceSelector=SYSTEM, selector={"matchLabels": {"k8s-app": "kube-proxy"}})],
    ],
)
def test_what_is_not_among_the_files_is_unknown(objects):
    found = explain(*objects, pod())

    assert (found["exit"], set(results(found).values())) == (0, {"ok", "unknown"})


@pytest.mark.parametrize(("name", "selector"), [("web-0-metrics", {"tier": "front"}), ("other", {"pods": "webs"})])
def test_a_service_that_misses_its_own_workload_is_broken(name, selector):
    found = explain(service_monitor(), service(name=name, selector=selector), pod())

    assert (found["exit"], results(found)["selector"]) == (1, "broken")


@pytest.mark.parametrize(("port", "warns"), [("http", True), ("metrics", False)])
def test_only_the_main_port_of_kube_state_metrics_is_about_other_namespaces(port, warns):
    exporter = pod(
        ports={"http": 8080, "metrics": 8081}, labels={"app": "web", "app.kubernetes.io/name": "kube-state-metrics"}
    )

    assert ("targets" in links(explain(pod_monitor({"port": port}), exporter))) == warns


NUMERIC = service({"name": "prom", "port": 80, "targetPort": 9090})


@pytest.mark.parametrize(
    ("objects", "link", "words"),
    [
        (
            [service_monitor({"targetPort": 80}), service()],
            "port",
            "80 is the Service's port; write port: prom, or targetPort: 9090",
        ),
        ([service_monitor({"targetPort": 80}), NUMERIC], "monitor", "write port: prom, or targetPort: 9090"),
        ([service_monitor({"targetPort": "prom"}), service()], "port", "prom is the Service's port"),
        ([service_monitor({"port": "80"}), service()], "port", "80 is the number of a port of Service shop/web\n"),
        ([service_monitor({"port": "9090"}), NUMERIC], "port", "write port: prom"),
        ([service_monitor({"port": 80}), service()], "monitor", "the name of"),
        (
            [pod_monitor({"portNumber": 80}), service()],
            "port",
            "80 is the port of the Service shop/web, and pods are scraped directly; write port: metrics",
        ),
        ([service_monitor(), service(type="ExternalName", externalName="db.example")], "port", "use a ScrapeConfig"),
        ([service_monitor(jobLabel="storefront"), service()], "monitor", 'none called "storefront", so job is "web"'),
        ([pod_monitor(jobLabel="storefront")], "targets", 'none has one called "storefront"'),
        ([probe(prober={"url": "blackbox:9115"})], "monitor", "write blackbox.shop.svc:9115"),
        ([scrape_config(staticConfigs=[{"targets": ["web:80"]}]), service()], "targets", "write web.shop.svc:80"),
        *(
            (
                [scrape_config(staticConfigs=[{"targets": [each]}])],
                "monitor",
                "rejected: spec.staticConfigs[0].targets[0]: is not of the form host:port",
            )
            for each in ("https://db.example:1", "db.example:1/metrics", "a:1, b:1")
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_mistake_is_named_with_its_fix(objects, link, words):
    found = links(explain(*objects, pod()))[link]

    assert (found["result"] != "ok", words in text_of(found)) == (True, True), found


def test_what_only_looks_like_such_a_mistake_gets_no_warning():
    to_prober = [
        {"sourceLabels": ["__address__"], "targetLabel": "__param_target"},
        {"targetLabel": "__address__", "replacement": "a.b:1"},
    ]
    for monitor in (
        scrape_config(staticConfigs=[{"targets": ["https://shop.example"]}], relabelings=to_prober),
        scrape_config(staticConfigs=[{"targets": ["db1:9100"]}]),
        probe(prober={"url": "blackbox.shop:9115"}),
        service_monitor(jobLabel="web"),
        service_monitor(jobLabel="app"),
    ):
        assert set(results(explain(monitor, service(), pod())).values()) <= {"ok", "unknown"}, monitor
