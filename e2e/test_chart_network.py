"""The chart's NetworkPolicies against its pods. These need helm, but no cluster."""

import pytest

from e2e.cluster import Object
from e2e.test_chart import containers, render
from e2e.test_chart_store import labels, selects

EVERYTHING = (
    "store.enabled=true,store.replicas=3,store.objectStorage.secret=bucket,evaluator.enabled=true,"
    "alertmanager.enabled=true,alertmanager.replicas=2,clusterCollector.enabled=true"
)
NAME, STRANGER = "app.kubernetes.io/name", "a pod of another namespace"


def pods_of(objects: dict[str, Object]) -> list[Object]:
    return [each for each in objects.values() if each["kind"] in ("DaemonSet", "Deployment", "StatefulSet")]


def policies_of(objects: dict[str, Object]) -> list[Object]:
    return [each["spec"] for each in objects.values() if each["kind"] == "NetworkPolicy"]


def callers(objects: dict[str, Object], workload: Object, port: int) -> set[str]:
    """The name labels of the chart's pods that may connect, and STRANGER if any pod may."""
    [policy] = [each for each in policies_of(objects) if selects(each["podSelector"], labels(workload))]
    ours, found = {labels(each)[NAME] for each in pods_of(objects)}, set()
    for rule in (each for each in policy["ingress"] if {"protocol": "TCP", "port": port} in each["ports"]):
        found |= set() if "from" in rule else {STRANGER, *ours}
        for peer in rule.get("from", []):
            [selector] = peer.values()
            found |= ours & {*selector["matchExpressions"][0]["values"]} if selector else ours
    return found


@pytest.mark.parametrize("value", ["prometheus", "otel"])
def test_every_port_has_a_caller_and_anybody_reaches_the_probes_and_the_metrics(value: str) -> None:
    objects = render(EVERYTHING, f"collector={value}")

    for workload in pods_of(objects):
        members = containers(workload).values()
        ports = {port["name"]: port["containerPort"] for each in members for port in each.get("ports", [])}
        probed = [probe["httpGet"]["port"] for each in members for key, probe in each.items() if key.endswith("Probe")]
        for name, port in ports.items():
            assert callers(objects, workload, port), (labels(workload)[NAME], name)
        for port in *probed, *(name for name in ports if name.endswith("metrics")):
            assert STRANGER in callers(objects, workload, ports.get(port, port)), (labels(workload)[NAME], port)


def test_the_ports_with_tenants_data_admit_only_their_callers() -> None:
    objects = render(EVERYTHING)
    queries, readers = {"promstage-gateway", "rule-evaluator"}, {"promstage", "promstage-gateway"}
    expected = {
        ("StatefulSet/promstage-receive", 10901): {*queries, "promstage-store"},
        ("StatefulSet/promstage-receive-extra", 19291): {"promstage-store"},
        ("Deployment/promstage-store-gateway", 10901): queries,
        ("StatefulSet/rule-evaluator", 10901): queries,
        ("StatefulSet/rule-evaluator", 19095): readers,
        ("StatefulSet/promstage-alertmanager", 9094): {"promstage-alertmanager"},
        ("StatefulSet/promstage-alertmanager-extra", 9095): queries,
        ("StatefulSet/promstage-alertmanager", 19095): readers,
    }

    assert {(name, port): callers(objects, objects[name], port) for name, port in expected} == expected
    writers = callers(objects, objects["Deployment/promstage-store"], 9090)
    assert STRANGER not in writers
    assert {"collector", "collector-cluster", *queries} <= writers


@pytest.mark.parametrize("settings", [EVERYTHING, "collector=otel", "collector=google,projectId=p"])
def test_no_policy_is_for_a_pod_that_the_chart_does_not_make(settings: str) -> None:
    objects = render(settings)

    assert len(policies_of(objects)) == len({labels(each)[NAME] for each in pods_of(objects)})


def test_they_can_be_switched_off() -> None:
    assert policies_of(render(EVERYTHING, "networkPolicy.enabled=false")) == []
