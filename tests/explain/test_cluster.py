"""`explain` on one cluster that has every fault at once: a real API server, operator, sidecar and Prometheus."""

import json
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest

from promstage.sandbox.client import Client
from promstage.sandbox.ports import free_port
from tests.explain.commands import answer, grant, links, monitor, owner, pod, results, run, start_node, start_pod
from tests.explain.pod_proxy import PodProxy
from tests.support.collector import QueriedCollector
from tests.support.objects import (
    OPERATOR_CONFIG,
    bearer,
    daemonset,
    node_monitoring,
    operator_config,
    resource,
)
from tests.support.sample import SampleServer
from tests.support.world import World, until

CHAIN = ["pipeline", "monitor", "selector", "port", "phase", "collector", "config", "scrape"]
TARGET_STATUS = {"features": {"targetStatus": {"enabled": True}}}
ALL_METADATA = ["pod", "container", "node", "top_level_controller_name", "top_level_controller_type"]


def monitors(port):
    copies = {"metadata": ALL_METADATA, "fromPod": [{"from": "app.kubernetes.io/part-of", "to": "part"}]}
    paths = [{"port": "metrics", "interval": "1s", "path": path} for path in ("/one", "/two")]
    nodes, no_nodes = node_monitoring(interval="1s"), node_monitoring("gpus", interval="1s")
    no_nodes["spec"]["selector"] = {"matchLabels": {"pool": "gpu"}}
    return [
        monitor(
            "web", spec={"targetLabels": copies}, path="/a b/$(NODE_NAME)/ü", params={"z": ["1", "a&b"], "a": [""]}
        ),
        monitor("agent", "", port=port),
        monitor("multi", port="metrics|admin.*"),
        monitor("paths", spec={"endpoints": paths}),
        monitor("invalid", metricRelabeling=[{"action": "drop", "sourceLabels": ["a"], "regex": "(?!a)"}]),
        monitor("secretless", authorization=bearer("absent")),
        monitor("quoted", port=str(port)),
        *map(monitor, ("cart", "annotated", "abroad", "unnamed", "done", "waiting", "stranded", "unready", "dead")),
        nodes,
        no_nodes,
    ]


def start_pods(world, port):
    deployed = {"app": "web", "pod-template-hash": "5d4f", "app.kubernetes.io/part-of": "store"}
    multi = pod("multi-0", port)
    admin = {"name": "admin", "image": "app", "ports": [{"name": "admin-http", "containerPort": port}]}
    multi["spec"]["initContainers"] = [admin, {"name": "portless", "image": "app"}]
    for each in (
        pod("web-0", port, labels=deployed, ownerReferences=owner("ReplicaSet", "web-5d4f")),
        pod("agent-0", port, "infra", ownerReferences=owner("DaemonSet", "agent")),
        multi,
        *(pod(f"{name}-0", port) for name in ("paths", "invalid", "secretless", "quoted", "carts", "late")),
        pod("annotated-0", port, labels={}, annotations={"app": "annotated"}),
        pod("abroad-0", port, "infra"),
        pod("unnamed-0", port, port_name="http"),
        pod("stranded-0", port, node="node-b"),
        pod("unready-0", port, node="node-c"),
        pod("dead-0", free_port()),
    ):
        start_pod(world, each)
    start_pod(world, pod("done-0", port), "Succeeded")
    start_pod(world, pod("waiting-0", port), "Pending")


def start_collector_pods(world, collector, proxy):
    ports = {"prom-metrics": urlsplit(collector.url).port, "sidecar": urlsplit(collector.sidecar_url).port}
    for letter, phase, ready in (("a", "Running", "True"), ("c", "Pending", "False")):
        made = pod(f"collector-{letter}", 1, "gmp-system", f"node-{letter}")
        made["metadata"]["ownerReferences"] = owner("DaemonSet", "collector")
        made["spec"]["containers"][0]["ports"] = [{"name": name, "containerPort": port} for name, port in ports.items()]
        start_pod(world, made, phase, ready)
    proxy.ports = {f"collector-a:{port}": port for port in ports.values()}


def mount(world):
    """The config as node-a has it from now on, with a service account of the test's own for the node jobs."""
    (world.plane.directory / "token").write_text("made-up")
    text = world.config_text().replace("/var/run/secrets/kubernetes.io/serviceaccount", str(world.plane.directory))
    world.create(resource("v1", "ConfigMap", "mounted", "collector", data={"config.yaml": text}))


