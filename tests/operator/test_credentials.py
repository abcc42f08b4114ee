"""The credentials stage: what is copied, who may read what, and how a bad Secret fails."""

import re
import subprocess

from promstage.sandbox.programs import program
from tests.support.invariants import condition
from tests.support.objects import CONFIG_MAP, bearer, operator_config, pod_monitoring, resource, secret
from tests.support.world import until

GOOGLE_KEY = operator_config(collection={"credentials": {"name": "gcp-key", "key": "key.json"}})
COPIED_KEY = "secret_gmp-public_gcp-key_key.json"
STOCK = "--collector=prometheus"


def gcp_key(**values):
    return secret("gcp-key", "gmp-public", **values)


def test_a_missing_key_fails_the_stage_until_it_arrives(world):
    world.create(operator_config(), gcp_key(**{"credentials.json": "one"}))
    world.start()
    good = world.await_status()
    world.patch(GOOGLE_KEY, collection=GOOGLE_KEY["collection"])
    failed = world.await_failure("credentials secret", attempts=3)
    assert 'Secret gmp-public/gcp-key has no key "key.json" (it has: credentials.json)' in failed["lastMessage"]
    assert condition(failed, "Reconciling")["reason"] == "SecretNotFound"
    assert failed["config"] == good["config"]
    assert world.get(CONFIG_MAP)["metadata"]["annotations"]["promstage/config-hash"] == good["config"]["hash"]
    until(lambda: [event["count"] > 1 for event in world.events("StageFailed")] == [True])

    world.patch(gcp_key(), stringData={"key.json": "two"})
    assert "attempts" not in world.await_status()
    assert world.copied() == {COPIED_KEY: "two"}
    assert world.config()["google_cloud"]["export"] == {"credentials": f"/etc/secrets/{COPIED_KEY}"}
    assert until(lambda: world.events("StageRecovered"))[0]["message"] == "credentials secret succeeds again"


def test_a_change_cuts_the_wait_short(world):
    world.create(GOOGLE_KEY)
    world.start("--requeue-delay=1h", "--max-requeue-delay=1h")
    assert world.await_failure("credentials secret", attempts=1)["attempts"] == 1
    world.create(gcp_key(**{"key.json": "one"}))
    world.await_status()


def test_a_rotated_credential_is_copied_even_while_the_operatorconfig_is_invalid(world):
    world.create(GOOGLE_KEY, gcp_key(**{"key.json": "one"}))
    world.start()
    world.await_status()
    world.patch(gcp_key(), stringData={"key.json": "two"})
    until(lambda: world.copied() == {COPIED_KEY: "two"})
    world.patch(GOOGLE_KEY, collection={"externalLabels": {"bad-name": "x"}})
    world.await_failure("config render")
    world.patch(gcp_key(), stringData={"key.json": "three"})
    until(lambda: world.copied() == {COPIED_KEY: "three"})


def test_an_old_key_stays_until_a_config_without_it_is_published(world):
    world.create(GOOGLE_KEY, gcp_key(**{"key.json": "one", "new": "two"}))
    world.start()
    world.await_status()
    world.patch(GOOGLE_KEY, collection={"credentials": {"key": "new"}, "externalLabels": {"bad-name": "x"}})
    world.await_failure("config render")
    assert world.copied() == {COPIED_KEY: "one", "secret_gmp-public_gcp-key_new": "two"}
    world.patch(GOOGLE_KEY, collection={"externalLabels": None})
    world.await_status()
    assert world.copied() == {"secret_gmp-public_gcp-key_new": "two"}


def test_googles_collector_reads_the_secrets_of_monitors_itself(world):
    world.create(monitor := pod_monitoring(authorization=bearer("token")), secret("token", token="one"))
    world.start()
    world.await_verdict(monitor, True)
    assert [entry["name"] for entry in world.config()["kubernetes_secrets"]] == ["shop/token/token"]
    assert world.copied() == {}
    assert not [each for each in world.requests() if "/shop/secrets" in each["requestURI"]]


def test_exactly_the_referenced_keys_are_read_copied_and_removed(world):
    monitor = pod_monitoring(authorization=bearer("token"))
    world.create(
        operator_config(), monitor, secret("token", token="hush-1", other="hush-2"), secret("other", a="hush-3")
    )
    operator = world.start(STOCK, "-v=1")
    world.await_verdict(monitor, True)
    assert world.copied() == {"secret_shop_token_token": "hush-1"}
    assert world.config()["scrape_configs"][0]["authorization"]["credentials_file"].endswith("/secret_shop_token_token")
    said = [world.config_text(), operator.log(), str(world.await_status()), str(operator.metrics())]
    assert "hush" not in "".join(said)
    world.delete(monitor)
    until(lambda: world.copied() == {})
    read = (each["objectRef"] for each in world.requests() if each["verb"] in ("get", "list", "watch"))
    secrets = {each.get("name") for each in read if each["resource"] == "secrets"}
    assert secrets == {"collection", "rules", "alertmanager-receivers", "promstage-ca", "token"}


