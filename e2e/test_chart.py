"""What the chart renders. These need helm, but no cluster."""

import subprocess

import pytest
import yaml

from e2e.cluster import Object
from e2e.images import Images
from e2e.release import CHART
from promstage import __version__
from tests.support.programs import VERSIONS


def helm(*arguments: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(["helm", *arguments], capture_output=True, text=True)


def render(*settings: str, namespace: str = "default") -> dict[str, Object]:
    flags = [f"--set={setting}" for setting in ("cluster=test", *settings)]
    done = helm("template", "promstage", str(CHART), "--namespace", namespace, *flags)
    assert done.returncode == 0, done.stderr
    return {f"{each['kind']}/{each['metadata']['name']}": each for each in yaml.safe_load_all(done.stdout) if each}


def containers(workload: Object) -> dict[str, Object]:
    pod = workload["spec"]["template"]["spec"]
    return {container["name"]: container for container in pod.get("initContainers", []) + pod["containers"]}


@pytest.mark.parametrize("value", ["prometheus", "otel", "google"])
def test_lint_finds_nothing(value: str) -> None:
    done = helm("lint", "--strict", str(CHART), f"--set=cluster=test,projectId=test,collector={value}")

    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ("location=eu", "--set cluster=NAME"),
        ("cluster=test,collector=google", "--set projectId=ID"),
        ("cluster=test,collector=otel,otel.resources.limits=null", "limits.memory is required"),
        ("cluster=test,prometheus.extraArgs={--web.enable-lifecycle}", "remove --web.enable-lifecycle"),
        ("cluster=test,prometheus.extraArgs={--web.enable-admin-api}", "remove --web.enable-admin-api"),
        ("cluster=test,prometheus.version=2,prometheus.image.tag=v3.5.0", "--set prometheus.version=3"),
        ("cluster=test,prometheus.version=3,prometheus.image.tag=v2.53.5", "--set prometheus.version=2"),
        ("cluster=test,daemonSet.terminationGracePeriodSeconds=null", "terminationGracePeriodSeconds"),
        ("cluster=test,collector=vector", "otel"),
        ("cluster=test,operator.replica=1", "replica"),
    ],
)
def test_bad_values_are_refused_with_advice(settings: str, advice: str) -> None:
    done = helm("template", str(CHART), f"--set={settings}")

    assert done.returncode != 0
    assert advice in done.stderr


@pytest.mark.parametrize("value", ["prometheus", "otel"])
def test_no_container_can_write_its_root_and_only_the_one_that_prepares_the_spool_is_root(value: str) -> None:
    objects = render(f"collector={value}")

    for workload in objects["Deployment/promstage"], objects["DaemonSet/collector"]:
        assert workload["spec"]["template"]["spec"]["securityContext"]["runAsNonRoot"]
        assert all(each["securityContext"]["readOnlyRootFilesystem"] for each in containers(workload).values())
        as_root = [name for name, each in containers(workload).items() if "runAsUser" in each["securityContext"]]
        assert as_root == ["spool-owner"] * (workload["kind"] == "DaemonSet")


@pytest.mark.parametrize(
    "flag",
    ["--set=spool.hostPath=", "--set=podSecurityContext.runAsUser=null", "--api-versions=security.openshift.io/v1"],
)
def test_where_pods_may_have_no_host_path_none_has_one(flag: str) -> None:
    done = helm("template", str(CHART), "--set=cluster=test,clusterCollector.enabled=true", flag)

    assert done.stdout.count("--spool=") == 4, done.stderr
    assert [word for word in ("hostPath", "runAsUser: 0", "--spool-is-kept") if word in done.stdout] == []


def test_the_operator_and_the_sidecars_know_each_collectors_memory_and_the_sidecar_has_its_credentials() -> None:
    memory = "prometheus.resources.limits.memory=4Gi,clusterCollector.resources.limits.memory=3G"
    objects = render(memory, "clusterCollector.enabled=true", "prometheus.env[0].name=AWS_PROFILE")
    nodes, cluster = (containers(objects[name]) for name in ("DaemonSet/collector", "Deployment/collector-cluster"))

    flags = set(containers(objects["Deployment/promstage"])["operator"]["args"])
    assert {"--collector-memory=4Gi", "--cluster-collector-memory=3G"} <= flags
    assert "--collector-memory=4Gi" in nodes["sidecar"]["args"]
    assert "--collector-memory=3G" in cluster["sidecar"]["args"]
    assert {"name": "AWS_PROFILE"} in nodes["sidecar"]["env"]


