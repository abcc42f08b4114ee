"""`explain` follows a rule through the real gateway, store, evaluator and Alertmanager."""

import time
from contextlib import closing
from types import SimpleNamespace

import pytest

from promstage.sandbox.processes import Processes
from tests.alertmanager.pod import NAME
from tests.alertmanager.pod import Pod as AlertmanagerPod
from tests.commands.service_proxy import ServiceProxy, create_service
from tests.evaluator.pod import Pod as EvaluatorPod
from tests.evaluator.samples import series, write
from tests.explain.commands import answer, grant, links
from tests.gateway.pod import Gateway
from tests.rules.objects import alert, rules
from tests.store.api import now
from tests.support.invariants import condition
from tests.support.objects import operator_config
from tests.support.waiting import until
from tests.support.world import World

pytestmark = pytest.mark.programs

SAMPLES = [
    ("depth", 3, {"job": "web", "pod": "a"}),
    ("limit", 9, {"job": "web", "pod": "a", "tier": "gold"}),
    ("lag", 1, {"exported_db": "orders"}),
    ("up", 1, {"job": "apiserver", "namespace": "default"}),
]
OBJECT = rules(
    alert('depth{job="wep"} > 1', "Typo"),
    alert('depth{code="500"} > 1', "NoLabel"),
    alert("depht > 1", "NoMetric"),
    alert('lag{db="orders"} > 0', "Renamed"),
    alert('absent(up{job="apiserver"})', "Hidden", **{"for": "1h"}),
    alert("depth / limit > 0", "Mismatch"),
    alert("depth > 5 or missing > 5", "Either"),
    alert("sum(depth) > 5", "Calm"),
    alert("depth > 1", "Waiting", **{"for": "1h"}),
    alert("depth > 1", "Firing"),
    interval="1s",
)


@pytest.fixture(scope="module")
def cluster(shared_plane, client_authority):
    """The evaluator has a store of its own here, so both stores get the samples."""
    world = World(shared_plane)
    with (
        closing(Processes()) as processes,
        closing(Processes()) as of_evaluator,
        Gateway(world, processes, gateway={"extraArgs": ["--evaluator"]}) as gateway,
        ServiceProxy(shared_plane, client_authority, gateway.url) as proxy,
    ):
        alertmanager, evaluator = AlertmanagerPod(processes).start(), EvaluatorPod(of_evaluator)
        evaluator.publish(OBJECT)
        gateway.add_peer(NAME, f"{NAME}-0", "alerts", alertmanager.ports["alerts"])
        gateway.add_peer("rule-evaluator", evaluator.name, "reports", evaluator.start().reports_port)
        create_service(world)
        gateway.bind("shop", "view", {"kind": "User", "name": "restricted"})
        for name, value, labels in SAMPLES:
            write(evaluator.stores[0].write_url, series(name, {time.time(): value}, **labels))
            stored = {"__name__": name, "cluster": "clu", "namespace": "shop", **labels}
            assert gateway.pods.api.write([(stored, now(), value)]) == 200
        store = next(each for each in gateway.pods.workloads if each["kind"] == "StatefulSet")
        world.create(operator_config(), OBJECT, store, evaluator.workload)
        world.patch(evaluator.workload, "status", status={"replicas": 1, "readyReplicas": 1})
        grant(world, "shop", "rules")
        grant(world, "gmp-system", "leases")
        world.start("--collector=prometheus", identity=["--cluster=clu"])
        world.await_status(lambda status: condition(status, "StoreReady"))
        found = SimpleNamespace(proxy=proxy, alertmanager=alertmanager)
        until(lambda: "1 firing" in explain(found, "Firing").get("for", ""))
        yield found
        world.close()
    world.empty()


def explain(cluster, rule, user="restricted"):
    """Each link as one text, and the verdict."""
    words = ["explain", "rules/web", "-n", "shop", *([f"--rule={rule}"] if rule else [])]
    found = answer(*words, kubeconfig=getattr(cluster.proxy, user))
    texts = {
        name: " ".join([each["result"], each["message"], *each["details"], each["fix"]])
        for name, each in links(found).items()
    }
    return texts | {"verdict": (found["exit"], found["verdict"])}


@pytest.mark.parametrize(
    ("rule", "link", "result", "words"),
    [
        ("Typo", "series", "broken", 'job="wep" empties depth, whose job is "web"'),
        ("NoLabel", "series", "warning", 'code="500" empties depth, which has no label code'),
        ("NoMetric", "series", "warning", "no series in shop is named depht did you mean depth?"),
        ("Renamed", "series", "broken", "is stored as exported_db"),
        ("Hidden", "checks", "warning", "of the API server have no namespace shop"),
        ("Mismatch", "result", "warning", "both sides of / have series, and no two match, as they differ in tier"),
        ("Either", "series", "ok", "have series"),
        ("Calm", "result", "ok", "the condition is false now; the left side of > is 3"),
        ("Waiting", "for", "ok", " of 1h"),
        ("", "series", "warning", "5 of 10 rules read a selector that has no series"),
    ],
)
def test_a_tenant_learns_where_its_alert_stops(cluster, rule, link, result, words):
    found = explain(cluster, rule)

    assert (found[link].startswith(result), words in found[link]) == (True, True), found
    assert (found["verdict"] == (1, "cannot work")) == (result == "broken")


def test_only_a_user_who_may_query_the_cluster_learns_where_the_hidden_series_are(cluster):
    assert (
        'the scope hides up{job="apiserver"}, which has series in {cluster="clu", namespace="default"}'
        in explain(cluster, "Hidden", "admin")["series"]
    )
    assert "default" not in str(explain(cluster, "Hidden"))


def test_a_firing_alert_is_followed_to_its_receiver_and_to_its_silence(cluster):
    def listed():
        found = answer("alerts", "Firing", "-n", "shop", kubeconfig=cluster.proxy.restricted)["alerts"]
        return [(each["state"], bool(each["receivers"])) for each in found]

    assert listed() == [("firing", False)]

    cluster.alertmanager.send("Firing", cluster="clu", namespace="shop", job="web", pod="a")

    assert until(lambda: "ok Alertmanager has 1 firing alert Firing -> " in explain(cluster, "Firing")["receiver"])
    assert listed() == [("firing", True)]

    cluster.alertmanager.silence("Firing")

    assert "a firing alert is silenced" in explain(cluster, "Firing")["receiver"]


def test_a_silence_counts_the_pending_alert_that_it_matches(cluster):
    until(lambda: "pending for" in explain(cluster, "Waiting")["for"])

    assert answer("silence", "add", "Waiting", "-n", "shop", kubeconfig=cluster.proxy.admin)["matchedAlerts"] == 1
