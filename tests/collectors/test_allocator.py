"""The target allocator's config on that program, with a real Collector behind it."""

from contextlib import closing
from dataclasses import replace

import pytest

from promstage.sandbox.client import Client
from promstage.sandbox.ports import free_port
from promstage.sandbox.processes import Processes
from promstage.sandbox.sample import create_pod
from tests.collectors.node import NODE, OTEL, for_loopback
from tests.collectors.servers import fixed
from tests.monitoring.build import package
from tests.sandbox.waiting import until
from tests.support.programs import target_allocator

pytestmark = pytest.mark.programs


def test_a_collector_gets_the_targets_of_its_own_node(cluster, store, shared_plane, monkeypatch):
    for name, node in ("collector-a", NODE), ("collector-b", "other"):
        labels = {"app.kubernetes.io/name": "collector"}
        create_pod(shared_plane, free_port(), name=name, node=node, labels=labels, namespace=cluster.namespace)
    near, far = cluster.app("near", fixed("orders 1\n")), cluster.app("far", fixed("orders 2\n"), node="other")
    address, node = f"127.0.0.1:{free_port()}", cluster.node(OTEL)
    features = {"targetAllocator": {"enabled": True, "endpoint": f"http://{address}"}}
    renamed = [{"sourceLabels": ["pod"], "regex": "(.+)", "targetLabel": "copy", "replacement": "of-$1"}]
    monitors = [cluster.monitor(app, {"metricRelabeling": renamed}) for app in ("near", "far")]
    options = replace(node.options, operator_namespace=cluster.namespace)
    files = package(monitors, {"exports": [store.remote_write], "features": features}, options).files
    of_collector, of_allocator = (each.content() for each in files)
    monkeypatch.setenv("POD_NAME", "collector-a")

    with closing(Processes()) as processes:
        config, kubeconfig, api = (
            processes.directory / "config.yaml",
            shared_plane.kubeconfig(),
            Client(f"http://{address}"),
        )
        config.write_bytes(for_loopback(of_allocator, kubeconfig, processes.directory, 0, 0))
        flags = [f"--config-file={config}", f"--kubeconfig-path={kubeconfig}", f"--listen-addr={address}"]
        allocator = processes.spawn("allocator", [target_allocator(), *flags], {})
        processes.await_ready("allocator", allocator, lambda: api.answers("/readyz"))
        job = f"PodMonitoring%2F{cluster.namespace}%2F{{}}%2Fmetrics"
        for app, collector in ("near", "collector-a"), ("far", "collector-b"):
            until(lambda app=app, to=collector: api.json("GET", f"/jobs/{job.format(app)}/targets?collector_id={to}"))
        node.publish_text(of_collector)

        [series] = until(lambda: store.query(f'orders{{cluster="{node.cluster}"}}'))

    expected = {"job": "near", "namespace": cluster.namespace, "pod": "near", "copy": "of-near"}
    assert series["metric"].items() >= expected.items()
    assert (bool(near.requests), far.requests) == (True, [])
