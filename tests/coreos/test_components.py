"""Monitors for Kubernetes's own components, and the chart's scrapes that give way to them."""

import pytest

from monitoring.node.discovery import Candidate
from monitoring.scrape.targets import ScrapeJob
from tests.coreos.cluster_files import TOKEN, config, coreos, pod_monitor, render, service
from tests.support.objects import resource

NODE = resource("v1", "Node", "", "node-a") | {
    "status": {
        "addresses": [{"type": "InternalIP", "address": "10.0.0.1"}],
        "daemonEndpoints": {"kubeletEndpoint": {"Port": 10250}},
    }
}
OWN_KUBELETS = {"kubeletScraping": {"interval": "30s", "probes": True}}
KUBELET = {"k8s-app": "kubelet"}
API = {"component": "apiserver"}
API_SERVER = service({"name": "https", "port": 443}, name="kubernetes", namespace="default", labels=API, selector={})


def monitor(labels, where, *endpoints, name="m", namespace="monitoring", **more):
    spec = {"selector": {"matchLabels": labels}, "namespaceSelector": {"matchNames": [where]}, **more}
    return coreos("ServiceMonitor", name, namespace, jobLabel=next(iter(labels)), endpoints=list(endpoints), **spec)


def kubelets(*paths, **endpoint):
    rules = [{"sourceLabels": ["__metrics_path__"], "targetLabel": "metrics_path"}]
    shared = {"port": "https-metrics", "scheme": "https", "bearerTokenFile": TOKEN, "relabelings": rules} | endpoint
    return monitor(KUBELET, "kube-system", *(shared | {"path": path} for path in paths))


def names(result):
    return [job["job_name"] for job in result.jobs]


@pytest.mark.parametrize("is_left_behind", [False, True])
def test_the_kubelets_are_scraped_on_their_nodes_with_prometheus_operators_labels(is_left_behind):
    port = {"name": "https-metrics", "port": 10250}
    left = [service(port, name="kubelet", namespace="kube-system", labels=KUBELET, selector={})] * is_left_behind

    result = render(config(["monitoring"]), kubelets("/metrics/cadvisor"), *left)

    [target] = ScrapeJob(result.job).targets(Candidate.of_node(NODE))
    assert (target.url, result.warnings) == ("https://10.0.0.1:10250/metrics/cadvisor", [])
    assert target.labels == {
        "job": "kubelet",
        "service": "kubelet",
        "namespace": "kube-system",
        "endpoint": "https-metrics",
        "node": "node-a",
        "instance": "10.0.0.1:10250",
        "metrics_path": "/metrics/cadvisor",
        "cluster": "prod",
    }


def test_only_a_trusted_monitor_that_asks_for_the_kubelets_gets_them():
    everything = monitor(KUBELET, "kube-system", {})
    everything["spec"]["selector"] = {}

    assert render(config(["monitoring"]), everything).jobs == []
    assert render(config(), monitor(KUBELET, "kube-system", {}, namespace="kube-system")).jobs == []


def test_a_monitor_replaces_the_kubelet_jobs_of_the_paths_that_it_scrapes():
    result = render(config(["monitoring"], collection=OWN_KUBELETS), kubelets("/metrics", "/metrics/cadvisor"))

    assert [name for name in names(result) if name.startswith("kubelet/")] == ["kubelet/probes"]
    assert len(result.jobs) == 3


@pytest.mark.parametrize(
    "endpoint",
    [{"interval": "soon"}, {"metricRelabelings": [{"action": "keep", "sourceLabels": ["__name__"], "regex": "a"}]}],
)
def test_one_that_is_rejected_or_keeps_only_some_metrics_replaces_nothing(endpoint):
    assert "kubelet/metrics" in names(render(config(["monitoring"], collection=OWN_KUBELETS), kubelets("", **endpoint)))


@pytest.mark.parametrize(
    ("namespace", "path", "is_replaced"),
    [("monitoring", "", True), ("monitoring", "/metrics/slis", False), ("default", "", False)],
)
def test_the_charts_monitor_gives_way_to_a_trusted_one_for_the_same_page(namespace, path, is_replaced):
    ours = monitor(API, "default", {"port": "https"}, name="promstage-apiserver", namespace="gmp-system")
    theirs = monitor(API, "default", {"port": "https", "path": path}, namespace=namespace)

    result = render(config(["monitoring", "gmp-system"]), ours, theirs, API_SERVER, output="cluster")

    assert len(result.jobs) == 2 - is_replaced
    assert f"ServiceMonitor/{namespace}/m/0" in names(result)
    assert any("not used while ServiceMonitor/monitoring/m" in each for each in result.warnings) == is_replaced


@pytest.mark.parametrize("job", ["node-exporter", "kube-state-metrics"])
@pytest.mark.parametrize(
    ("where", "honors", "replaced"),
    [
        ("monitoring", True, ["node-exporter", "kube-state-metrics"]),
        ("kube-system", False, ["node-exporter"]),
        ("shop", True, []),
        ("", True, []),
    ],
)
def test_the_charts_exporter_gives_way_to_one_that_the_platform_runs(job, where, honors, replaced):
    endpoint = {"port": "metrics", "honorLabels": True, "relabelings": [{"targetLabel": "job", "replacement": job}]}
    ours = pod_monitor(endpoint, name=f"promstage-{job}", namespace="gmp-system")
    theirs = monitor({"app": job}, where or "monitoring", {"port": "prom", "honorLabels": honors})
    services = [service(namespace=where, labels={"app": job})] if where else []

    result = render(config(["monitoring", "gmp-system"]), ours, theirs, *services)

    assert (f"PodMonitor/gmp-system/promstage-{job}/0" not in names(result)) == (job in replaced)


def test_a_tenants_service_with_a_components_name_replaces_nothing():
    settings = config(["monitoring", "gmp-system"], collection=OWN_KUBELETS)
    ours = monitor(API, "default", {"port": "https"}, name="promstage-apiserver", namespace="gmp-system")
    everything = coreos("ServiceMonitor", namespace="monitoring", selector={}, endpoints=[{"port": "prom"}])
    everything["spec"]["namespaceSelector"] = {"any": True}
    namesakes = service(name="kubelet", namespace="default"), service(name="apiserver", selector={})
    objects = settings, ours, everything, API_SERVER, *namesakes

    assert "kubelet/metrics" in names(render(*objects))
    assert "ServiceMonitor/gmp-system/promstage-apiserver/0" in names(render(*objects, output="cluster"))
