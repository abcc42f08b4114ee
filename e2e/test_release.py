import json

import pytest
import yaml

from e2e.cluster import condition, restarts, secret_key
from e2e.release import COLLECTORS, PUBLIC, SYSTEM, Release
from e2e.shop import NAMESPACE, Shop
from e2e.store import Store
from e2e.waiting import eventually


@pytest.mark.collectors(*COLLECTORS)
def test_without_a_host_path_the_pods_meet_the_restricted_security_standard(release: Release) -> None:
    values = json.dumps(release.values | {"spool": {"hostPath": ""}, "clusterCollector": {"enabled": True}})
    rendered = yaml.safe_load_all(release.helm("template", str(release.chart), "--values=-", stdin=values))
    workloads = [each for each in rendered if each and "template" in each.get("spec", {})]
    for each in workloads:
        each["metadata"]["name"] += "-trial"

    with release.labelled("pod-security.kubernetes.io/warn", "restricted"):
        flags = ("--dry-run=server", "--warnings-as-errors", "--filename=-")
        reply = release.cluster.kubectl("create", *flags, stdin=yaml.safe_dump_all(workloads))

    assert len(reply.splitlines()) == 3


@pytest.mark.collectors(*COLLECTORS)
def test_an_upgrade_changes_the_config_and_restarts_no_collector(release: Release, shop: Shop, store: Store) -> None:
    collectors = restarts(release.pods("collector"))
    shop.monitor("upgraded", {"port": "metrics"}, app="agent")

    with release.changed({"operatorConfig.collection.externalLabels.tier": "gold"}):
        store.await_series(f'count(up{{job="upgraded", tier="gold"}} == 1) == {len(collectors)}')

    assert restarts(release.pods("collector")) == dict.fromkeys(collectors, 0)


def test_uninstalling_removes_the_copies_and_leaves_the_rest_for_the_next_install(release: Release, shop: Shop) -> None:
    cluster = release.cluster
    copy = f"secret_{NAMESPACE}_copied_token"
    shop.put_secret("copied", {"token": "first-token-value"})
    shop.monitor("kept", {"port": "guarded", "authorization": {"credentials": secret_key("copied", "token")}})
    grant = f'--set-json=secretAccess.named=[{{"namespace": "{NAMESPACE}", "name": "copied"}}]'
    release.upgrade(grant)
    shop.await_accepted("kept")
    assert copy in cluster.get(SYSTEM, "secret/collection")["data"]

    def no_pod_is_left() -> None:
        assert cluster.get(SYSTEM, "pods")["items"] == []

    try:
        release.uninstall()

        eventually(no_pod_is_left)
        assert cluster.get(SYSTEM, "secrets")["items"] == []
        assert not cluster.exists(SYSTEM, "configmap/collector")
        for namespace in SYSTEM, PUBLIC:
            assert cluster.get(namespace, f"namespace/{namespace}")["status"]["phase"] == "Active"
        assert cluster.exists(NAMESPACE, "podmonitoring/kept")
    finally:
        release.install(grant)

    assert condition(release.config(), "Ready")["status"] == "True", "helm install --wait returned too soon"
    release.await_loaded()
    shop.await_accepted("kept")
    assert copy in cluster.get(SYSTEM, "secret/collection")["data"]
