import re

import pytest

from e2e.release import COLLECTORS, PUBLIC, SYSTEM, Release
from e2e.shop import NAMESPACE, Shop
from e2e.store import Stores
from e2e.waiting import eventually
from tests.support.programs import VERSIONS


def describes(release: Release, *lines: str) -> None:
    description = release.cluster.kubectl("describe", "operatorconfig", "--namespace", PUBLIC)
    for line in lines:
        assert re.search(rf"^\s*{line}", description, re.MULTILINE), f"no line like {line!r} in:\n{description}"


def test_describe_shows_a_failure_and_its_recovery(release: Release, stores: Stores) -> None:
    release.cluster.kubectl("delete", "secret/store", "--namespace", PUBLIC)
    try:
        failed = (r"Stage: +credentials secret$", r"Stage Status: +failed$", rf"Last Message: .*{PUBLIC}/store")
        eventually(lambda: describes(release, *failed, rf"Warning .*{PUBLIC}/store"))
    finally:
        stores.give_credentials()

    eventually(lambda: describes(release, r"Stage: +complete$", r"Stage Status: +success$"))


@pytest.mark.collectors("prometheus2", "prometheus3")
def test_status_counts_the_collectors_that_have_loaded_the_config(release: Release, collector: str) -> None:
    nodes = release.cluster.get(SYSTEM, "daemonset/collector")["status"]["desiredNumberScheduled"]

    def counts_them_all() -> None:
        status = release.await_loaded()
        collectors = status["collectors"]
        assert (collectors["desired"], collectors["ready"], collectors["loaded"]) == (nodes, nodes, nodes)
        assert collectors["version"] == VERSIONS[collector].removeprefix("v")
        assert {stage["name"]: stage["result"] for stage in status["stages"]}["daemonset check"] == "success"

    eventually(counts_them_all)


def test_a_monitor_shows_why_its_target_is_down(release: Release, shop: Shop) -> None:
    shop.monitor("no-token", {"port": "guarded"})

    def shows_the_refusal() -> None:
        (endpoint,) = release.cluster.get(NAMESPACE, "podmonitoring/no-token")["status"]["endpointStatuses"]
        assert (endpoint["activeTargets"], endpoint["unhealthyTargets"]) == (1, 1)
        assert "401" in endpoint["sampleGroups"][0]["sampleTargets"][0]["lastError"]

    eventually(shows_the_refusal)


@pytest.mark.collectors(*COLLECTORS)
def test_the_pods_are_forbidden_nothing_except_tenants_secrets(release: Release) -> None:
    release.await_loaded()

    refusals = [line for line in release.logs().splitlines() if "is forbidden" in line]

    assert [line for line in refusals if f"Secret {NAMESPACE}/" not in line] == []
