"""The commands on a real cluster, for prometheus-operator's kinds and for the kubelet's jobs."""

import pytest

from promstage.sandbox.collector import Collector
from tests.collectors.servers import fixed, serving
from tests.coreos.test_operator import install_crds, remove_crds
from tests.explain.commands import answer, grant, links, pod, results, run, start_node, start_pod
from tests.explain.test_sources import SOURCES, coreos, service, service_monitor
from tests.support.objects import OPERATOR_CONFIG, operator_config
from tests.support.world import until


@pytest.fixture
def with_crds(world):
    install_crds(world)
    yield
    remove_crds(world)


@pytest.mark.usefixtures("with_crds")
def test_the_kinds_of_prometheus_operator(world):
    probe = coreos("Probe", prober={"url": "blackbox:9115"}, targets={"staticConfig": {"static": ["example.org"]}})
    rejected = coreos("PodMonitor", selector={}, podMetricsEndpoints=[{"port": "a", "interval": "soon"}])
    world.create(operator_config(), service_monitor(), service(), probe, rejected)
    start_pod(world, pod("web-0", 8080, port_name="http"))
    grant(world, "shop", "pods", "servicemonitors", "podmonitors", "services", "events")
    grant(world, "gmp-system", "leases")
    world.start("--collector=prometheus")
    world.await_status()
    admin, tenant = ({"kubeconfig": world.plane.kubeconfig(user)} for user in ("admin", "restricted"))

    def explain(name, who=admin):
        return answer("explain", name, "-n", "shop", **who)

    assert "sources.prometheusOperator.enabled" in links(explain("servicemonitor/web"))["monitor"]["message"]
    assert "there are ServiceMonitor objects" in run("status", **admin).stdout
    added = answer("diff", "-", objects=[SOURCES], **admin)["jobs"]
    gained = {each["job"]: [target["object"] for target in each["gained"]] for each in added}
    assert gained["ServiceMonitor/shop/web/0/web/metrics"] == ["Pod/shop/web-0"]
    assert "Probe/shop/web/0" in gained

    world.patch(OPERATOR_CONFIG, sources=SOURCES["sources"])
    world.await_status(lambda status: status.get("outputs") and status.get("rejectedObjects"))
    assert answer("diff", **admin)["changed"] is False
    chain = ["pipeline", "monitor", "service", "selector", "port", "phase", "collector"]
    assert results(explain("servicemonitor/web")) == dict.fromkeys(chain, "ok") | {"collector": "broken"}
    assert [each["monitor"] for each in explain("pod/web-0")["monitors"]] == [
        "PodMonitor/shop/web",
        "ServiceMonitor/shop/web",
    ]
    assert "clusterCollector.enabled" in links(explain("probe/web"))["collector"]["fix"]
    assert [each["monitor"] for each in answer("top", **admin)["monitors"]] == ["ServiceMonitor/shop/web"]
    until(lambda: results(explain("servicemonitor/web", tenant)).get("phase") == "ok")
    until(lambda: world.events("MonitorRejected"))
    for who in (admin, tenant):
        assert [each["monitor"] for each in answer("status", "-n", "shop", **who)["rejected"]] == [
            "PodMonitor/shop/web"
        ]


@pytest.mark.usefixtures("with_crds")
def test_a_tenants_diff_compares_its_own_objects_and_knows_whether_the_source_is_on(world):
    def diff(*objects):
        result = run("diff", "-", "-n", "shop", kubeconfig=world.plane.kubeconfig("restricted"), objects=objects)
        return result.exit_code, result.stdout + result.stderr

    def rule(expr):
        return coreos("PrometheusRule", groups=[{"name": "web", "rules": [{"alert": "Down", "expr": expr}]}])

    limits = {"limits": {"minInterval": "20s"}}
    world.create(operator_config(sources=SOURCES["sources"], collection=limits), service(), rule("up == 0"))
    start_pod(world, pod("web-0", 8080, port_name="http"))
    grant(world, "shop", "pods", "services", "servicemonitors", "prometheusrules")
    world.start("--collector=prometheus")
    world.await_status()
    added = "+ ServiceMonitor/shop/web/0/web/metrics\n    + Pod/shop/web-0 http://127.0.0.1:8080/metrics\n"

    code, text = diff(service_monitor())
    assert (code, added in text, "source is off" in text, "which sources are on" in text) == (1, True, False, True)

    grant(world, "gmp-system", "leases")
    world.await_summary()
    code, text = diff(service_monitor())
    assert (code, added in text, "source is off" in text, "which sources are on" in text) == (1, True, False, False)

    world.create(service_monitor())
    assert diff(service_monitor(), rule("up == 0"))[0] == 0
    faster = service_monitor()
    faster["spec"]["endpoints"][0]["interval"] = "1s"
    code, text = diff(faster, rule("up < 1"))
    assert (code, 'scrape_interval: "30s" -> "20s"' in text, "~ rule Down of group web" in text) == (1, True, True)
    assert diff(rule("up =="))[0] == 2
    assert diff(coreos("PodMonitor", selector={})) == (
        2,
        "error: diff needs to list the podmonitors in shop, and you may not\n",
    )
    assert "diff needs OperatorConfig" in diff(SOURCES)[1]

    world.patch(OPERATOR_CONFIG, sources={"prometheusOperator": {"enabled": False}})
    until(lambda: "this source is off" in diff(service_monitor())[1])


