"""What the chart renders for the store. These need helm, but no cluster."""

import json
from pathlib import Path

import pytest

from e2e.cluster import Object
from e2e.history import LAST_RELEASE, chart_of
from e2e.release import CHART
from e2e.test_chart import containers, helm, render
from e2e.test_chart_complete import render_with

STORE = "store.enabled=true"
EVERYTHING = f"{STORE},store.replicas=4,store.objectStorage.secret=bucket"


def workloads(objects: dict[str, Object]) -> dict[str, Object]:
    found = (each for each in objects.values() if each["kind"] in ("Deployment", "StatefulSet"))
    return {
        each["metadata"]["name"]: each for each in found if labels(each).get("app.kubernetes.io/component") == "store"
    }


def labels(workload: Object) -> dict[str, str]:
    return workload["spec"]["template"]["metadata"]["labels"]


def flag(workload: Object, container: str, name: str) -> str:
    [value] = [
        each.partition("=")[2] for each in containers(workload)[container]["args"] if each.startswith(f"--{name}=")
    ]
    return value


def selects(selector: Object, pod: dict[str, str]) -> bool:
    return selector["matchLabels"].items() <= pod.items()


def test_the_store_is_off_by_default_and_one_pod_of_each_part_when_on() -> None:
    replicas = {name: each["spec"]["replicas"] for name, each in workloads(render(STORE)).items()}

    assert not workloads(render())
    assert replicas == {"promstage-store": 1, "promstage-receive": 1}


def test_the_export_the_service_and_the_claim_are_those_of_the_last_release(tmp_path: Path) -> None:
    settings = f"--set={STORE},operatorConfig.exports[0].url=https://other/write"
    old, new = render_with(settings, chart=chart_of(LAST_RELEASE, tmp_path)), render_with(settings)

    assert new["OperatorConfig/config"]["exports"] == old["OperatorConfig/config"]["exports"]
    for name in "Service/promstage-store", "PersistentVolumeClaim/promstage-store":
        assert new[name]["spec"] == old[name]["spec"]


def test_several_replicas_give_every_part_but_the_compactor_a_second_pod_and_a_disruption_budget() -> None:
    objects = render(EVERYTHING)
    budgets = [each["spec"] for each in objects.values() if each["kind"] == "PodDisruptionBudget"]

    for name, workload in workloads(objects).items():
        [spread] = workload["spec"]["template"]["spec"]["topologySpreadConstraints"]
        peers = [each for each in workloads(objects).values() if selects(spread["labelSelector"], labels(each))]
        pods = sum(each["spec"]["replicas"] for each in peers)
        allowed = [each["maxUnavailable"] for each in budgets if selects(each["selector"], labels(workload))]
        expected = (4, [1]) if "receive" in name else (1, []) if "compactor" in name else (2, [1])
        assert (pods, allowed) == expected, name


def test_adding_replicas_does_not_replace_the_first_one() -> None:
    first = [render(f"{STORE},store.replicas={count}")["StatefulSet/promstage-receive"] for count in (1, 3, 4)]

    assert first[0] == first[1] == first[2]


def test_query_has_a_strict_endpoint_for_every_replica_the_gateway_and_every_evaluator() -> None:
    objects = render(f"{EVERYTHING},evaluator.enabled=true,evaluator.replicas=2")

    endpoints = json.loads(flag(objects["Deployment/promstage-gateway"], "query", "endpoint.sd-config"))["endpoints"]

    assert [each["strict"] for each in endpoints] == [True] * 7
    assert all(f"Service/{each['address'].split('.')[-3]}" in objects for each in endpoints)
    names = [each["client_config"]["server_name"] for each in endpoints]
    assert names == ["promstage-evaluator"] * 2 + ["promstage-store"] * 5


@pytest.mark.parametrize("more", ["", ",store.persistence.enabled=false", ",store.objectStorage.secret="])
def test_the_pods_are_locked_down_serve_metrics_and_have_a_volume_for_every_mount(more: str) -> None:
    for workload in workloads(render(EVERYTHING + more)).values():
        pod, members = workload["spec"]["template"]["spec"], containers(workload).values()
        volumes = [
            *pod.get("volumes", []),
            *(each["metadata"] for each in workload["spec"].get("volumeClaimTemplates", [])),
        ]

        assert pod["securityContext"]["runAsNonRoot"]
        assert pod["automountServiceAccountToken"] is False
        assert all(each["securityContext"]["readOnlyRootFilesystem"] for each in members)
        assert [port["name"] for each in members for port in each.get("ports", [])].count("metrics") == 1
        mounted = {mount["name"] for each in members for mount in each.get("volumeMounts", [])}
        assert sorted(mounted) == sorted(volume["name"] for volume in volumes)


def test_a_flag_in_extra_args_replaces_the_charts_and_the_last_releases_sizes_pass() -> None:
    objects = render(f"{STORE},store.extraArgs={{--log.format=logfmt}},store.retention.size=16GiB")

    assert flag(objects["StatefulSet/promstage-receive"], "receive", "log.format") == "logfmt"
    assert flag(objects["StatefulSet/promstage-receive"], "receive", "tsdb.max-retention-bytes") == "16GiB"


@pytest.mark.parametrize(
    ("setting", "advice"),
    [
        ("replicas=2", "set it to 1, or to 3 or more"),
        ("image.repository=mirror/prometheus", "set store.image.repository to quay.io/thanos/thanos"),
        ("image.tag=v3.13.5", "store.image names Prometheus"),
        ("extraArgs={--storage.tsdb.retention.time=1d}", "set store.retention"),
        ("extraArgs={--storage.tsdb.no-lockfile}", "write --tsdb. in place of --storage.tsdb."),
        ("extraArgs={--query.timeout=1m}", "move it to store.query.extraArgs"),
        ("extraArgs={--query.max-concurrency=5}", "--query.max-concurrent"),
        ("extraArgs={--enable-feature=exemplar-storage}", "--tsdb.max-exemplars"),
        ("extraArgs={--grpc-server-tls-client-ca=}", "store.extraArgs: remove --grpc-server-tls-client-ca"),
        ("query.extraArgs={--http-address=:10902}", "store.query.extraArgs: remove --http-address"),
        ("router.extraArgs={--remote-write.address=:19291}", "store.router.extraArgs: remove --remote-write.address"),
        ("extraArgs={--web.enable-admin-api}", "--web.enable-admin-api is a flag of Prometheus"),
    ],
)
def test_bad_values_are_refused_with_advice(setting: str, advice: str) -> None:
    done = helm("template", str(CHART), f"--set=cluster=test,{STORE},store.{setting}")

    assert done.returncode != 0
    assert advice in done.stderr
