"""The output `rules` on a real API server."""

import subprocess
from base64 import b64decode

import yaml

from monitoring.kinds.crds import definitions
from tests.rules.objects import EVALUATOR_CONFIG, RULES_GENERATED, alert, rules
from tests.support.invariants import condition
from tests.support.objects import bearer, operator_config, pod_monitoring, resource, secret
from tests.support.world import PROMSTAGE, until

ALERTMANAGER = resource("v1", "Secret", "gmp-system", "alertmanager")
RULES_SECRET = resource("v1", "Secret", "gmp-system", "rules")
ROUTE = "route: {receiver: team}\nreceivers: [{name: team}]\n"


def workload(kind, name, replicas):
    labels = {"app.kubernetes.io/name": name}
    template = {"metadata": {"labels": labels}, "spec": {"containers": [{"name": name, "image": name}]}}
    spec = {"replicas": replicas, "selector": {"matchLabels": labels}, "template": template}
    return resource("apps/v1", kind, "gmp-system", name, spec=spec)


def workloads(replicas):
    return [workload("Deployment", "rule-evaluator", replicas), workload("StatefulSet", "alertmanager", replicas)]


def mark_evaluator_ready(world):
    world.patch(workloads(1)[0], "status", status={"replicas": 1, "readyReplicas": 1})


def replicas(world):
    return [world.get(each)["spec"]["replicas"] for each in workloads(0)]


def rules_ready(world, holds):
    def found():
        entry = condition(world.status(), "RulesReady")
        return entry and holds(entry) and entry

    return until(found)


def is_published(entry):
    return entry["status"] == "True" and entry["message"].startswith("published")


def secret_text(world, obj, key):
    return b64decode((world.get(obj) or {}).get("data", {}).get(key, "")).decode()


def test_rules_are_published_and_counted_and_a_bad_object_is_rejected_alone(world):
    good, bad = rules(), rules(alert("sum(up"), namespace="bank")
    world.create(operator_config(), good, bad, rules(kind="ClusterRules"), *workloads(0))
    world.start()

    verdict = world.await_verdict(bad, False)
    world.await_verdict(good, True)

    assert verdict["reason"] == "RuleConfigError"
    assert verdict["message"].startswith('spec.groups[0].rules[0].expr: in "Down", at line 1, column 7: expected ")"')
    assert sorted(world.get(RULES_GENERATED)["data"]) == [
        "clusterrules__web.yaml",
        "empty.yaml",
        "rules__shop__web.yaml",
    ]
    assert rules_ready(world, lambda entry: entry["reason"] == "EvaluatorsNotReady")["status"] == "False"
    mark_evaluator_ready(world)
    ready = rules_ready(world, is_published)
    assert ready["message"].startswith("published 2 rules for 2 rule objects, 1 rejected")
    assert world.status()["outputs"][0]["monitors"] == {"accepted": 2, "rejected": 1, "jobs": 2}
    assert replicas(world) == [1, 1]
    assert yaml.safe_load(secret_text(world, ALERTMANAGER, "config.yaml"))["route"] == {"receiver": "noop"}

    for obj in (good, bad, rules(kind="ClusterRules")):
        world.delete(obj)

    until(lambda: replicas(world) == [0, 0])
    assert world.get(RULES_GENERATED)["data"] == {"empty.yaml": ""}


def test_a_fault_in_the_rules_settings_holds_no_scrape_config_back(world):
    world.create(operator_config(rules={"credentials": {"name": "gcp", "key": "json"}}), rules(), pod_monitoring())
    world.start()

    failed = rules_ready(world, lambda entry: entry["status"] == "False")

    assert "Secret gmp-public/gcp does not exist" in failed["message"]
    world.await_verdict(pod_monitoring(), True)
    assert condition(world.await_status(), "Ready")["status"] == "True"

    world.create(secret("gcp", "gmp-public", json="{}"))

    rules_ready(world, is_published)
    assert secret_text(world, RULES_SECRET, "secret_gmp-public_gcp_json") == "{}"
    thief = pod_monitoring("thief", "gmp-system", authorization=bearer("rules", "secret_gmp-public_gcp_json"))
    world.create(thief)
    assert world.await_verdict(thief, False)["reason"] == "SecretForbidden"