@pytest.mark.usefixtures("with_crds")
def test_invalid_sources_do_not_read_as_off(world):
    world.create(operator_config(sources=SOURCES["sources"] | {"trustedNamespaces": ["team-*"]}), service_monitor())
    world.start("--collector=prometheus")
    world.await_failure("config render", attempts=1)

    result = run("explain", "servicemonitor/web", "-n", "shop", kubeconfig=world.plane.kubeconfig())

    assert ("trustedNamespaces" in result.stdout, "source is off" in result.stdout) == (True, False)


@pytest.mark.usefixtures("with_crds")
def test_a_failed_scrape_reaches_the_status_and_the_tenant(world, sandbox_flags):
    def scrape_link():
        tenant = world.plane.kubeconfig("restricted")
        return links(answer("explain", "servicemonitor/web", "-n", "shop", kubeconfig=tenant))["scrape"]

    def serve_from(path):
        world.patch(service_monitor(), spec={"endpoints": [{"port": "metrics", "interval": "1s", "path": path}]})

    world.create(operator_config(sources=SOURCES["sources"], features={"targetStatus": {"enabled": True}}))
    world.create(service_monitor(), service())
    serve_from("/absent")
    grant(world, "shop", "pods", "podmonitorings", "servicemonitors", "services", "events")
    grant(world, "gmp-system", "leases")
    with (
        serving(fixed("orders 1\n"), lambda request: 200 if request.path == "/metrics" else 404) as app,
        Collector(world.plane, "node-a") as collector,
    ):
        start_pod(world, pod("web-0", app.port, port_name="http"))
        world.start(*sandbox_flags, f"--collector-url={collector.url}", "--target-poll-interval=0.2s")
        [failing] = until(lambda: world.status().get("failingObjects"))
        assert "404" in failing.pop("lastError")
        assert failing == {"object": "ServiceMonitor/shop/web", "activeTargets": 1, "failedTargets": 1}
        shown = run("status", kubeconfig=world.plane.kubeconfig()).stdout
        assert "Failed scrapes:\n  ServiceMonitor/shop/web (1 of 1 target down)" in shown
        until(lambda: world.events("TargetsFailing"))
        world.await_summary()
        link = scrape_link()
        assert (link["result"], "404" in link["details"][0], "no such path" in link["fix"]) == ("warning", True, True)

        writes, scrapes = world.await_quiet(seconds=3), len(app.requests)
        until(lambda: len(app.requests) > scrapes + 2)
        assert world.writes() == writes

        serve_from("/metrics")
        until(lambda: world.events("TargetsRecovered"))
        world.await_status(lambda status: "failingObjects" not in status)
        assert scrape_link()["result"] == "unknown"


def test_a_kubelet_whose_certificate_is_not_trusted(world):
    """The health is set here, as the tests of the kubelet's jobs cover how it arises."""
    world.create(operator_config(collection={"kubeletScraping": {"interval": "30s"}}))
    start_node(world, "node-a", 10250)
    operator = world.start("--collector=prometheus", "--no-leader-elect")
    world.await_status()
    operator.stop()
    error = "tls: failed to verify certificate: x509: certificate signed by unknown authority"
    health = {"activeTargets": 1, "unhealthyTargets": 1, "node": "node-a", "lastError": error}
    targets = [{"name": f"kubelet/{name}", **health} for name in ("cadvisor", "metrics")]
    world.patch(OPERATOR_CONFIG, "status", status={"kubeletTargets": targets, "collectors": {"ready": 1}})
    explanation = answer("explain", "node/node-a", kubeconfig=world.plane.kubeconfig())
    assert (explanation["exit"], explanation["monitors"][0]["brokenLink"]) == (1, "scrape")
    assert "collection.kubeletScraping.tlsInsecureSkipVerify" in links(explanation)["scrape"]["fix"]
