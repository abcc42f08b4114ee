"""What the chart renders for values-complete.yaml and its parts. These need helm, but no cluster."""

from pathlib import Path

import pytest
import yaml

from e2e.cluster import Object
from e2e.release import CHART
from e2e.test_chart import containers, helm, render

COMPLETE = f"--values={CHART / 'values-complete.yaml'}"
SERVICE_MONITORS = "--api-versions=monitoring.coreos.com/v1/ServiceMonitor"
PROMETHEUSES = "--api-versions=monitoring.coreos.com/v1/Prometheus"
API_SERVER = "ServiceMonitor/promstage-apiserver"


def render_with(*flags: str, chart: Path = CHART) -> dict[str, Object]:
    done = helm("template", "promstage", str(chart), "--set=cluster=test", *flags)
    assert done.returncode == 0, done.stderr
    return {f"{each['kind']}/{each['metadata']['name']}": each for each in yaml.safe_load_all(done.stdout) if each}


def test_a_value_that_is_left_blank_works_or_is_refused_by_its_name() -> None:
    """Helm deletes a key that has no value, and with it the chart's default."""
    values = yaml.safe_load((CHART / "values.yaml").read_text())
    nested = [f"{name}.{key}" for name, section in values.items() if isinstance(section, dict) for key in section]
    for key in (*values, *nested):
        done = helm("template", str(CHART), COMPLETE, "--set=cluster=test", f"--set={key}=null")
        is_explained = "execution error at" in done.stderr or "specifications of the schema" in done.stderr
        assert done.returncode == 0 or (is_explained and key.rpartition(".")[2] in done.stderr), (key, done.stderr)


def test_the_file_switches_on_what_is_otherwise_off() -> None:
    default, complete = render(), render_with(COMPLETE)

    assert {*complete} - {*default} >= {
        *(f"Deployment/{name}" for name in ("promstage-store", "collector-cluster")),
        *(f"StatefulSet/{name}" for name in ("promstage-receive", "rule-evaluator", "promstage-alertmanager")),
        *("PodMonitoring/promstage", "PodMonitoring/coredns", API_SERVER, "ClusterRules/promstage"),
        "CustomResourceDefinition/prometheusrules.monitoring.coreos.com",
    }
    assert {*complete["OperatorConfig/config"]} - {*default["OperatorConfig/config"]} == {
        "collection",
        "exports",
        "sources",
    }
    assert helm("lint", "--strict", str(CHART), COMPLETE, "--set=cluster=test").returncode == 0


@pytest.mark.parametrize("value", ["prometheus", "otel"])
def test_the_cluster_collector_loads_its_whole_config_and_reads_no_secret(value: str) -> None:
    objects = render(f"collector={value}", "clusterCollector.enabled=true")
    deployment = objects["Deployment/collector-cluster"]
    pod, role = deployment["spec"]["template"], objects["ClusterRole/promstage-collector-cluster"]

    assert (
        not objects["DaemonSet/collector"]["spec"]["selector"]["matchLabels"].items()
        <= pod["metadata"]["labels"].items()
    )
    assert list(containers(deployment)) == ["spool-owner", "first-config", value, "sidecar"]
    assert containers(deployment)[value]["resources"]["limits"] == {"memory": "2Gi"}
    assert not [word for each in containers(deployment).values() for word in each["args"] if word.startswith("--watch")]
    mounted = {mount["name"] for each in containers(deployment).values() for mount in each["volumeMounts"]}
    assert mounted == {volume["name"] for volume in pod["spec"]["volumes"]}
    assert not {"secrets", "*"} & {resource for rule in role["rules"] for resource in rule.get("resources", [])}


def test_a_crd_that_the_cluster_has_is_left_out_and_the_others_are_kept() -> None:
    objects = render_with(COMPLETE, SERVICE_MONITORS)

    crds = [each for each in objects.values() if each["kind"] == "CustomResourceDefinition"]
    assert [crd["spec"]["names"]["kind"] for crd in crds] == [
        "PodMonitor",
        "Probe",
        "ScrapeConfig",
        "PrometheusRule",
        "AlertmanagerConfig",
    ]
    assert {crd["metadata"]["annotations"]["helm.sh/resource-policy"] for crd in crds} == {"keep"}


@pytest.mark.parametrize(
    ("flags", "is_granted"),
    [
        ([], False),
        ([COMPLETE], True),
        ([COMPLETE, SERVICE_MONITORS], True),
        ([COMPLETE, "--set=tenantRoles.prometheusOperator=false"], False),
        ([COMPLETE, PROMETHEUSES], False),
        ([COMPLETE, "--api-versions=monitoring.coreos.com/v1alpha1/PrometheusAgent"], False),
        ([COMPLETE, PROMETHEUSES, "--set=tenantRoles.prometheusOperator=true"], True),
    ],
)
def test_edit_includes_service_monitors_where_no_prometheus_operator_can_run(
    flags: list[str], is_granted: bool
) -> None:
    rules = render_with(*flags)["ClusterRole/promstage:edit"]["rules"]

    assert any("servicemonitors" in rule["resources"] for rule in rules) == is_granted


def test_the_api_servers_monitor_is_a_hook_only_while_its_kind_is_missing() -> None:
    assert "helm.sh/hook" in render_with(COMPLETE)[API_SERVER]["metadata"]["annotations"]
    assert "annotations" not in render_with(COMPLETE, SERVICE_MONITORS)[API_SERVER]["metadata"]


def test_the_users_settings_stay_beside_those_of_the_clusters_metrics() -> None:
    objects = render_with(
        COMPLETE,
        "--set=operatorConfig.collection.kubeletScraping.interval=1m,operatorConfig.sources.trustedNamespaces={ops}",
        "--set=operatorConfig.sources.prometheusOperator.selector.matchLabels.team=ops",
    )

    config = objects["OperatorConfig/config"]
    assert config["collection"]["kubeletScraping"].items() >= {"interval": "1m", "metricsPathLabel": True}.items()
    assert config["sources"]["trustedNamespaces"] == ["ops", "gmp-system"]
    assert objects[API_SERVER]["metadata"]["labels"]["team"] == "ops"


def test_the_own_alerts_bring_the_scrape_that_they_read() -> None:
    assert {"ClusterRules/promstage", "PodMonitoring/promstage"} <= {*render("ownAlerts.enabled=true")}


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ("clusterCollector.enabled=false", "set clusterCollector.enabled=true"),
        ("operatorConfig.sources.prometheusOperator.enabled=false", "set operatorConfig.sources.prometheusOperator"),
        ("prometheusOperatorCrds.create=false", "set prometheusOperatorCrds.create=true"),
        ("collector=google,projectId=p,evaluator.enabled=false", "cannot run Google's collector"),
        ("collector=otel,clusterCollector.resources.limits=null", "clusterCollector.resources.limits.memory"),
        ("clusterMetrics.interval=30", "interval"),
    ],
)
def test_bad_values_are_refused_with_advice(settings: str, advice: str) -> None:
    done = helm("template", str(CHART), COMPLETE, f"--set=cluster=test,{settings}")

    assert done.returncode != 0
    assert advice in done.stderr
