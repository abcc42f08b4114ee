"""`query`, `alerts`, `silence` and the end of `explain`, with the real gateway, store and Alertmanager."""

from contextlib import closing
from types import SimpleNamespace

import pytest

from promstage.sandbox.processes import Processes
from tests.alertmanager.pod import NAME, Pod
from tests.commands.service_proxy import CERTIFIED_USER, ServiceProxy, create_service
from tests.explain.commands import answer, grant, links, monitor, pod, run, start_pod
from tests.gateway.pod import RBAC, Gateway
from tests.store.api import MINUTE, SECOND, now
from tests.support.invariants import condition
from tests.support.objects import operator_config, resource
from tests.support.waiting import until
from tests.support.world import World

pytestmark = pytest.mark.programs


def as_editor(namespace, user):
    """The one rule of Kubernetes's role `edit` that the commands use."""
    rules = [{"apiGroups": [""], "resources": ["serviceaccounts/token"], "verbs": ["create"]}]
    role, subject = {"apiGroup": RBAC, "kind": "Role", "name": "edit"}, {"kind": "User", "name": user}
    return (
        resource("v1", "ServiceAccount", namespace, "default"),
        resource(f"{RBAC}/v1", "Role", namespace, "edit", rules=rules),
        resource(f"{RBAC}/v1", "RoleBinding", namespace, "edit", roleRef=role, subjects=[subject]),
    )


@pytest.fixture(scope="module")
def cluster(shared_plane, client_authority):
    """In shop, the user with a certificate is an editor, and the user `restricted` a viewer."""
    world = World(shared_plane)
    with (
        closing(Processes()) as processes,
        Gateway(world, processes) as gateway,
        ServiceProxy(shared_plane, client_authority, gateway.url) as proxy,
    ):
        alertmanager = Pod(processes).start()
        gateway.add_peer(NAME, f"{NAME}-0", "alerts", alertmanager.ports["alerts"])
        create_service(world)
        gateway.create(*as_editor("shop", CERTIFIED_USER))
        gateway.bind("shop", "view", {"kind": "User", "name": "restricted"})
        for namespace in "shop", "bank":
            labels = {"__name__": "orders", "namespace": namespace, "pod": "web\x1b[2J"}
            samples = [(labels, now() - (10 - count) * MINUTE, count) for count in range(11)]
            assert gateway.pods.api.write(samples) == 200
            alertmanager.send("Down", namespace=namespace, severity="page")
        until(lambda: len(gateway.pods.api.query("orders")) == 2)
        until(
            lambda: all(run("alerts", kubeconfig=each).exit_code == 0 for each in (proxy.certified, proxy.restricted))
        )
        yield SimpleNamespace(world=world, gateway=gateway, proxy=proxy)
        world.close()
    world.empty()


def error_of(kubeconfig, *words):
    result = run(*words, kubeconfig=kubeconfig)
    assert (result.exit_code, result.stdout) == (2, "")
    return result.stderr


def test_each_user_queries_what_it_may_see(cluster):
    proxy = cluster.proxy
    for user in proxy.certified, proxy.restricted, proxy.admin:
        text = run("query", "orders + 1", kubeconfig=user).stdout
        assert text == '{namespace="shop", pod="web\\u001b[2J"}\n\nVALUE\n11\n'
    everything = answer("query", "sum by (namespace) (orders)", "-A", kubeconfig=proxy.admin)["result"]
    assert sorted(each["metric"]["namespace"] for each in everything) == ["bank", "shop"]
    assert run("query", "sum(orders)", "--time=4m30s", kubeconfig=proxy.certified).stdout.split() == ["VALUE", "5"]

    assert "you may not make one for ServiceAccount bank/default" in error_of(
        proxy.certified, "query", "up", "-n", "bank"
    )
    assert "restricted may not get metrics in the namespace bank" in error_of(
        proxy.restricted, "query", "up", "-n", "bank"
    )
    assert "promstage:view-all" in error_of(proxy.restricted, "query", "up", "-A")


def test_a_range_is_plotted_and_a_mistake_or_a_limit_is_named(cluster):
    user = cluster.proxy.certified

    lines = run("query", "sum(orders)", "--range=15m", kubeconfig=user).stdout.splitlines()
    points = answer("query", "orders", "--range=3m", "--step=1m", kubeconfig=user)["result"][0]["values"]

    assert (lines[0][:4], lines[0][-1], lines[7][:5], lines[-3].split()) == ("10 ┤", "█", " 0 ┤ ", ["0", "10", "10"])
    assert [value for _, value in points] == ["7", "8", "9", "10"]
    assert "range" in error_of(user, "query", "rate(orders)")
    assert "points" in error_of(user, "query", "count_over_time(vector(1)[1y:1s])")