@pytest.fixture(scope="module")
def cluster(shared_plane, sandbox_flags):
    with ExitStack() as stack:
        world, app = World(shared_plane), stack.enter_context(SampleServer())
        stack.callback(world.empty)
        stack.callback(world.close)
        world.create(operator_config(**TARGET_STATUS), daemonset("prometheus"), *monitors(app.port))
        world.start(*sandbox_flags, "--target-poll-interval=0.5s")
        start_pods(world, app.port)
        start_node(world, "node-a", app.port, pool="cpu")
        grant(world, "shop", "pods", "podmonitorings")
        grant(world, "gmp-system", "leases")
        published = world.await_status()["config"]["hash"]
        mount(world)
        collector = stack.enter_context(QueriedCollector(shared_plane, "node-a", namespace="mounted"))
        proxy = stack.enter_context(PodProxy(shared_plane))
        start_collector_pods(world, collector, proxy)
        # The sandbox adapts the config's text, and with it the hash that the sidecar reports.
        proxy.aliases[until(lambda: Client(collector.sidecar_url).json("GET", "/status")["loaded"])] = published
        until(lambda: [each["health"] != "unknown" for each in collector.targets()] == [True] * 8)
        world.await_summary()
        yield SimpleNamespace(world=world, collector=collector, proxy=proxy, published=published, port=app.port)


def explain(cluster, *words):
    return answer("explain", *words, "-n", "shop", kubeconfig=cluster.proxy.kubeconfig)


def as_tenant(cluster, *words):
    return answer("explain", *words, "-n", "shop", kubeconfig=cluster.world.plane.kubeconfig("restricted"))


def assert_breaks_at(explanation, name, *phrases):
    found = results(explanation)
    expected = CHAIN[: CHAIN.index(name) + 1]
    assert list(found) == expected
    assert [link for link, result in found.items() if result == "broken"] == [name]
    assert (explanation["verdict"], explanation["exit"]) == ("not scraped", 1)
    link = links(explanation)[name]
    assert link["fix"]
    for phrase in phrases:
        assert phrase in "\n".join([link["message"], *link["details"], link["fix"]])


@contextmanager
def late_monitor(cluster, **settings):
    """A monitor that comes after the collector's config, under other settings. Afterwards all is as before."""
    world, late = cluster.world, monitor("late")
    if settings:
        world.patch(OPERATOR_CONFIG, **settings)
        until(lambda: world.status().get("stage") not in (None, "complete"))
        world.await_summary()
    world.create(late)
    try:
        yield late
    finally:
        world.delete(late)
        world.patch(OPERATOR_CONFIG, collection=None, metadata={"annotations": None})
        world.await_status(lambda status: status["config"]["hash"] == cluster.published)
        world.await_summary()


@pytest.mark.parametrize(
    ("name", "link", "phrase"),
    [
        ("invalid", "monitor", "spec.endpoints[0].metricRelabeling[0].regex"),
        ("secretless", "monitor", "Secret shop/absent does not exist"),
        ("cart", "selector", "Pod/shop/carts-0: wants app=cart, has app=carts"),
        ("annotated", "selector", "move app from the pod's annotations to its labels"),
        ("abroad", "selector", "the pod is in infra and the monitor in shop"),
        ("unnamed", "port", 'Pod/shop/unnamed-0 has no port "metrics", but http ('),
        ("quoted", "port", "in quotes is a name"),
        ("done", "phase", "has ended (Succeeded)"),
        ("waiting", "phase", "is Pending, with no IP yet"),
        ("stranded", "collector", "no ready collector on node-b"),
        ("unready", "collector", "collector-c is not ready"),
        ("dead", "scrape", "connection refused"),
    ],
)
def test_it_names_the_broken_link_and_no_other(cluster, name, link, phrase):
    assert_breaks_at(explain(cluster, f"podmonitoring/{name}"), link, phrase)
    if link != "selector":
        assert_breaks_at(explain(cluster, f"pod/{name}-0"), link, phrase)


def test_a_collector_without_the_new_config(cluster):
    with late_monitor(cluster) as late:
        cluster.world.await_verdict(late, True)
        assert_breaks_at(explain(cluster, "podmonitoring/late"), "config", f"has config {cluster.published[:12]}, not")
        outside = explain(cluster, "podmonitoring/late", f"--collector-url={cluster.collector.url}")
        assert_breaks_at(outside, "config", "has no job PodMonitoring/shop/late/metrics")
        older = explain(cluster, "podmonitoring/web")
        assert (older["verdict"], results(older)["config"]) == ("scraped", "warning")


