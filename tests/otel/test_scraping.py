"""The embedded scrape config on the sandbox's Prometheus. The Collector itself runs in tests/collectors."""

import base64

import pytest

from monitoring.common.text import item
from promstage.sandbox.sample import create_pod
from tests.otel.rendering import ALLOCATOR, expanded, pod_monitoring, receiver_config, secret, written
from tests.sandbox.waiting import until
from tests.support.collector import QueriedCollector
from tests.support.plane import AuditedPlane
from tests.support.sample import SampleServer

SYSTEM = "/api/v1/namespaces/gmp-system"
MONITOR = pod_monitoring(
    interval="1s",
    params={"cost": ["$5"]},
    authorization={"credentials": secret("token")},
    metricRelabeling=[
        {"sourceLabels": ["version"], "regex": r"(\d+)\..*$", "targetLabel": "v", "replacement": "${1}x"}
    ],
)
LABELS = {"__name__": "sample_info", "cluster": "prod", "job": "web", "namespace": "default", "container": "app"}


@pytest.fixture
def plane():
    with AuditedPlane() as plane:
        plane.api.json("POST", "/api/v1/namespaces", {"metadata": {"name": "gmp-system"}})
        data = {"secret_default_token_key": base64.b64encode(b"open").decode()}
        plane.api.json("POST", f"{SYSTEM}/secrets", {"metadata": {"name": "collection"}, "data": data})
        yield plane


def publish(plane, config):
    """Without the settings that are newer than the sandbox's Prometheus."""
    assert config.pop("global") == {"metric_name_validation_scheme": "legacy"}
    newer = ("fallback_scrape_protocol", "enable_compression")
    jobs = [{name: job[name] for name in job if name not in newer} for job in config["scrape_configs"]]
    data = {"config.yaml": "scrape_configs:\n" + "".join(map(item, jobs))}
    plane.api.json("POST", f"{SYSTEM}/configmaps", {"metadata": {"name": "collector"}, "data": data})


@pytest.mark.parametrize("allocated", [False, True])
def test_the_embedded_config_discovers_and_scrapes(plane, allocated):
    if allocated:
        config, pods = written(MONITOR, features=ALLOCATOR)["config"], ["far", "near"]
    else:
        config, pods = expanded(receiver_config(written(MONITOR)), node="node-a"), ["near"]
    publish(plane, config)

    with SampleServer() as server:
        create_pod(plane, server.port, name="near", node="node-a", labels={})
        create_pod(plane, server.port, name="far", node="node-b", labels={})
        with QueriedCollector(plane, "node-a") as collector:
            until(lambda: len(collector.query("sample_info")) >= len(pods))
            series = [each["metric"] for each in collector.query("sample_info")]
            targets = sorted(target["labels"]["pod"] for target in collector.targets())

    assert targets == pods
    assert sorted(series, key=lambda labels: labels["pod"]) == [
        LABELS | {"pod": pod, "instance": f"{pod}:metrics", "version": "1.0", "v": "1x"} for pod in pods
    ]
    assert set(server.requests) == {("/metrics?cost=%245", "Bearer open")}
