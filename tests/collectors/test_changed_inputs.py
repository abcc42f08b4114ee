"""The chart's pod starts and stops scraping when any input of a job's choice changes, with no edit of a monitor."""

from dataclasses import asdict

import pytest

from promstage.sandbox.sample import create_pod
from tests.collectors.chart_pod import CLUSTER, NODES
from tests.collectors.node import NODE, OTEL, PROM2, PROM3
from tests.collectors.servers import fixed
from tests.coreos.cluster_files import coreos, render
from tests.explain.commands import start_node
from tests.sandbox.waiting import until
from tests.support.objects import node_monitoring, operator_config, pod_monitoring, resource


@pytest.mark.programs
@pytest.mark.parametrize("program", [PROM2, PROM3, OTEL], ids=str)
def test_the_labels_of_the_node_and_the_labels_and_annotations_of_a_pod(chart_pod, world, cluster, program):
    def await_scraped(*paths):
        def are_all():
            start = len(target.requests)
            until(lambda: [each.path for each in target.requests[start:]].count("/clock") > 2)
            return {each.path for each in target.requests[start:]} == {"/clock", *paths}

        until(are_all)

    def change(node_label, app, annotation):
        world.patch(node, metadata={"labels": {"pool": node_label}})
        world.patch(web, metadata={"labels": {"app": app}, "annotations": {"prometheus.io/scrape": annotation}})

    target, namespace = cluster.server(fixed("orders 1\n")), cluster.namespace
    node, web = resource("v1", "Node", "", NODE), resource("v1", "Pod", namespace, "web")
    start_node(world, NODE, target.port)
    for name, app in (("clock", "clock"), ("web", "other")):
        create_pod(world.plane, target.port, name=name, node=NODE, labels={"app": app}, namespace=namespace)
    marked = {
        "action": "keep",
        "sourceLabels": ["__meta_kubernetes_pod_annotation_prometheus_io_scrape"],
        "regex": "true",
    }
    endpoint = {"port": "metrics", "path": "/annotated", "interval": "1s", "relabelings": [marked]}
    annotated = coreos("PodMonitor", namespace=namespace, selector={}, podMetricsEndpoints=[endpoint])
    on_nodes = node_monitoring(path="/node", interval="1s", scheme="http")
    on_nodes["spec"]["selector"] = {"matchLabels": {"pool": "gpu"}}
    monitors = [pod_monitoring(name, namespace, path=f"/{name}", interval="1s") for name in ("clock", "web")]
    config = operator_config(sources={"prometheusOperator": {"enabled": True}})
    pod = chart_pod(program, NODES)
    pod.publish(render(config, on_nodes, annotated, *monitors, **asdict(program.options)).text.encode())
    pod.start()
    await_scraped()
    change("gpu", "web", "true")
    await_scraped("/node", "/web", "/annotated")
    change("cpu", "other", "false")
    await_scraped()


@pytest.mark.programs
def test_the_labels_of_a_node_that_a_monitor_attaches(chart_pod, world, cluster):
    def await_pool(name):
        world.patch(resource("v1", "Node", "", NODE), metadata={"labels": {"pool": name}})
        until(lambda: [each.path for each in target.requests[-1:]] == [f"/{name}"])

    target = cluster.app("web", fixed("orders 1\n"))
    start_node(world, NODE, target.port)
    rule = {
        "sourceLabels": ["__meta_kubernetes_node_label_pool"],
        "targetLabel": "__metrics_path__",
        "replacement": "/$1",
    }
    endpoints = [{"port": "metrics", "interval": "1s", "relabelings": [rule]}]
    spec = {"selector": {}, "attachMetadata": {"node": True}, "podMetricsEndpoints": endpoints}
    config = operator_config(sources={"prometheusOperator": {"enabled": True}, "trustedNamespaces": ["*"]})
    monitor, pod = coreos("PodMonitor", namespace=cluster.namespace, **spec), chart_pod(PROM3, CLUSTER)
    pod.publish(render(config, monitor, output="cluster", **asdict(PROM3.options)).text.encode())
    pod.start()
    await_pool("gpu")
    await_pool("cpu")
