"""The rule files, their limits, and the evaluators' configs."""

import random
import subprocess
from dataclasses import replace

import pytest
import yaml

from monitoring.common.problems import Invalid
from monitoring.credentials.references import ObjectName
from monitoring.limits.sizes import STORED_LIMIT
from tests.rules.objects import (
    GOOGLE,
    STOCK,
    alert,
    alerting,
    build,
    files,
    first_rule,
    record,
    rejection,
    rejections,
    rules,
)
from tests.support.world import PROMSTAGE


def test_each_object_has_a_file_and_a_bad_one_stops_no_other():
    kinds = ("Rules", "ClusterRules", "GlobalRules", "PrometheusRule")

    stored = build(*(rules(kind=kind) for kind in kinds), rules(alert("sum("), name="bad"))

    assert list(files(stored)) == [
        *("clusterrules__web.yaml", "empty.yaml", "globalrules__web.yaml"),
        *("prometheusrule__shop__web.yaml", "rules__shop__web.yaml", "config.yaml"),
    ]
    assert stored.config.counts == (4, 1, 4)


def test_long_names_still_give_distinct_keys_that_a_config_map_takes():
    keys = [key for key in files(build(rules(name="a" * 252 + "b"), rules(name="a" * 253))) if "__" in key]

    assert len(keys) == 2
    assert max(map(len, keys)) <= 253


def test_text_that_a_reloader_would_expand_stays_text():
    obj = rules(alert(annotations={"run": "echo $(HOME)"}))

    text = files(build(obj))["rules__shop__web.yaml"]

    assert "$(" not in text
    assert first_rule(obj)["annotations"] == {"run": "echo $(HOME)"}


def test_a_namespace_over_its_limit_loses_its_newest_objects():
    objects = [rules(alert(), record(), name=name) for name in ("old", "new")]

    stored = build(*objects, rules(namespace="bank"), options=replace(STOCK, max_namespace_rules=3))

    assert list(rejections(stored)) == ["Rules/shop/new"]
    assert "its limit of 3 rules" in rejections(stored)["Rules/shop/new"]


def test_a_namespace_whose_rules_run_too_often_loses_its_newest_objects():
    fast = [rules(*[alert()] * 60, name=name, interval="1s") for name in ("old", "new")]
    objects = [*fast, rules(*[alert()] * 600, name="slow"), rules(*[alert()] * 100, namespace="bank", interval="1s")]

    rejected = rejections(build(*objects))

    assert list(rejected) == ["Rules/shop/new"]
    assert "its limit of 100 rule evaluations per second" in rejected["Rules/shop/new"]
    assert rejections(build(*objects, options=replace(STOCK, max_namespace_rule_rate=130))) == {}
    assert rejections(build(*objects, options=GOOGLE)) == {}


@pytest.mark.parametrize(("limit", "is_rejected"), [(3, True), (4, False)])
def test_each_group_counts_with_its_own_interval(limit, is_rejected):
    obj = rules(*[alert(annotations={"a": '\n  interval: "1s"\n  - '})] * 60, kind="PrometheusRule")
    obj["spec"]["groups"] += [
        {"name": "empty", "interval": "1s"},
        {"name": "fast", "interval": "1s500ms", "rules": [alert()] * 3},
        {"name": "raised", "interval": "1ms", "rules": [alert()]},
    ]

    assert bool(rejection(obj, options=replace(STOCK, max_namespace_rule_rate=limit))) == is_rejected


def test_group_labels_that_multiply_past_the_limit_are_refused_before_they_are_written():
    obj = rules(*[alert()] * 3000, kind="PrometheusRule", labels={f"a{n}": "{{ 1 }}" for n in range(3000)})

    problem = build(obj).config.rejection("PrometheusRule/shop/web")

    assert (problem.path, problem.reason) == (("spec", "groups"), "LimitExceeded")