def test_an_editor_silences_the_alerts_of_its_namespace_alone(cluster):
    proxy = cluster.proxy

    def states():
        alerts = answer("alerts", "-A", kubeconfig=proxy.admin)["alerts"]
        return {each["labels"]["namespace"]: each["state"] for each in alerts}

    heading, row = run("alerts", kubeconfig=proxy.restricted).stdout.splitlines()
    assert (heading.split()[:4], row.split()[:2]) == (["ALERT", "STATE", "AGE", "SEVERITY"], ["Down", "firing"])
    assert (
        run("alerts", "severity!=page", kubeconfig=proxy.restricted).stdout == "No alert matches in namespace shop.\n"
    )
    assert "ask for the role edit" in error_of(proxy.restricted, "silence", "add", "Down")

    added = run(
        "silence", "add", "Down", "severity=~p.*", "--for=2h", "-c", "A known fault.", kubeconfig=proxy.certified
    )
    others = answer("silence", "add", "Typo", "-n", "bank", kubeconfig=proxy.admin)

    assert ("It matches 1 alert now." in added.stdout, others["matchedAlerts"]) == (True, 0)
    assert states() == {"bank": "firing", "shop": "silenced"}
    [own] = answer("silence", "list", kubeconfig=proxy.restricted)["silences"]
    assert (own["createdBy"], f"promstage silence end {own['id']} -n shop" in added.stdout) == (CERTIFIED_USER, True)
    listed = run("silence", "list", kubeconfig=proxy.certified).stdout
    assert 'alertname="Down", severity=~"p.*", namespace="shop"  A known fault.' in listed

    ended = run("silence", "end", others["id"], own["id"], kubeconfig=proxy.certified)

    assert (ended.exit_code, ended.stdout) == (2, f"Ended the silence {own['id']}.\n")
    assert ended.stderr.startswith(f"error: cannot end {others['id']}: the namespace shop has no silence")
    assert states() == {"bank": "firing", "shop": "firing"}
    assert [each["id"] for each in answer("silence", "list", "-A", kubeconfig=proxy.admin)["silences"]] == [
        others["id"]
    ]
    assert " expired " in run("silence", "list", "--expired", kubeconfig=proxy.certified).stdout


def test_explain_ends_at_the_store(cluster):
    world, store = cluster.world, cluster.gateway.pods

    def explain(name, namespace="shop"):
        found = answer("explain", f"podmonitoring/{name}", "-n", namespace, kubeconfig=cluster.proxy.restricted)
        link = links(found)["store"]
        return found["exit"], found["verdict"], link["result"], "\n".join([link["message"], *link["details"]])

    def write(metric, pod_name, value, age=0):
        labels = {"namespace": "shop", "job": pod_name.partition("-")[0], "instance": f"{pod_name}:metrics"}
        assert store.api.write([(labels | {"__name__": metric}, now() - age, value)]) == 200

    monitors = [*map(monitor, ("web", "down", "filtered", "stale")), monitor("web", "bank")]
    world.create(operator_config(), *monitors, next(each for each in store.workloads if each["kind"] == "StatefulSet"))
    for name in "web-0", "web-1.a", "down-0", "filtered-0", "stale-0":
        start_pod(world, pod(name, 8080))
    start_pod(world, pod("web-0", 8080, "bank"))
    for namespace in "shop", "bank":
        grant(world, namespace, "pods", "podmonitorings")
    grant(world, "gmp-system", "leases")
    world.start("--collector=prometheus")
    world.await_status(lambda status: condition(status, "StoreReady"))
    until(lambda: "no built-in store" not in str(explain("web")))
    write("up", "web-0", 1)
    write("up", "down-0", 0)
    write("kept", "filtered-0", 1)
    write("up", "stale-0", 1, age=120 * SECOND)

    some = 'has series of 1 of 2 targets, from the last 1m1s\nno series has {job="web", instance="web-1.a:metrics"}'
    assert explain("web") == (0, "scraped", "warning", some)
    write("up", "web-1.a", 1)
    assert explain("web")[:3] == (0, "scraped", "ok")
    assert explain("down")[:3] == (1, "not scraped", "broken")
    assert explain("filtered")[:3] == (0, "unknown", "ok")
    assert explain("stale")[:3] == (1, "not stored", "broken")
    *verdict, message = explain("web", "bank")
    assert (verdict, "may not get metrics in the namespace bank" in message) == ([0, "unknown", "unknown"], True)
