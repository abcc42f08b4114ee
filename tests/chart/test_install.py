"""What the chart does with Helm on a real API server. No pod runs there, so nothing waits for one."""

import base64
import json
import os
import shutil
import subprocess

import pytest

from e2e.history import LAST_RELEASE, chart_of
from e2e.release import CHART
from promstage.sandbox.plane import ControlPlane
from tests.support.waiting import until

pytestmark = pytest.mark.programs

HELMS = [name for name in ("helm", "helm3") if name == "helm" or shutil.which(name)]
COPIES = ("alertmanager", "collection", "rules")
KINDS = ["alertmanagerconfigs", "podmonitors", "probes", "prometheusrules", "scrapeconfigs", "servicemonitors"]
PROMETHEUSES = {
    "apiVersion": "apiextensions.k8s.io/v1",
    "kind": "CustomResourceDefinition",
    "metadata": {"name": "prometheuses.monitoring.coreos.com"},
    "spec": {
        "group": "monitoring.coreos.com",
        "names": {"kind": "Prometheus", "plural": "prometheuses"},
        "scope": "Namespaced",
        "versions": [
            {"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": {"type": "object"}}}
        ],
    },
}


@pytest.fixture(scope="module")
def plane():
    with ControlPlane() as plane:
        metadata = {"name": "standard", "annotations": {"storageclass.kubernetes.io/is-default-class": "true"}}
        plane.api.json("POST", "/apis/storage.k8s.io/v1/storageclasses", {"metadata": metadata, "provisioner": "a/b"})
        yield plane


def run(plane, helm, *words):
    done = subprocess.run([helm, *map(str, words)], env=os.environ | plane.env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def install(plane, helm, *flags, chart=CHART):
    values = f"--values={chart / 'values-complete.yaml'}", "--set=cluster=test,clusterMetrics.apiServer=false"
    return run(plane, helm, "upgrade", "--install", "promstage", chart, *values, *flags)


def secrets(plane):
    items = json.loads(plane.kubectl("get", "secrets", "-n", "gmp-system", "-o=json"))["items"]
    return {each["metadata"]["name"]: each.get("data", {}) for each in items}


def copy_credential(plane, name):
    """Writes the Secret as the operator does: it creates a missing one, and keeps the metadata of another."""
    path, data = "/api/v1/namespaces/gmp-system/secrets", {"key": base64.b64encode(b"credential").decode()}
    if name in secrets(plane):
        plane.api.json("PUT", f"{path}/{name}", plane.api.json("GET", f"{path}/{name}") | {"data": data})
    else:
        labels = {"app.kubernetes.io/managed-by": "promstage"}
        plane.api.json("POST", path, {"metadata": {"name": name, "labels": labels}, "data": data})


@pytest.mark.parametrize("helm", HELMS)
@pytest.mark.parametrize("first", ["this release", "the last release"])
def test_copied_credentials_outlive_an_upgrade_and_not_an_uninstall(plane, helm, first, tmp_path):
    install(plane, helm, chart=CHART if first == "this release" else chart_of(LAST_RELEASE, tmp_path))
    for name in COPIES:
        copy_credential(plane, name)

    install(plane, helm)
    assert {name for name, data in secrets(plane).items() if data} == {*COPIES, "promstage-datasource"}

    run(plane, helm, "uninstall", "promstage")
    assert secrets(plane) == {}
    # No controller runs here to let go of the claims.
    plane.kubectl("delete", "pvc", "--all", "-n", "gmp-system", "--wait=false")
    for claim in plane.kubectl("get", "pvc", "-n", "gmp-system", "-o=name").split():
        plane.kubectl("patch", claim, "-n", "gmp-system", "--type=merge", '--patch={"metadata": {"finalizers": null}}')


def test_edit_includes_prometheus_operators_kinds_until_one_runs(plane):
    def granted(*flags):
        notes = install(plane, "helm", *flags)
        rules = json.loads(plane.kubectl("get", "clusterrole/promstage:edit", "-o=json"))["rules"]
        kinds = sorted(
            name for each in rules if "monitoring.coreos.com" in each["apiGroups"] for name in each["resources"]
        )
        return kinds, "--set tenantRoles.prometheusOperator=true" in notes

    plane.kubectl("create", "-f", "-", stdin=json.dumps(PROMETHEUSES))
    until(lambda: plane.api.answers("/apis/monitoring.coreos.com/v1/prometheuses"))
    assert granted() == (KINDS, False)

    prometheus = {"apiVersion": "monitoring.coreos.com/v1", "kind": "Prometheus", "metadata": {"name": "main"}}
    plane.api.json("POST", "/apis/monitoring.coreos.com/v1/namespaces/default/prometheuses", prometheus)
    assert granted() == ([], True)
