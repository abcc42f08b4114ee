"""Each target is scraped once, as Kubernetes would reach it."""

import gzip

import pytest

from monitoring.node.discovery import Candidate
from monitoring.scrape.targets import ScrapeJob
from promstage.sidecar import pods as sidecar_pods
from promstage.sidecar.node_config import Narrower
from promstage.sidecar.pods import NodePods
from tests.coreos.cluster_files import Result, pod, render, service, service_monitor

WITHOUT_SERVICE = {"port": "prom", "relabelings": [{"action": "labeldrop", "regex": "service"}]}
NAMED = {"app": "web", "name": "shop"}


def as_loaded(result, pods):
    """The config as the sidecar of a node with these pods gives it to the collector."""
    return Result(gzip.decompress(Narrower().narrow(result.text.encode(), pods.current()).stored).decode(), [], [])


def on_node(*objects):
    pods = NodePods(keep_seconds=0)
    for obj in objects:
        obj["metadata"].setdefault("uid", f"uid-{obj['metadata']['name']}")
        pods.put(obj)
    return pods


def with_containers(obj, field, *numbers, **more):
    obj["spec"][field] = [
        {"name": f"c{each}", "image": "app", "ports": [{"name": "metrics", "containerPort": each}], **more}
        for each in numbers
    ]
    return obj


def test_a_named_target_port_is_that_of_the_first_container():
    twice = with_containers(with_containers(pod(), "containers", 9001, 9002), "initContainers", 9000)
    helper = with_containers(pod("web-1", ports={}), "initContainers", 9003, 9004, restartPolicy="Always")
    result = render(service_monitor(), service())

    expected = ["http://10.0.0.7:9001/metrics", "http://10.0.0.7:9003/metrics"]
    assert as_loaded(result, on_node(twice, helper)).urls(twice, helper) == expected
    explained = ScrapeJob(result.job, has_sidecar=True)
    assert [each.url for obj in (twice, helper) for each in explained.targets(Candidate.of_pod(obj))] == expected


def test_an_endpoint_without_a_port_still_scrapes_every_container():
    twice = with_containers(pod(), "containers", 9001, 9002)

    assert len(as_loaded(render(service_monitor({}), service()), on_node(twice)).urls(twice)) == 2


@pytest.mark.parametrize(
    ("monitor", "spec", "stays"),
    [
        ({}, {}, False),
        ({"serviceDiscoveryRole": "EndpointSlice"}, {}, True),
        ({}, {"publishNotReadyAddresses": True}, True),
    ],
)
def test_a_pod_that_terminates_is_a_target_only_where_kubernetes_lists_it(monkeypatch, monitor, spec, stays):
    monkeypatch.setattr(sidecar_pods, "TERMINATING_AFTER", 0)
    leaving, staying = pod("web-0"), pod("web-1", podIP="10.0.0.8")
    leaving["metadata"]["deletionTimestamp"] = "2026-01-01T00:00:00Z"

    loaded = as_loaded(render(service_monitor(**monitor), service(**spec)), on_node(leaving, staying))

    assert [labels["pod"] for _, labels in loaded.targets(leaving, staying)] == ["web-0"] * stays + ["web-1"]


def test_a_pod_that_ends_at_once_changes_nothing():
    result, leaving = render(service_monitor(), service()), pod()
    before = as_loaded(result, pods := on_node(leaving, pod("web-1")))
    leaving["metadata"]["deletionTimestamp"] = "2026-01-01T00:00:00Z"

    pods.put(leaving)
    assert as_loaded(result, pods) == before
    pods.delete(leaving)
    assert as_loaded(result, pods) == before


def jobs_of(endpoint, *pods, job_label="name", selector=None):
    second = service(name="web-headless", labels=NAMED, selector=selector or {"pods": "web"})
    result = render(service_monitor(endpoint, jobLabel=job_label), service(labels=NAMED), second)
    return [(labels["pod"], labels["job"]) for _, labels in result.targets(*pods)]


def test_a_pod_behind_two_services_is_scraped_once_if_its_labels_are_equal():
    assert jobs_of(WITHOUT_SERVICE, pod()) == [("web-0", "shop")]
    overwritten = [{"targetLabel": label, "replacement": "one"} for label in ("service", "job")]
    assert jobs_of({"port": "prom", "relabelings": overwritten}, pod(), job_label="") == [("web-0", "one")]


def test_it_is_scraped_twice_if_they_differ():
    copied = [{"sourceLabels": ["service"], "targetLabel": "via"}, *WITHOUT_SERVICE["relabelings"]]

    assert len(jobs_of({"port": "prom"}, pod())) == 2
    assert len(jobs_of({"port": "prom", "relabelings": copied}, pod())) == 2
    assert jobs_of(WITHOUT_SERVICE, pod(), job_label="") == [("web-0", "web"), ("web-0", "web-headless")]


def test_the_newer_service_keeps_the_pods_that_only_it_selects():
    pods = pod(), pod("canary", labels={"app": "web"})

    assert sorted(jobs_of(WITHOUT_SERVICE, *pods, selector={"app": "web"})) == [("canary", "shop"), ("web-0", "shop")]
