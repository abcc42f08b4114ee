"""What the chart makes for the cluster's own components, and what it tells from the cluster that it is installed on."""

import json

import pytest

from e2e.cluster import Cluster, CommandError, Object
from e2e.release import CHART, SYSTEM, Release
from e2e.test_chart import helm
from e2e.test_chart_complete import COMPLETE, render_with

# Objects of promstage's own kinds need their CRDs, even in a dry run.
NO_OWN_KINDS = "operatorConfig.create=false,clusterMetrics.enabled=true,prometheusOperatorCrds.create=true," + ",".join(
    f"clusterMetrics.{name}=false" for name in ("promstage", "coreDns", "apiServer")
)


def dry_run(cluster: Cluster, *settings: str) -> str:
    flags = [f"--set={each}" for each in ("cluster=test", NO_OWN_KINDS, *settings)]
    return cluster.run("helm", "install", "promstage", str(CHART), "--dry-run=server", "--namespace=default", *flags)


def test_every_image_has_a_registry() -> None:
    for flags in [COMPLETE], ["--set=collector=otel"]:
        pods = [
            each["spec"]["template"]["spec"]
            for each in render_with(*flags).values()
            if "template" in each.get("spec", {})
        ]
        images = {each["image"] for pod in pods for each in (*pod["containers"], *pod.get("initContainers", ()))}
        assert {image.partition("/")[0] for image in images} <= {"docker.io", "quay.io", "registry.k8s.io"}


def test_each_part_can_be_switched_off_or_on() -> None:
    off = [f"--set={name}.enabled=false" for name in ("nodeExporter", "kubeStateMetrics", "clusterAlerts", "grafana")]
    with_all, without = render_with(COMPLETE), render_with(COMPLETE, *off, "--set=clusterMetrics.etcd=true")

    assert {*without} - {*with_all} == {"PodMonitor/promstage-kube-etcd"}
    assert {name.partition("/promstage-")[2] for name in {*with_all} - {*without}} == {
        *("node-exporter", "kube-state-metrics", "cluster", "grafana", "dashboard", "datasource")
    }


def test_kube_dns_takes_the_place_of_coredns() -> None:
    objects = render_with(COMPLETE, "--set=clusterMetrics.kubeDns=true")

    assert [each["port"] for each in objects["PodMonitoring/kube-dns"]["spec"]["endpoints"]] == [10054, 10055]
    assert "PodMonitoring/coredns" not in objects


def test_on_openshift_the_complete_install_has_no_node_exporter() -> None:
    assert "DaemonSet/promstage-node-exporter" not in render_with(COMPLETE, "--api-versions=security.openshift.io/v1")


def test_an_ingress_gives_the_alerts_their_links() -> None:
    objects = render_with(COMPLETE, "--set=gateway.ingress.host=metrics.example")

    assert objects["Ingress/promstage-gateway"]["spec"]["rules"][0]["host"] == "metrics.example"
    assert "--external-url=https://metrics.example" in json.dumps(objects["StatefulSet/rule-evaluator"])
    assert "=https://metrics.example/alertmanager" in json.dumps(objects["StatefulSet/promstage-alertmanager"])


def test_an_exporter_without_the_source_names_the_value_to_set() -> None:
    done = helm("template", str(CHART), "--set=cluster=test,kubeStateMetrics.enabled=true")

    assert (
        "set operatorConfig.sources.prometheusOperator.enabled=true, or kubeStateMetrics.enabled=false" in done.stderr
    )


def unscheduled_pod(component: str, *command: str) -> Object:
    """Its name sorts last, so that the chart reads this pod and not the real one."""
    container = {"name": "main", "image": "none", "command": [component, *command]}
    metadata = {"namespace": "kube-system", "name": f"zz-{component}", "labels": {"component": component}}
    spec = {"containers": [container], "schedulerName": "none", "automountServiceAccountToken": False}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}


def test_a_component_on_loopback_is_named_and_not_scraped(empty_cluster: Cluster) -> None:
    empty_cluster.apply(
        unscheduled_pod("kube-scheduler", "--bind-address=127.0.0.1"),
        unscheduled_pod("etcd", "--listen-metrics-urls=http://127.0.0.1:2381"),
    )
    try:
        manifests, _, notes = dry_run(empty_cluster).partition("NOTES:")
    finally:
        empty_cluster.kubectl("delete", "pods", "-n", "kube-system", "zz-kube-scheduler", "zz-etcd")

    assert "The scheduler serves its metrics on its node's loopback alone. Set its --bind-address" in notes
    assert "Set its --listen-metrics-urls to http://0.0.0.0:2381" in notes
    jobs = "kube-scheduler", "kube-etcd", "kube-controller-manager", "kube-proxy"
    assert [f"name: promstage-{job}" in manifests for job in jobs] == [False, False, True, True]


def test_without_a_default_storage_class_the_install_fails_at_once(empty_cluster: Cluster) -> None:
    key, names = "storageclass.kubernetes.io/is-default-class", empty_cluster.get("", "storageclasses")["items"]
    [default] = (
        each["metadata"]["name"] for each in names if each["metadata"].get("annotations", {}).get(key) == "true"
    )
    settings = "store.enabled=true", "namespaces.operator=e2e-unused"
    empty_cluster.kubectl("annotate", "storageclass", default, f"{key}=false", "--overwrite")
    try:
        with pytest.raises(CommandError, match=f"add --set store.persistence.storageClass=NAME .it has: .*{default}"):
            dry_run(empty_cluster, *settings)
        assert f'storageClassName: "{default}"' in dry_run(
            empty_cluster, *settings, f"store.persistence.storageClass={default}"
        )
    finally:
        empty_cluster.kubectl("annotate", "storageclass", default, f"{key}=true", "--overwrite")


def test_an_uninstall_before_any_upgrade_removes_the_monitors_that_a_hook_made(empty_cluster: Cluster) -> None:
    release, monitor = Release(empty_cluster, {}), "podmonitor/promstage-kube-proxy"
    release.helm("install", str(CHART), f"--set=cluster=test,{NO_OWN_KINDS},image.pullPolicy=Never")
    assert empty_cluster.get(SYSTEM, monitor)["spec"]["podMetricsEndpoints"]

    release.uninstall()

    assert empty_cluster.get(SYSTEM, "podmonitors")["items"] == []
