"""What the chart renders for the evaluator, Alertmanager and the store. These need helm, but no cluster."""

import pytest

from e2e.release import CHART
from e2e.test_chart import containers, helm, render

ALL = "store.enabled=true,evaluator.enabled=true,alertmanager.enabled=true"


def test_all_three_are_off_by_default() -> None:
    assert not [name for name in render() if "store" in name or "evaluator" in name or "alertmanager" in name]


def test_the_store_is_an_export_beside_the_others() -> None:
    objects = render("store.enabled=true,operatorConfig.exports[0].url=https://other/write")

    other, store = objects["OperatorConfig/config"]["exports"]

    assert other == {"url": "https://other/write"}
    service = objects[f"Service/{store['serviceRef']['name']}"]
    assert store["serviceRef"]["port"] == service["spec"]["ports"][0]["name"]


def test_no_reload_or_admin_api_can_be_reached() -> None:
    objects = render(ALL)
    evaluator, store = (
        containers(objects["Deployment/rule-evaluator"]),
        containers(objects["Deployment/promstage-store"]),
    )

    assert "-httpListenAddr=127.0.0.1:8880" in evaluator["vmalert"]["args"]
    assert {"--web.listen-address=127.0.0.1:9093", "--cluster.listen-address="} <= {*evaluator["alertmanager"]["args"]}
    switches = [argument for argument in store["prometheus"]["args"] if argument.startswith("--web.enable")]
    assert switches == ["--web.enable-remote-write-receiver"]


@pytest.mark.parametrize("more", ["", ",store.persistence.enabled=false,evaluator.secrets={token}"])
def test_the_pods_are_locked_down_and_every_mount_has_its_volume(more: str) -> None:
    objects = render(ALL + more)

    for workload in objects["Deployment/rule-evaluator"], objects["Deployment/promstage-store"]:
        pod = workload["spec"]["template"]["spec"]
        assert pod["securityContext"]["runAsNonRoot"]
        assert pod["automountServiceAccountToken"] is False
        assert all(each["securityContext"]["readOnlyRootFilesystem"] for each in containers(workload).values())
        mounted = {mount["name"] for each in containers(workload).values() for mount in each["volumeMounts"]}
        assert mounted == {volume["name"] for volume in pod["volumes"]}
        for claim in filter(None, (volume.get("persistentVolumeClaim") for volume in pod["volumes"])):
            assert f"PersistentVolumeClaim/{claim['claimName']}" in objects


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ("evaluator.enabled=true", "set evaluator.queryUrl and evaluator.writeUrl"),
        ("alertmanager.enabled=true", "--set evaluator.enabled=true"),
        (f"{ALL},collector=google,projectId=p", "Google's own rule evaluator"),
        (f"{ALL},store.extraArgs={{--web.enable-admin-api}}", "remove --web.enable-admin-api"),
        (f"{ALL},evaluator.extraArgs={{-httpListenAddr=:80}}", "remove -httpListenAddr"),
        (f"{ALL},alertmanager.extraArgs={{--web.listen-address=:80}}", "remove --web.listen-address"),
    ],
)
def test_bad_values_are_refused_with_advice(settings: str, advice: str) -> None:
    done = helm("template", str(CHART), f"--set=cluster=test,{settings}")

    assert done.returncode != 0
    assert advice in done.stderr
