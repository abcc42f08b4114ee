"""The first upgrade, and then the end of the install."""

import json

from e2e.release import CHART, PUBLIC, SYSTEM, Release
from e2e.tenants import APP
from e2e.waiting import eventually


def test_an_upgrade_adopts_the_api_servers_monitor_and_uninstalling_leaves_no_secret(complete: Release) -> None:
    cluster, crd = complete.cluster, "crd/probes.monitoring.coreos.com"
    replaced = [{"op": "add", "path": "/spec/versions/0/schema/openAPIV3Schema/description", "value": "Another's."}]
    cluster.kubectl("patch", crd, "--type=json", f"--patch={json.dumps(replaced)}")
    versions = cluster.get(SYSTEM, crd)["spec"]["versions"]

    assert cluster.exists(SYSTEM, "podmonitor/promstage-kube-etcd")

    complete.upgrade(f"--values={CHART / 'values-complete.yaml'}", "--set=clusterMetrics.etcd=false")

    manifest = cluster.run("helm", "get", "manifest", "promstage", "--namespace=default")
    assert "name: servicemonitors.monitoring.coreos.com" in manifest
    assert cluster.get(SYSTEM, crd)["spec"]["versions"] == versions
    assert cluster.exists(SYSTEM, "servicemonitor/promstage-apiserver")
    assert not cluster.exists(SYSTEM, "podmonitor/promstage-kube-etcd")

    assert cluster.get(SYSTEM, "secret/alertmanager")["data"]

    complete.helm("uninstall")

    assert not cluster.exists(SYSTEM, "servicemonitor/promstage-apiserver")
    assert all(cluster.exists(APP, name) for name in ("servicemonitor/app", "probe/pages", "prometheusrule/app"))

    def no_operator_is_left() -> None:
        assert cluster.get(SYSTEM, "pods", "--selector=app.kubernetes.io/name=promstage")["items"] == []

    eventually(no_operator_is_left)
    assert [cluster.kubectl("get", "secrets", "-n", each, "--output=name") for each in (SYSTEM, PUBLIC)] == ["", ""]