def test_each_kind_of_bad_secret_rejects_its_monitor_alone(world):
    monitors = {
        "missing": (pod_monitoring("missing", authorization=bearer("absent")), "SecretNotFound"),
        "no-key": (pod_monitoring("no-key", authorization=bearer("token", "absent")), "SecretNotFound"),
        "large": (pod_monitoring("large", authorization=bearer("token", "large")), "SecretInvalid"),
        "pem": (pod_monitoring("pem", tls={"ca": bearer("token")["credentials"]}), "SecretInvalid"),
    }
    world.create(operator_config(), secret("token", token="one", large="x" * (64 * 1024 + 1)), pod_monitoring())
    world.create(*(monitor for monitor, _ in monitors.values()))
    world.start(STOCK)
    assert world.await_status()["monitors"] == {"accepted": 1, "rejected": 4, "jobs": 1}
    assert {name: world.verdict(each)["reason"] for name, (each, _) in monitors.items()} == {
        name: reason for name, (_, reason) in monitors.items()
    }
    assert (world.jobs(), world.copied()) == (["PodMonitoring/shop/web/metrics"], {})


def test_the_command_in_the_message_mends_the_secret(world, tmp_path):
    monitors = [
        pod_monitoring("a", authorization=bearer("token")),
        pod_monitoring("b", authorization=bearer("token", "b")),
    ]
    (tmp_path / "FILE").write_text("one")
    world.create(*monitors)
    world.start(STOCK)
    run_command_in(world, world.await_verdict(monitors[0], False)["message"], tmp_path)
    world.await_verdict(monitors[0], True)
    until(lambda: "has no key" in world.verdict(monitors[1])["message"])
    run_command_in(world, world.verdict(monitors[1])["message"], tmp_path)
    world.await_verdict(monitors[1], True)
    assert world.copied() == {"secret_shop_token_token": "one", "secret_shop_token_b": "one"}
    world.delete(secret("token"))
    assert world.await_verdict(monitors[0], False)["reason"] == "SecretNotFound"
    assert (world.jobs(), world.copied()) == ([], {})


def test_a_forbidden_secret_is_granted_by_the_command_in_the_message(own_world, tmp_path):
    world = own_world
    allow_all_but_secrets_outside_gmp_system(world)
    world.create(
        operator_config(), secret("token", token="one"), monitor := pod_monitoring(authorization=bearer("token"))
    )
    world.start(STOCK, user="restricted")
    verdict = world.await_verdict(monitor, False)
    assert verdict["reason"] == "SecretForbidden"
    assert condition(world.await_status(), "Ready")["status"] == "True"
    run_command_in(world, verdict["message"], tmp_path)
    world.await_verdict(monitor, True)
    assert world.copied() == {"secret_shop_token_token": "one"}

    world.patch(operator_config(), exports=[{"url": "http://127.0.0.1:1/", "authorization": bearer("store")}])
    assert condition(world.await_failure("credentials secret"), "Ready")["reason"] == "SecretForbidden"


def test_no_monitor_may_read_collection_nor_a_tenant_the_operatorconfigs_credentials(world):
    thieves = [
        pod_monitoring("a", "gmp-system", authorization=bearer("collection", COPIED_KEY)),
        pod_monitoring("b", "gmp-public", authorization=bearer("gcp-key", "key.json")),
    ]
    world.create(GOOGLE_KEY, gcp_key(**{"key.json": "one"}), *thieves)
    world.start()
    assert [world.await_verdict(thief, False)["reason"] for thief in thieves] == ["SecretForbidden"] * 2
    assert "kubernetes_secrets" not in world.config()


def run_command_in(world, message, folder):
    env = {"PATH": f"{program('kubectl').parent}:/usr/bin:/bin", "KUBECONFIG": world.plane.kubeconfig(), "HOME": folder}
    subprocess.run(re.search("kubectl .*", message)[0], shell=True, check=True, cwd=folder, env=env)


def allow_all_but_secrets_outside_gmp_system(world):
    def grant(kind, namespace, *rules):
        api = "rbac.authorization.k8s.io"
        reference = {"apiGroup": api, "kind": kind, "name": "operator"}
        subjects = [{"kind": "User", "name": "restricted"}]
        world.create(
            resource(f"{api}/v1", kind, namespace, "operator", rules=[{"verbs": ["*"], **rule} for rule in rules]),
            resource(f"{api}/v1", f"{kind}Binding", namespace, "operator", roleRef=reference, subjects=subjects),
        )

    grant("Role", "gmp-system", {"apiGroups": ["*"], "resources": ["*"]})
    monitors = {"apiGroups": ["monitoring.googleapis.com"], "resources": ["*"]}
    grant("ClusterRole", "", monitors, {"apiGroups": [""], "resources": ["events"]})