def test_alertmanagers_config_is_copied_and_a_broken_one_is_not(world):
    source = secret("alertmanager", "gmp-public", **{"alertmanager.yaml": ROUTE})
    world.create(operator_config(managedAlertmanager={"externalURL": "https://am.example"}), rules(), source)
    world.start()

    copied = until(lambda: secret_text(world, ALERTMANAGER, "config.yaml"))

    assert yaml.safe_load(copied) == yaml.safe_load(ROUTE) | {"google_cloud": {"external_url": "https://am.example"}}

    world.patch(source, stringData={"alertmanager.yaml": "route: [hunter2"})

    warned = rules_ready(world, lambda entry: "is not valid YAML at line 1" in entry["message"])
    assert "hunter2" not in warned["message"]
    assert secret_text(world, ALERTMANAGER, "config.yaml") == copied

    world.delete(source)

    until(lambda: "noop" in secret_text(world, ALERTMANAGER, "config.yaml"))


def test_a_prometheus_rule_follows_its_namespaces_trust_and_is_never_written_to(own_world):
    world, key = own_world, "prometheusrule__shop__web.yaml"
    crds = subprocess.check_output([*PROMSTAGE, "crds", "--prometheus-operator"], text=True)
    world.kubectl("apply", "--server-side", "-f", "-", stdin=crds)
    until(lambda: world.api.answers("/apis/monitoring.coreos.com/v1/prometheusrules"))
    good, bad = rules(kind="PrometheusRule"), rules(alert("sum("), kind="PrometheusRule", name="bad")
    before = world.create(operator_config(sources={"prometheusOperator": {"enabled": True}}), good, bad)[1:]
    world.start("--collector=prometheus")

    until(lambda: 'namespace=\\"shop\\"' in world.config_text(key, RULES_GENERATED))
    (rejected,) = world.await_status(lambda status: status.get("rejectedObjects"))["rejectedObjects"]
    assert (rejected["object"], rejected["reason"]) == ("PrometheusRule/shop/bad", "RuleConfigError")

    world.patch(operator_config(), sources={"trustedNamespaces": ["shop"]})

    until(lambda: "namespace" not in world.config_text(key, RULES_GENERATED))
    assert "Down" in world.config_text(key, RULES_GENERATED)
    assert [world.get(good), world.get(bad)] == before


FROZEN = [
    {**RULES_GENERATED, "data": {"empty.yaml": "", "rules__shop__web.yaml": "old", "rules__shop__odd.yaml": "old"}},
    {**EVALUATOR_CONFIG, "data": {"config.yaml": "old"}},
    {**RULES_SECRET, "stringData": {"secret_gmp-public_gcp_json": "old"}},
    {**ALERTMANAGER, "stringData": {"config.yaml": "old"}},
]


def test_without_rule_objects_nothing_of_the_rules_is_written_or_reported(rough_world):
    world = rough_world
    for crd in (each for each in definitions() if each["spec"]["names"]["kind"] in ("Rules", "GlobalRules")):
        world.kubectl("delete", "crd", crd["metadata"]["name"])
    before = world.create(operator_config(rules={"generatorUrl": "http://g/"}), *FROZEN, *workloads(1))[1:]
    operator = world.start()

    status = world.await_status()
    world.await_quiet()

    assert [world.get(each) for each in (*FROZEN, *workloads(1))] == before
    assert (condition(status, "RulesReady"), status.get("outputs")) == (None, None)
    assert "rule" not in operator.log().lower()


def test_a_takeover_keeps_what_it_cannot_write_itself(world):
    odd = rules(alert(annotations={"text": '{{ define "a" }}{{ end }}'}), name="odd")
    world.create(operator_config(), *FROZEN, *workloads(1), rules(), odd)
    mark_evaluator_ready(world)
    world.start()

    ready = rules_ready(world, is_published)

    assert "rules-generated/rules__shop__odd.yaml, rule-evaluator/config.yaml" in ready["message"]
    assert "Down" in world.config_text("rules__shop__web.yaml", RULES_GENERATED)
    assert world.config_text("rules__shop__odd.yaml", RULES_GENERATED) == "old"
    assert world.config_text("config.yaml", EVALUATOR_CONFIG) == "old"
    assert secret_text(world, RULES_SECRET, "secret_gmp-public_gcp_json") == "old"
    assert secret_text(world, ALERTMANAGER, "config.yaml") == "old"
    assert replicas(world) == [1, 1]

    world.replace_spec(rules(name="odd"))
    world.replace_spec(rules(alert("sum(")))
    world.patch(operator_config(), rules={"generatorUrl": "http://g/"})

    rules_ready(world, lambda entry: "1 rejected" in entry["message"] and "kept" not in entry["message"])
    until(lambda: sorted(world.get(RULES_GENERATED)["data"]) == ["empty.yaml", "rules__shop__odd.yaml"])
    assert "Down" in world.config_text("rules__shop__odd.yaml", RULES_GENERATED)
    assert "http://g/" in world.config_text("config.yaml", EVALUATOR_CONFIG)
