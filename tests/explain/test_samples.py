"""`top`, and what `explain` says of samples, exports, rules and a stopped operator, on one real cluster."""

from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from types import SimpleNamespace

import pytest
import yaml

from tests.explain.commands import answer, grant, links, monitor, pod, results, run, start_pod
from tests.explain.pod_proxy import PodProxy
from tests.rules.objects import alert, rules
from tests.support.collector import QueriedCollector
from tests.support.objects import LEASE, OPERATOR_CONFIG, operator_config
from tests.support.world import World, until

PAGE = "".join(
    [
        "# TYPE orders counter\norders 3\n",
        *(f'latency_bucket{{user="u{user}",le="{le}"}} 1\n' for user in range(10) for le in ("0.5", "+Inf")),
        'noise{namespace="other"} 1\n',
    ]
)
DROP_NOISE = [{"action": "drop", "sourceLabels": ["__name__"], "regex": "noise"}]
KEEP_NOTHING = [{"action": "keep", "sourceLabels": ["__name__"], "regex": "absent"}]
PODS = {"shop": ["web-0", "web-1", "muted-0", "lost-0", "blank-0", "sneaky-0"], "infra": ["agent-0"]}


class Pages(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(404 if self.path == "/absent" else 200)
        self.send_header("Content-Type", "text/plain; version=0.0.4")
        self.end_headers()
        self.wfile.write(PAGE.encode() if self.path == "/metrics" else b"")

    def log_message(self, *_):
        """Scrapes would fill the output of a failed test."""


@pytest.fixture(scope="module")
def cluster(shared_plane, sandbox_flags):
    with ExitStack() as stack:
        world, app = World(shared_plane), stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Pages))
        stack.callback(world.empty)
        stack.callback(world.close)
        Thread(target=app.serve_forever, args=(0.05,), daemon=True).start()
        stack.callback(app.shutdown)
        world.create(
            operator_config(),
            monitor("web", metricRelabeling=DROP_NOISE),
            monitor("muted", metricRelabeling=KEEP_NOTHING),
            monitor("lost", path="/absent"),
            monitor("blank", path="/healthz"),
            monitor("sneaky", path="/../../../secrets"),
            monitor("agent", "", interval="2s"),
            rules(alert("up == 0")),
        )
        operator = world.start(*sandbox_flags)
        proxy = stack.enter_context(PodProxy(shared_plane))
        for namespace, names in PODS.items():
            for name in names:
                start_pod(world, pod(name, app.server_port, namespace))
                proxy.ports[f"{name}:{app.server_port}"] = app.server_port
        grant(world, "shop", "pods", "podmonitorings")
        grant(world, "gmp-system", "leases")
        world.await_status(lambda status: status["monitors"]["accepted"] == 6 and status.get("outputs"))
        collector = stack.enter_context(QueriedCollector(shared_plane, "node-a"))
        until(lambda: len(collector.query("up")) == 7)
        world.await_summary()
        direct = [f"--collector-url={collector.url}"]
        yield SimpleNamespace(world=world, operator=operator, collector=collector, proxy=proxy, direct=direct)


def as_admin(cluster, *words):
    return answer(*words, kubeconfig=cluster.proxy.kubeconfig)


def as_tenant(cluster, *words):
    return answer(*words, "-n", "shop", kubeconfig=cluster.proxy.tenant_kubeconfig)


def costs(ranking, by):
    return {each[by]: (each["targets"], each["series"], each["samplesPerSecond"]) for each in ranking[f"{by}s"]}


def test_top_counts_from_pages_what_prometheus_keeps(cluster):
    from_pages, from_collector = as_admin(cluster, "top", "-A"), as_admin(cluster, "top", *cluster.direct)
    kept = sum(int(each["value"][1]) for each in cluster.collector.query("scrape_samples_post_metric_relabeling"))
    for ranking in (from_pages, from_collector):
        assert costs(ranking, "namespace") == {"shop": (6, 42, 42), "infra": (1, 22, 11)}
        assert next(iter(costs(ranking, "monitor").items())) == ("PodMonitoring/shop/web", (2, 42, 42))
        assert ranking["total"]["series"] == kept
    assert (from_collector["total"]["measuredTargets"], from_collector["unseen"]) == (7, [])
    assert costs(from_pages, "monitor")["PodMonitoring/shop/lost"] == (1, None, None)
    assert sorted(from_pages["unseen"]) == [
        "a page of PodMonitoring/shop/lost: it answers 404",
        "a page of PodMonitoring/shop/sneaky: its path has a . or .. segment",
    ]


def test_top_names_the_costliest_metric_and_label(cluster):
    words = ("top", "podmonitoring/web", "-n", "shop")
    rankings = as_admin(cluster, *words), as_admin(cluster, *words, *cluster.direct), as_tenant(cluster, *words[:2])
    for ranking in rankings:
        assert [(each["name"], each["series"]) for each in ranking["metrics"]] == [
            ("latency_bucket", 40),
            ("orders", 2),
        ]
        assert ranking["labels"][0] == {"name": "user", "values": 10, "series": 40, "metric": "latency_bucket"}
    text = run(*words, "--pages-per-job=1", kubeconfig=cluster.proxy.kubeconfig).stdout
    assert "Total: 2 targets, ~42 series, ~42.00 samples/s." in text
    pasted = yaml.safe_load(text[text.index("metricRelabeling:") : text.index("Total:")])
    assert pasted == {"metricRelabeling": [{**DROP_NOISE[0], "regex": "latency_bucket"}]}