def test_a_collector_with_an_older_version_of_the_job(cluster):
    world, edited = cluster.world, monitor("dead", path="/moved")
    world.replace_spec(edited)
    try:
        world.await_verdict(edited, True)
        outside = explain(cluster, "podmonitoring/dead", f"--collector-url={cluster.collector.url}")
        assert_breaks_at(outside, "config", "has an older job PodMonitoring/shop/dead/metrics")
    finally:
        world.replace_spec(monitor("dead"))
        world.await_verdict(edited, True)
        world.await_status(lambda status: status["config"]["hash"] == cluster.published)


def test_a_failing_stage_breaks_new_monitors_alone(cluster):
    with late_monitor(cluster, collection={"externalLabels": {"bad-name": "x"}}):
        assert_breaks_at(explain(cluster, "podmonitoring/late"), "pipeline", "config render fails", "bad-name")
        assert_breaks_at(explain(cluster, "pod/late-0"), "pipeline", "config render fails")
        assert_breaks_at(as_tenant(cluster, "podmonitoring/late"), "pipeline", "the stage config render fails")
        assert "bad-name" not in str(as_tenant(cluster, "podmonitoring/late"))
        older = explain(cluster, "podmonitoring/web")
        assert (older["verdict"], results(older)["pipeline"]) == ("scraped", "warning")
        assert explain(cluster, "podmonitoring/cart")["monitors"][0]["brokenLink"] == "selector"


def test_a_paused_operator(cluster):
    with late_monitor(cluster, metadata={"annotations": {"promstage/paused": "true"}}):
        assert_breaks_at(explain(cluster, "podmonitoring/late"), "pipeline", "paused", "promstage/paused-")


def test_a_healthy_monitor_has_every_link_in_order(cluster):
    explanation = explain(cluster, "PodMonitorings.monitoring.googleapis.com", "web")
    assert list(results(explanation).items()) == [*((link, "ok") for link in CHAIN), ("store", "unknown")]
    assert links(explanation)["store"]["message"] == "not asked, as this cluster has no built-in store"
    assert (explanation["verdict"], explanation["exit"], explanation["unseen"]) == ("scraped", 0, [])


def test_urls_and_labels_are_those_of_prometheus(cluster):
    def essence(job, url, labels, health):
        return job, url, sorted(labels.items()), health

    real = [essence(t["scrapePool"], t["scrapeUrl"], t["labels"], t["health"]) for t in cluster.collector.targets()]
    explained = [
        essence(each["job"], each["url"], each["labels"], each["health"])
        for obj in monitors(cluster.port)
        for each in explain(cluster, obj["kind"], obj["metadata"]["name"])["monitors"][0]["targets"]
        if each["node"] == "node-a"
    ]
    assert len(real) == 8
    assert sorted(explained) == sorted(real)


def test_two_paths_on_one_port_give_two_up_series(cluster):
    series = until(lambda: len(found := cluster.collector.query('up{job="paths"}')) > 1 and found)
    first, second = sorted((each["metric"] for each in series), key=len)
    assert second == {**first, "metrics_path": "/two"}
    assert [each["value"][1] for each in series] == ["1", "1"]


def test_a_pod_that_no_monitor_selects(cluster):
    near, abroad = (
        links(explain(cluster, "po/carts-0")),
        run("explain", "pod/abroad-0", "-n", "infra", kubeconfig=cluster.proxy.kubeconfig),
    )
    assert near["selector"]["details"][0] == "PodMonitoring/shop/cart: wants app=cart, has app=carts"
    assert abroad.exit_code == 1
    assert "PodMonitoring/shop/abroad: the labels match, but the pod is in infra" in abroad.stdout


def test_a_node_monitor_that_selects_no_node(cluster):
    explanation = explain(cluster, "clusternodemonitoring/gpus")
    assert_breaks_at(explanation, "selector", "Node/node-a: wants pool=gpu, has pool=cpu")


def test_a_node_is_explained_by_the_monitors_that_select_it(cluster):
    explanation = explain(cluster, "node/node-a")
    assert (explanation["subject"], explanation["verdict"]) == ("Node/node-a", "scraped")
    assert [each["monitor"] for each in explanation["monitors"]] == ["ClusterNodeMonitoring/nodes"]


