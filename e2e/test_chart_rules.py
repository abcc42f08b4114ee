"""What the chart renders for the evaluator. These need helm, but no cluster."""

import pytest

from e2e.release import CHART
from e2e.test_chart import containers, helm, render

ALL = "store.enabled=true,evaluator.enabled=true,alertmanager.enabled=true"
OTHER_STORE = "evaluator.enabled=true,evaluator.queryUrl=https://me:secret@mimir/p,evaluator.writeUrl=https://mimir/w"


def test_the_store_the_evaluator_and_alertmanager_are_off_by_default() -> None:
    names = [name for name in render() if "store" in name or "evaluator" in name or "alertmanager" in name]

    assert names == [f"Secret/promstage-tls-{each}" for each in ("alertmanager", "evaluator", "store")]


@pytest.mark.parametrize(
    ("settings", "reachable"), [(ALL, [":19091", ":19095", ":10901"]), (OTHER_STORE, [":19091", ":19095"])]
)
def test_other_pods_reach_only_its_reports_and_its_recorded_series(settings: str, reachable: list[str]) -> None:
    found = containers(render(settings)["StatefulSet/rule-evaluator"])

    flags = [
        each.partition("=") for name in ("sidecar", "rule", "query") for each in found.get(name, {}).get("args", ())
    ]
    addresses = [value for name, _, value in flags if name.endswith("-address") or name.startswith("--listen")]
    assert len(addresses) == 2 + 2 * len(found)
    assert [each for each in addresses if not each.startswith("127.0.0.1:")] == reachable


@pytest.mark.parametrize(
    ("settings", "claims"),
    [
        (f"{ALL},evaluator.replicas=2,store.objectStorage.secret=bucket", 2),
        (f"{ALL},store.persistence.enabled=false,evaluator.secrets={{token}}", 0),
        (OTHER_STORE, 0),
    ],
)
def test_its_pod_is_locked_down_and_every_mount_has_its_volume(settings: str, claims: int) -> None:
    objects = render(settings)
    workload = objects["StatefulSet/rule-evaluator"]
    pod = workload["spec"]["template"]["spec"]

    assert pod["securityContext"]["runAsNonRoot"]
    assert pod["automountServiceAccountToken"] is False
    assert all(each["securityContext"]["readOnlyRootFilesystem"] for each in containers(workload).values())
    mounted = {mount["name"] for each in containers(workload).values() for mount in each.get("volumeMounts", ())}
    claimed = {each["metadata"]["name"] for each in workload["spec"].get("volumeClaimTemplates", ())}
    assert mounted == {volume["name"] for volume in pod["volumes"]} | claimed
    assert sum(name.startswith("PersistentVolumeClaim/data-rule-evaluator-") for name in objects) == claims
    assert bool(claimed) == bool(claims)


def test_the_links_of_alerts_leave_out_the_password_of_the_query_url() -> None:
    sidecar = containers(render(OTHER_STORE)["StatefulSet/rule-evaluator"])["sidecar"]

    assert "--external-url=https://mimir/p" in sidecar["args"]


def test_the_links_of_alerts_lead_to_the_gateway_by_default() -> None:
    sidecar = containers(render(ALL)["StatefulSet/rule-evaluator"])["sidecar"]

    assert "--external-url=http://localhost:9090" in sidecar["args"]


def test_a_flag_in_extra_args_takes_the_place_of_the_charts() -> None:
    objects = render(f"{ALL},evaluator.extraArgs={{--resend-delay=30s,--no-enable-auto-gomemlimit}}")

    flags = containers(objects["StatefulSet/rule-evaluator"])["rule"]["args"]

    assert [each for each in flags if "resend" in each or "gomem" in each] == flags[-2:]


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ("evaluator.enabled=true", "set evaluator.queryUrl and evaluator.writeUrl"),
        (f"{ALL},collector=google,projectId=p", "Google's own rule evaluator"),
        (f"{ALL},evaluator.extraArgs={{--http-address=:80}}", "remove --http-address"),
        (f"{ALL},evaluator.extraArgs={{--grpc-server-tls-client-ca=}}", "remove --grpc-server-tls-client-ca"),
        (f"{ALL},evaluator.queryUrl=http://promstage-store.gmp-system.svc:9090", "names the built-in store"),
        (f"{ALL},evaluator.extraArgs={{-httpListenAddr=:80}}", "remove -httpListenAddr, a flag of vmalert"),
        (f"{ALL},evaluator.extraArgs={{-rule.evalDelay=1s}}", "set evaluator.queryOffset"),
        (f"{ALL},evaluator.extraArgs={{--datasource.bearerTokenFile=/a}}", "set evaluator.credentials"),
        (f"{ALL},evaluator.extraArgs={{-remoteWrite.headers=X-Scope-OrgID:a}}", "set evaluator.tenant"),
        (f"{ALL},evaluator.extraArgs={{-tls}}", "whose flags start with two dashes"),
        (f"{ALL},evaluator.env[0].name=datasource_bearerToken", "remove datasource_bearerToken, a flag of vmalert"),
        (f"{ALL},evaluator.image.repository=victoriametrics/vmalert", "evaluator.image names vmalert"),
        (f"{OTHER_STORE},evaluator.credentials.bearerTokenFile=/etc/evaluator/a/b", "a NAME in evaluator.secrets"),
        (f"{OTHER_STORE},evaluator.credentials.bearerTokenFile=a,evaluator.credentials.username=b", "not both"),
    ],
)
def test_bad_values_are_refused_with_advice(settings: str, advice: str) -> None:
    done = helm("template", str(CHART), f"--set=cluster=test,{settings}")

    assert done.returncode != 0
    assert advice in done.stderr