def test_top_reads_pages_with_the_rights_of_its_caller(cluster):
    ranking = answer("top", "podmonitoring/web", "-n", "shop", kubeconfig=cluster.world.plane.kubeconfig("restricted"))
    assert ranking["total"]["series"] is None
    assert "a page of PodMonitoring/shop/web: you may not get pods/proxy" in ranking["unseen"]


@pytest.mark.parametrize(
    ("name", "phrase"),
    [("muted", "the metric rules drop every sample"), ("blank", "the page has no sample"), ("lost", "404")],
)
def test_a_scrape_that_leaves_no_sample_is_broken(cluster, name, phrase):
    words = ("explain", f"podmonitoring/{name}")
    for explanation in (as_admin(cluster, *words, "-n", "shop", *cluster.direct), as_tenant(cluster, *words)):
        scrape = links(explanation)["scrape"]
        assert (explanation["exit"], scrape["result"]) == (1, "broken")
        assert phrase in str(scrape)


def test_an_endpoint_that_leaves_no_sample_beside_a_good_one_is_named(cluster):
    both = monitor("web", metricRelabeling=DROP_NOISE)
    endpoints = both["spec"]["endpoints"]
    cluster.world.patch(both, spec={"endpoints": [*endpoints, endpoints[0] | {"path": "/healthz"}]})

    def scrape():
        return links(as_admin(cluster, "explain", "podmonitoring/web", "-n", "shop", *cluster.direct))["scrape"]

    try:
        until(lambda: scrape()["message"] == "4 of 4 targets up, but for 2 targets the page has no sample")
        assert "Pod/shop/web-0: 0 of 0 samples kept from /healthz" in scrape()["details"]
    finally:
        cluster.world.patch(both, spec={"endpoints": endpoints})
        until(lambda: scrape()["message"] == "2 of 2 targets up")


def test_a_renamed_namespace_label_is_named(cluster):
    explanation = as_admin(cluster, "explain", "clusterpodmonitoring/agent", *cluster.direct)
    assert (explanation["verdict"], "exported_namespace" in links(explanation)["targets"]["message"]) == (
        "scraped",
        True,
    )


def test_target_status_that_is_off_is_named(cluster):
    assert "features.targetStatus.enabled" in links(as_tenant(cluster, "explain", "podmonitoring/web"))["scrape"]["fix"]
    assert "features.targetStatus.enabled" in run("status", kubeconfig=cluster.proxy.kubeconfig).stdout
    assert as_tenant(cluster, "status")["ready"] is True


def test_rules_in_explain_diff_and_status(cluster):
    explanation = as_admin(cluster, "explain", "rules/web", "-n", "shop")
    assert results(explanation) == {
        "pipeline": "ok",
        "monitor": "ok",
        "scope": "ok",
        "checks": "ok",
        "evaluator": "broken",
    }
    assert as_admin(cluster, "diff")["changed"] is False
    edited = rules(alert("up == 0", **{"for": "5m"}), alert("up == 1", "Up"))
    changes = answer("diff", "-", kubeconfig=cluster.proxy.kubeconfig, objects=[edited])["rules"]
    assert [(each["rule"], each["change"]) for each in changes] == [("Down", "changed"), ("Up", "added")]
    assert changes[0]["differences"] == [{"field": "for", "before": None, "after": "5m"}]
    assert "1 accepted, 0 rejected, 1 rule;" in run("status", kubeconfig=cluster.proxy.kubeconfig).stdout


def test_a_failing_export_and_then_no_operator(cluster):
    """It stops the operator, and so comes last. The status is set here, as the tests of exports cover how it arises."""
    world, words = cluster.world, ("explain", "podmonitoring/web", "-n", "shop", *cluster.direct)
    lease = world.get(LEASE)
    assert cluster.operator.stop() == 0
    for explanation in (
        as_tenant(cluster, "explain", "podmonitoring/web"),
        as_admin(cluster, "explain", "rules/web", "-n", "shop"),
    ):
        assert (explanation["exit"], "no operator has held the lease" in links(explanation)["pipeline"]["message"]) == (
            1,
            True,
        )
    assert as_tenant(cluster, "explain", "podmonitoring/web")["verdict"] == "unknown"
    assert as_tenant(cluster, "status")["exit"] == 1
    still = as_admin(cluster, *words)
    assert (still["verdict"], results(still)["pipeline"]) == ("scraped", "warning")

    failing = {"type": "ExportsHealthy", "status": "False", "reason": "SamplesDropped", "message": "export main: 401"}
    unhealthy = {"type": "Healthy", "status": "False", "message": "ExportsHealthy is False: export main: 401"}
    ready = world.status()["conditions"][0]
    world.patch(OPERATOR_CONFIG, "status", status={"conditions": [ready, ready | unhealthy, ready | failing]})
    world.patch(LEASE, spec={"holderIdentity": lease["spec"]["holderIdentity"], "leaseDurationSeconds": 3600})
    explanation, status = as_admin(cluster, *words), as_admin(cluster, "status")
    assert (explanation["exit"], explanation["verdict"]) == (1, "not exported")
    assert list(links(explanation).values())[-1]["message"] == "export main: 401"
    assert (status["exit"], status["ready"], status["failing"]) == (1, True, ["ExportsHealthy"])

    world.empty()
    assert as_admin(cluster, "status")["exit"] == 1