def test_a_deployment_stands_for_its_pods(cluster):
    template = {"metadata": {"labels": {"app": "web"}}, "spec": {"containers": [{"name": "app", "image": "app"}]}}
    spec = {"selector": {"matchLabels": {"app": "web"}}, "template": template}
    cluster.world.create(deployment := resource("apps/v1", "Deployment", "shop", "web", spec=spec))
    explanation = explain(cluster, "deploy/web")
    cluster.world.delete(deployment)
    assert explanation["monitors"] == explain(cluster, "pod/web-0")["monitors"]
    assert explanation["verdict"] == "scraped"


def test_collectors_outside_a_daemonset(cluster):
    assert explain(cluster, "pod/web-0", f"--collector-url={cluster.collector.url}/")["verdict"] == "scraped"
    dead = explain(cluster, "pod/web-0", f"--collector-url=http://127.0.0.1:{free_port()}")
    assert_breaks_at(dead, "collector", "does not answer")


def test_a_pod_proxy_that_refuses_breaks_no_link(cluster):
    explanation = answer("explain", "pod/web-0", "-n", "shop", kubeconfig=cluster.world.plane.kubeconfig())
    assert (results(explanation)["config"], explanation["exit"]) == ("unknown", 0)
    assert explanation["unseen"] == ["the answers of collector-a: address not allowed"]


def test_a_tenant_gets_an_answer_and_a_list_of_what_was_not_seen(cluster):
    explanation = as_tenant(cluster, "podmonitoring/cart")
    assert_breaks_at(explanation, "selector", "has app=carts")
    assert explanation["rules"] == "local"
    assert explanation["unseen"] == [
        "OperatorConfig gmp-public/config: you may not get it",
        "ConfigMap gmp-system/collector: you may not get it",
        "Pods of all namespaces: you may not list them",
    ]
    assert_breaks_at(as_tenant(cluster, "pod/secretless-0"), "monitor", "Secret shop/absent does not exist")


def test_what_a_tenant_cannot_see_may_match(cluster):
    selector = links(as_tenant(cluster, "pod/carts-0"))["selector"]
    assert selector["message"] == "no monitor that could be seen selects it; its labels: app=carts"


def test_a_tenant_learns_of_scrapes_from_the_target_status(cluster):
    until(lambda: as_tenant(cluster, "pod/dead-0")["exit"] and as_tenant(cluster, "pod/web-0")["verdict"] == "scraped")
    assert_breaks_at(as_tenant(cluster, "pod/dead-0"), "scrape", "connection refused")
    own, full = (how(cluster, "pod/web-0")["monitors"][0]["targets"][0] for how in (as_tenant, explain))
    assert own["url"] == full["url"]
    assert own["labels"] | {"project_id": "proj", "location": "loc", "cluster": "clu"} == full["labels"]


def test_the_namespace_is_by_default_that_of_the_context(cluster, tmp_path):
    config = json.loads(cluster.proxy.kubeconfig.read_text())
    (sandbox,) = config["contexts"]
    config["contexts"].append({"name": "other", "context": {**sandbox["context"], "namespace": "infra"}})
    sandbox["context"]["namespace"] = "shop"
    (path := tmp_path / "kubeconfig").write_text(json.dumps(config))
    assert answer("explain", "pod/web-0", kubeconfig=path)["subject"] == "Pod/shop/web-0"
    assert answer("explain", "pod/agent-0", "--context=other", kubeconfig=path)["verdict"] == "scraped"
    assert run("explain", "pod/agent-0", "--context=absent", kubeconfig=path).exit_code == 2


@pytest.mark.parametrize(
    ("words", "user", "message"),
    [
        (["pod/web-0"], "admin", "Pod/default/web-0 does not exist; try -n shop"),
        (["clusterpodmonitoring/agent"], "restricted", "you may not get ClusterPodMonitoring/agent"),
        (["podmonitorng/web"], "admin", 'cannot explain the kind "podmonitorng"; did you mean podmonitoring?'),
        (["web"], "admin", 'name one monitor or pod as KIND/NAME, not "web", and its namespace with -n'),
        (["pod/.."], "admin", 'no Pod can have the name ".."'),
        (["pod/web-0", "-n", "Shop"], "admin", 'no namespace can have the name "Shop"'),
    ],
)
def test_errors_of_use(cluster, words, user, message):
    result = run("explain", *words, kubeconfig=cluster.world.plane.kubeconfig(user))
    assert (result.exit_code, result.stdout, result.stderr) == (2, "", f"error: {message}\n")
