import json

import pytest

from e2e.collector_reports import collector_reports
from e2e.release import COLLECTORS, Release
from e2e.shop import NAMESPACE, Shop, by_node
from e2e.store import Store, Stores

FLAGS = "/api/v1/status/flags"


@pytest.mark.collectors(*COLLECTORS)
@pytest.mark.usefixtures("release")
def test_the_series_of_a_monitored_pod_arrive_in_both_stores_with_their_labels(shop: Shop, stores: Stores) -> None:
    version = {"from": "app.kubernetes.io/version", "to": "version"}
    shop.monitor("plain", {"port": "metrics"}, targetLabels={"fromPod": [version]})

    pod = shop.pod()["metadata"]["name"]
    labels = {
        "__name__": "shop_orders_total",
        "cluster": "e2e",
        "namespace": NAMESPACE,
        "job": "plain",
        "instance": f"{pod}:metrics",
        "pod": pod,
        "container": "server",
        "top_level_controller_name": "web",
        "top_level_controller_type": "Deployment",
        "version": "1.2",
    }
    assert stores.prometheus.await_series('shop_orders_total{job="plain"} == 42') == [labels]
    assert stores.victoria_metrics.await_series('shop_orders_total{job="plain"} == 42') == [labels]


@pytest.mark.collectors(*COLLECTORS)
def test_every_kubelet_is_scraped(release: Release, store: Store) -> None:
    for node in by_node(release.pods("collector")):
        store.await_series(f'kubelet_running_pods{{job="kubelet", cluster="e2e", instance="{node}:metrics"}} > 0')
        store.await_series(f'machine_cpu_cores{{job="kubelet", cluster="e2e", instance="{node}:cadvisor"}} > 0')


@pytest.mark.collectors("prometheus2", "prometheus3")
def test_the_collector_cannot_be_stopped_over_http(release: Release) -> None:
    with collector_reports(release.cluster, "daemonset/collector") as get:
        reply = get(FLAGS)

    flags = json.loads(reply)["data"]
    assert (flags["web.enable-lifecycle"], flags["web.enable-admin-api"]) == ("false", "false")
