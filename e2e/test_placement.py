"""Which collector scrapes a pod, as only several nodes can show."""

import json

import pytest

from e2e.cluster import CommandError, Object
from e2e.release import COLLECTORS, SYSTEM, Release
from e2e.shop import NAMESPACE, Shop, by_node
from e2e.store import Store
from e2e.waiting import eventually

FARGATE_LABEL = "eks.amazonaws.com/compute-type"


def monitor_with_own_path(shop: Shop, job: str, collector: str, app: str) -> None:
    """The application counts requests by path, so its `shop_scrapes` then shows this monitor's scrapes alone."""
    shop.monitor(job, {"port": "metrics", "path": f"/{job}/{collector}"}, app=app)


def await_scrapers(store: Store, job: str, pod: Object) -> set[str]:
    """The addresses that have scraped the pod, once one of them has done so several times."""
    scrapes = f'shop_scrapes{{job="{job}", pod="{pod["metadata"]["name"]}"}}'
    store.await_series(f"{scrapes} >= 3")
    return {series["client"] for series in store.query(f"last_over_time({scrapes}[10m])")}


def collector_addresses(release: Release) -> dict[str, str]:
    addresses = {node: pod["status"]["podIP"] for node, pod in by_node(release.pods("collector")).items()}
    assert len(addresses) > 1, "these tests need a cluster of several nodes"
    return addresses


@pytest.mark.collectors(*COLLECTORS)
def test_each_pod_is_scraped_once_by_the_collector_on_its_node(
    release: Release, collector: str, shop: Shop, store: Store
) -> None:
    agents = shop.agents()

    monitor_with_own_path(shop, "every-node", collector, app="agent")

    scrapers = {node: await_scrapers(store, "every-node", pod) for node, pod in agents.items()}
    assert scrapers == {node: {address} for node, address in collector_addresses(release).items()}
    targets = [series["pod"] for series in store.query('up{job="every-node"}')]
    assert sorted(targets) == sorted(pod["metadata"]["name"] for pod in agents.values())


@pytest.mark.collectors("prometheus3", "otel")
def test_a_pod_that_moves_is_scraped_on_its_new_node(
    release: Release, collector: str, shop: Shop, store: Store
) -> None:
    addresses, before = collector_addresses(release), shop.pod()
    old_node = before["spec"]["nodeName"]
    new_node = max(addresses.keys() - {old_node})
    monitor_with_own_path(shop, "moved", collector, app="web")
    assert await_scrapers(store, "moved", before) == {addresses[old_node]}

    move = json.dumps({"spec": {"template": {"spec": {"nodeName": new_node}}}})
    release.cluster.kubectl("patch", "deployment/web", "--namespace", NAMESPACE, "--patch", move)
    release.cluster.await_rollout(NAMESPACE, "deployment/web")

    after = shop.pod()
    assert await_scrapers(store, "moved", after) == {addresses[new_node]}

    def the_old_series_have_ended() -> None:
        assert [series["pod"] for series in store.query('up{job="moved"}')] == [after["metadata"]["name"]]

    eventually(the_old_series_have_ended)


def test_a_fargate_node_has_no_collector_and_explain_says_so(
    release: Release, collector: str, shop: Shop, store: Store
) -> None:
    agents, kubectl = shop.agents(), release.cluster.kubectl
    node = max(collector_addresses(release))
    unscraped = agents.pop(node)
    name = unscraped["metadata"]["name"]

    def only_the_other_nodes_have_collectors() -> None:
        pods = release.cluster.get(SYSTEM, "pods", "--selector=app.kubernetes.io/name=collector")["items"]
        assert by_node(pods).keys() == agents.keys()
        assert release.await_loaded()["collectors"]["desired"] == len(agents)

    kubectl("label", "node", node, f"{FARGATE_LABEL}=fargate")
    try:
        eventually(only_the_other_nodes_have_collectors)
        monitor_with_own_path(shop, "no-collector", collector, app="agent")

        assert all(await_scrapers(store, "no-collector", pod) for pod in agents.values())
        assert store.query(f'up{{job="no-collector", pod="{name}"}}') == []
        with pytest.raises(CommandError, match=rf"BROKEN +collector .*{node}"):
            kubectl("promstage", "explain", f"pod/{name}", "--namespace", NAMESPACE)
    finally:
        kubectl("label", "node", node, f"{FARGATE_LABEL}-")

    assert await_scrapers(store, "no-collector", unscraped) == {collector_addresses(release)[node]}