def test_the_namespace_that_fills_the_config_map_pays_for_it():
    noise = random.Random(1)
    hogs = [rules(alert(annotations={"a": noise.randbytes(100_000).hex()}), name=f"n{n:02}") for n in range(12)]

    stored = build(*hogs, rules(namespace="bank"), options=replace(GOOGLE, max_result_bytes=2**18))

    assert sorted(rejections(stored)) == [f"Rules/shop/n{n:02}" for n in range(9, 12)]
    assert stored.largest.gzipped
    assert STORED_LIMIT * 0.8 < stored.largest.size <= STORED_LIMIT


def test_render_prints_one_file_with_unique_group_names():
    manifests = yaml.dump_all([rules(), rules(namespace="bank")])

    printed = subprocess.check_output(
        [*PROMSTAGE, "render", "--for=rules", "--collector=prometheus", "--cluster=c", "-"], input=manifests, text=True
    )

    assert [group["name"] for group in yaml.safe_load(printed)["groups"]] == ["main", "Rules/shop/web/main"]


def key(name, key):
    return {"name": name, "key": key}


ALERTMANAGER = {
    "name": "main",
    "namespace": "ops",
    "port": 9093,
    "scheme": "https",
    "pathPrefix": "/am",
    "timeout": "30s",
    "authorization": {"type": "Bearer", "credentials": key("am", "token")},
    "tls": {"ca": {"configMap": key("am", "ca")}},
}
HTTP = {
    "authorization": {"type": "Bearer", "credentials_file": "/etc/secrets/secret_gmp-public_am_token"},
    "tls_config": {"ca_file": "/etc/secrets/configmap_gmp-public_am_ca"},
}


def test_googles_evaluator_gets_its_project_its_key_and_every_alertmanager():
    config = alerting(ALERTMANAGER, credentials=key("gcp", "key.json"), queryProjectID="all", generatorUrl="http://g/")
    services = {ObjectName("gmp-system", "alertmanager"): {"ports": [{"port": 9093}]}}

    written = yaml.safe_load(files(build(options=GOOGLE, config=config, services=services))["config.yaml"])

    credentials = {"credentials": "/etc/secrets/secret_gmp-public_gcp_key.json"}
    query = {"project_id": "all", "generator_url": "http://g/", **credentials}
    assert written["google_cloud"] == {"export": credentials, "query": query}
    assert written["global"] == {"external_labels": {"cluster": "clu", "location": "loc", "project_id": "proj"}}
    assert written["rule_files"] == ["/etc/rules/*.yaml"]
    managed, named = written["alerting"]["alertmanagers"]
    assert managed == {"static_configs": [{"targets": ["alertmanager.gmp-system:9093"]}]}
    assert [(rule["regex"], rule.get("replacement")) for rule in named.pop("relabel_configs")] == [
        ("main", None),
        (r"(.+):\d+", "$1:9093"),
    ]
    discovery = [{"role": "endpoints", "namespaces": {"names": ["ops"]}}]
    assert named == {
        **HTTP,
        "scheme": "https",
        "path_prefix": "/am",
        "timeout": "30s",
        "kubernetes_sd_configs": discovery,
    }


def test_a_missing_alertmanager_warns_and_the_rules_are_published():
    stored = build(rules(), config=alerting(ALERTMANAGER), services={ObjectName("ops", "main"): None})

    assert "Service ops/main does not exist" in str(stored.config.warnings[0])
    assert stored.config.counts.accepted == 1


@pytest.mark.parametrize(
    "change", [{"scheme": "ftp"}, {"timeout": "soon"}, {"tls": {"keySecret": key("a", "b")}}, {"name": "("}]
)
def test_a_setting_that_the_evaluator_would_refuse_fails_the_output(change):
    with pytest.raises(Invalid, match=rf"^rules.alerting.alertmanagers\[0\].{next(iter(change))}: "):
        build(options=GOOGLE, config=alerting(ALERTMANAGER | change))
