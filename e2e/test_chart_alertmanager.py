"""What the chart renders for Alertmanager. These need helm, but no cluster."""

from base64 import b64decode

import pytest
import yaml

from e2e.release import CHART
from e2e.test_chart import containers, helm, render

ON, FIRST = "alertmanager.enabled=true", "StatefulSet/promstage-alertmanager"


def test_the_first_replica_keeps_its_pod_and_its_claim_whatever_the_number_of_replicas() -> None:
    one, three = render(ON), render(ON, "alertmanager.replicas=3")

    assert one[FIRST] == three[FIRST]
    claims = [each.get("persistentVolumeClaim") for each in one[FIRST]["spec"]["template"]["spec"]["volumes"]]
    assert list(filter(None, claims)) == [{"claimName": "promstage-alertmanager"}]
    assert three[f"{FIRST}-extra"]["spec"]["replicas"] == 2
    assert three.keys() - one.keys() == {f"{FIRST}-extra", "PodDisruptionBudget/promstage-alertmanager"}


@pytest.mark.parametrize(
    "more", ["alertmanager.persistence.enabled=false", "alertmanager.secrets={a},evaluator.secrets={a,b}"]
)
def test_the_pods_are_locked_down_and_every_mount_has_its_volume(more: str) -> None:
    objects = render(ON, "alertmanager.replicas=2", more)

    for workload in objects[FIRST], objects[f"{FIRST}-extra"]:
        pod, each = workload["spec"]["template"]["spec"], containers(workload)
        assert pod["automountServiceAccountToken"] is False
        assert all(container["securityContext"]["readOnlyRootFilesystem"] for container in each.values())
        assert "--web.listen-address=127.0.0.1:9093" in each["alertmanager"]["args"]
        assert {"--web.listen-address=127.0.0.1:9096", "--cluster.listen-address="} <= {*each["checker"]["args"]}
        claims = {claim["metadata"]["name"] for claim in workload["spec"].get("volumeClaimTemplates", [])}
        mounted = {mount["name"] for container in each.values() for mount in container["volumeMounts"]}
        assert mounted == {volume["name"] for volume in pod["volumes"]} | claims


@pytest.mark.parametrize("separator", ["=", ","])
def test_no_flag_is_given_twice_and_the_checker_has_the_same_features(separator: str) -> None:
    flags = "--enable-feature=classic-mode,--data.maintenance-interval=1m".replace("=", separator)
    each = containers(render(ON, f"alertmanager.extraArgs={{{flags}}}")[FIRST])

    names = [argument.partition("=")[0] for argument in each["alertmanager"]["args"]]
    assert len(names) == len(set(names))
    assert "classic-mode" not in names
    assert each["alertmanager"]["args"][-1].endswith("1m")
    for name in "alertmanager", "checker":
        assert "--enable-feature=classic-mode,receiver-name-in-metrics" in each[name]["args"]


def test_templates_join_the_config_and_are_listed_unless_it_lists_its_own() -> None:
    values = ON, "alertmanager.config.route.receiver=a", r"alertmanager.templates.own\.tmpl=text"

    for more, listed in ((), ["own.tmpl"]), (("alertmanager.config.templates={*.tmpl}",), ["*.tmpl"]):
        flags = (f"--set={each}" for each in ("cluster=test", *values, *more))
        objects = yaml.safe_load_all(helm("template", str(CHART), *flags).stdout)
        [secret] = [each for each in objects if each and each["kind"] == "Secret" and each.get("data")]
        data = {key: b64decode(value) for key, value in secret["data"].items()}
        assert (data["own.tmpl"], yaml.safe_load(data["alertmanager.yaml"])["templates"]) == (b"text", listed)


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ("collector=google,projectId=p", "Google's own Alertmanager"),
        ("alertmanager.extraArgs={--web.listen-address=:80}", "remove --web.listen-address"),
        ("alertmanager.extraArgs={--cluster.peer=other:9094}", "set alertmanager.replicas"),
        ("alertmanager.extraArgs={--enable-feature=auto-gomaxprocs}", "remove the feature auto-gomaxprocs"),
        ("alertmanager.extraArgs={--enable-feature=group-key-in-metrics}", "remove the feature group-key-in-metrics"),
        ("alertmanager.templates.a=b", "needs alertmanager.config"),
        ("alertmanager.templates.a/b=c,alertmanager.config.route.receiver=a", 'rename "a/b"'),
    ],
)
def test_bad_values_are_refused_with_advice(settings: str, advice: str) -> None:
    done = helm("template", str(CHART), f"--set=cluster=test,{ON},{settings}")

    assert done.returncode != 0
    assert advice in done.stderr