def test_no_cluster_role_reaches_secrets() -> None:
    roles = [each for each in render().values() if each["kind"] == "ClusterRole"]

    resources = {resource for role in roles for rule in role["rules"] for resource in rule.get("resources", [])}
    assert "podmonitorings" in resources
    assert not resources & {"secrets", "*"}


def test_the_notes_advise_prometheus_3_only_to_those_on_version_2() -> None:
    def notes(*settings: str) -> str:
        done = helm("install", "promstage", str(CHART), "--dry-run=client", "--set=cluster=test", *settings)
        return done.stdout.partition("NOTES:")[2]

    assert "--set prometheus.version=3\n" in notes("--set=prometheus.version=2")
    assert "--set prometheus.version=3 --set prometheus.image.tag=\n" in notes("--set=prometheus.image.tag=v2.53.5")
    assert "describe operatorconfig" in notes()
    assert "prometheus.version" not in notes() + notes("--set=collector=otel,prometheus.version=2")


def test_the_chart_installs_the_programs_of_its_versions_file_and_the_tests_run_the_same_images() -> None:
    everything = "store.enabled=true,evaluator.enabled=true,alertmanager.enabled=true,clusterCollector.enabled=true"
    everything += ",nodeExporter.enabled=true,kubeStateMetrics.enabled=true,prometheusOperatorCrds.create=true"
    everything += ",operatorConfig.sources.prometheusOperator.enabled=true"
    installed = {
        container["image"]
        for collector in ("prometheus.version=2", "prometheus.version=3", "collector=otel")
        for each in render(everything, collector).values()
        if "template" in each.get("spec", {})
        for container in containers(each).values()
    }

    programs = (getattr(Images, program.replace("-", "_")) for program in VERSIONS)
    assert installed == {f"docker.io/library/promstage:{__version__}", *programs}


def test_the_user_ids_can_be_left_to_openshift() -> None:
    objects = render(*(f"podSecurityContext.{field}=null" for field in ("runAsUser", "runAsGroup", "fsGroup")))

    for workload in objects["Deployment/promstage"], objects["DaemonSet/collector"]:
        context = workload["spec"]["template"]["spec"]["securityContext"]
        assert context == {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}}


def test_the_otel_collector_reads_what_the_sidecar_writes() -> None:
    pod = containers(render("collector=otel")["DaemonSet/collector"])

    assert list(pod) == ["spool-owner", "first-config", "otel", "sidecar"]
    assert pod["otel"]["args"][0] == "--config=/var/run/promstage/config.yaml"
    assert [variable["name"] for variable in pod["otel"]["env"]] == ["NODE_NAME", "POD_NAME"]
    for sidecar in pod["first-config"], pod["sidecar"]:
        assert {"--collector=otel", "--output=/var/run/promstage/config.yaml"} <= set(sidecar["args"])


def test_googles_collectors_and_their_config_are_left_alone() -> None:
    objects = render("collector=google", "projectId=test", "operatorConfig.create=false")

    assert "Deployment/promstage" in objects
    assert not {"DaemonSet/collector", "ConfigMap/collector", "Secret/collection", "OperatorConfig/config"} & {*objects}


def test_the_namespace_of_the_release_is_left_to_helm() -> None:
    objects = render(namespace="gmp-system")

    assert [name for name in objects if name.startswith("Namespace/")] == ["Namespace/gmp-public"]


def test_service_accounts_take_annotations_for_workload_identity() -> None:
    objects = render("operator.serviceAccountAnnotations.role=one", "daemonSet.serviceAccountAnnotations.role=two")

    assert objects["ServiceAccount/promstage"]["metadata"]["annotations"] == {"role": "one"}
    assert objects["ServiceAccount/promstage-collector"]["metadata"]["annotations"] == {"role": "two"}


def test_a_config_map_can_be_granted_like_a_secret() -> None:
    named = [f"secretAccess.named[0].{each}" for each in ("kind=ConfigMap", "namespace=shop", "name=ca")]
    [rule] = render(*named)["Role/promstage:configmap:ca"]["rules"]
    assert (rule["resources"], rule["resourceNames"]) == (["configmaps"], ["ca"])
