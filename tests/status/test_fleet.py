"""`CollectorsReady` for many collectors, and for those of a Deployment."""

from itertools import groupby
from unittest.mock import MagicMock

import pytest

from cluster.workloads.objects import ObservedPod, ObservedWorkload
from cluster.workloads.probe import Probe
from kube.errors import ApiError
from status.components.collectors import ClusterCollector, NodeCollector
from status.components.health import Health
from status.components.section import HealthSection
from tests.monitoring.build import STOCK

OLD, NEW = Probe(True, written="old", loaded="old"), Probe(True, written="new", loaded="new")


def fleet(component, size, probe=NEW):
    """With a size of None, the workload does not exist."""
    collectors = component(MagicMock(options=STOCK, collector_urls=()))
    watcher, name = collectors.watcher, component.workload.name
    if size is not None:
        watcher.workload_watch.items[name] = ObservedWorkload(size, size, frozenset(), "prometheus", ())
    for pod in (f"{name}-{number}" for number in range(size or 0)):
        watcher.pod_watch.items[pod], watcher.probes[pod] = ObservedPod(pod, "", "http://sidecar"), probe
    watcher.config_hash = "new"
    watcher.probed.set()
    return collectors


def test_the_progress_of_a_large_fleet_is_written_a_few_times(monkeypatch):
    nodes, now, shown = fleet(NodeCollector, 600, OLD), 0, []
    monkeypatch.setattr("status.components.section.monotonic", lambda: now)
    section, watcher = HealthSection([nodes]), nodes.watcher
    for name in list(watcher.probes):
        watcher.probes[name] = NEW
        now += 0.05
        shown.append(section.current().fields["collectors"]["loaded"])
    counts = [count for count, _ in groupby(shown)]
    assert (len(counts), counts[0], counts[-1]) == (4, 1, 600)


def test_a_collector_that_cannot_see_new_pods_is_not_ready():
    blind = Probe(True, written="new", loaded="new", pods_error="no route")
    [condition] = HealthSection([fleet(NodeCollector, 1, blind)]).current().conditions
    assert condition[1:] == (
        "False",
        "PodsNotWatched",
        "1 of 1 collectors cannot see their node's new pods; collector-0: no route",
    )


@pytest.mark.parametrize(
    ("size", "probe", "is_needed", "reason"),
    [
        (None, NEW, False, "ConfigLoaded"),
        (None, NEW, True, "ConfigLoaded"),  # Any tenant can make a monitor that needs it.
        (1, OLD, True, "ConfigNotLoaded"),
        (1, NEW, True, "ConfigLoaded"),
    ],
)
def test_the_collectors_of_a_deployment_count_when_they_are_in_use(size, probe, is_needed, reason):
    deployment = fleet(ClusterCollector, size, probe)
    deployment.need("cluster", is_needed)
    fields, [condition], _ = HealthSection([fleet(NodeCollector, 3), deployment]).current()
    assert condition.reason == reason
    assert (fields["collectors"]["loaded"], "deployments" in fields["collectors"]) == (3, bool(size))
    assert ("collector-cluster" in condition.message) == (condition.status == "False")


def test_a_deployment_whose_output_was_never_written_is_not_waited_for():
    deployment = fleet(ClusterCollector, 1, Probe(True))
    deployment.watcher.config_hash = ""
    [condition] = HealthSection([fleet(NodeCollector, 3), deployment]).current().conditions
    assert condition.status == "True"


def test_a_component_that_fails_shows_before_one_whose_health_is_unknown():
    nodes, deployment = fleet(NodeCollector, 3), fleet(ClusterCollector, 1, OLD)
    nodes.health = lambda counts: Health("Unknown", "NoReport", "no collector answers")
    [condition] = HealthSection([nodes, deployment]).current().conditions
    assert (condition.status, condition.reason) == ("False", "ConfigNotLoaded")


@pytest.mark.parametrize(("previous", "statuses"), [([], []), ([{"type": "CollectorsReady"}], ["Unknown"])])
def test_a_workload_that_a_new_leader_cannot_read_is_unknown_if_it_was_installed(previous, statuses):
    deployment = fleet(ClusterCollector, None)
    deployment.watcher.workload_watch._fail(ApiError(403, "forbidden"))
    section = HealthSection([deployment])
    section.take_over({"conditions": previous})
    assert [each.status for each in section.current().conditions] == statuses
