"""The parts of the evaluator's sidecar that need no program beside them."""

import asyncio
import json
import os
from dataclasses import replace

import pytest

from monitoring.credentials.references import ObjectName
from monitoring.outputs.rules.evaluator_config import AlertmanagerService, EvaluatorConfig
from promstage.sidecar.evaluator.budgets import Budget
from promstage.sidecar.evaluator.discovery import Discovery
from promstage.sidecar.evaluator.errors import LimitError
from promstage.sidecar.evaluator.results import check_of_rule, check_of_template
from promstage.sidecar.evaluator.retention import trim
from promstage.sidecar.evaluator.rules import translated
from promstage.sidecar.evaluator.store import Endpoints
from promstage.sidecar.evaluator.templates import adapted, changes_over_time
from tests.rules.objects import alert, alerting, build, files, record, rules
from tests.support.objects import resource

ALL_LABELS = '(query "promstage_external_labels" | first).Labels'


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("$externalLabels.env {{$externalLabels.env}}", '$externalLabels.env {{"prod"}}'),
        ("{{ toUpper (.ExternalLabels.env) }}{{ $.ExternalLabels.none }}", '{{ toUpper ("prod") }}{{ "" }}'),
        ('{{ index $externalLabels "env" }}', f'{{{{ index {ALL_LABELS} "env" }}}}'),
        ("{{.ExternalURL}}{{ pathPrefix }}", '{{"https://g/p"}}{{ "/p" }}'),
        ("{{ $labels.ExternalURL }}{{ (.Labels).ExternalLabels }}", None),
        ('{{ $externalURL := "own" }}{{ $externalURL }}', None),
        ('{{ query "up" }}{{ `a{b="c"}` | query }}', r'{{ query "up\n#1" }}{{ "a{b=\"c\"}\n#1" | query }}'),
    ],
)
def test_a_template_gets_the_external_values_and_its_queries_name_their_rule(template, expected):
    assert adapted(template, "1", {"env": "prod"}, "https://g/p") == (expected or template)


@pytest.mark.parametrize("template", ["{{ $value }}", "{{ . }}", "{{ $ }}", "{{ .Value }}", "{{ now }}"])
def test_a_label_that_reads_more_than_labels_counts_as_changing(template):
    assert changes_over_time(template)
    assert not changes_over_time("now {{ $labels.value }}")


def rules_of(obj, **config):
    (text,) = (text for name, text in files(build(obj)).items() if "__" in name)
    return list(translated(text.encode(), EvaluatorConfig(**config)).rules.values())


def test_only_a_tenants_rules_have_a_budget():
    assert rules_of(rules())[0].tenant == "shop"
    assert rules_of(rules(kind="ClusterRules"))[0].tenant == ""
    assert [rules_of(rules(), trusted_namespaces=[each])[0].tenant for each in ("shop", "*", "bank")] == [
        "",
        "",
        "shop",
    ]


def test_a_rule_keeps_its_id_when_another_is_added_before_it():
    (alone,), (_, second) = rules_of(rules(alert())), rules_of(rules(record(), alert()))

    assert alone.id == second.id != rules_of(rules(alert(), name="other"))[0].id


def warning(address):
    return f"receive series from Addr: {address} MinTime: 1 MaxTime: 2: rpc error"


@pytest.mark.parametrize(
    ("stores", "failing", "needs_gateway", "is_complete"),
    [
        ("a", "", False, True),
        ("a", "a", False, False),
        ("abc", "aa", False, True),
        ("abcd", "ab", False, False),
        ("abc", "aeg", False, True),
        ("abc", "g", True, False),
        ("abc", "x", False, False),
    ],
)
def test_an_answer_is_complete_while_every_sample_has_a_replica_that_answers(
    stores, failing, needs_gateway, is_complete
):
    warnings = ["PromQL info: metric might not be a counter", *map(warning, failing)]

    assert (not Endpoints(list(stores), ["e"], "g").missing(warnings, needs_gateway=needs_gateway)) == is_complete


def test_the_oldest_blocks_go_and_their_space_is_freed_once_rule_has_dropped_them(tmp_path):
    for name, end in ("B", 1), ("A", 2), ("C", 3), ("wal", None):
        (tmp_path / name).mkdir()
        (tmp_path / name / "data").write_bytes(bytes(1000))
        if end:
            (tmp_path / name / "meta.json").write_text(json.dumps({"maxTime": end}))

    with (tmp_path / "B/data").open() as held_open:
        trim(tmp_path, 3100, now=0)
        trim(tmp_path, 3100, now=200)
        assert sorted(each.name for each in tmp_path.iterdir()) == ["A", "B.tmp-for-deletion", "C", "wal"]
        assert os.fstat(held_open.fileno()).st_size == 1000

        trim(tmp_path, 3100, now=400)
        assert sorted(each.name for each in tmp_path.iterdir()) == ["A", "C", "wal"]
        assert os.fstat(held_open.fileno()).st_size == 0


@pytest.mark.parametrize(
    ("port", "address", "expected"),
    [
        ("web", "10.0.0.1", (80, "web")),
        (9093, "10.0.0.1", (80, "web")),
        (80, "10.0.0.1", (80, "web")),
        ("web", "None", (9093, "web")),
        (9093, "None", (9093, None)),
    ],
)
def test_an_alertmanagers_port_is_the_one_that_leads_to_its_pods(port, address, expected):
    service = {"clusterIP": address, "ports": [{"name": "web", "port": 80, "targetPort": 9093}]}
    config = alerting({"namespace": "ops", "name": "main", "port": port})

    text = files(build(config=config, services={ObjectName("ops", "main"): service}))["config.yaml"]

    (found,) = EvaluatorConfig.model_validate_json(text).alertmanagers
    assert (found.port, found.port_name) == expected


def test_every_pod_of_an_alertmanagers_service_is_found_once(world, service_account):
    def endpoint_slice(name, service, family, *addresses):
        ports = [{"name": "mesh", "port": 9094}, {"name": "web", "port": 9093}]
        endpoints = [{"addresses": [each], "conditions": {"ready": not index}} for index, each in enumerate(addresses)]
        made = resource("discovery.k8s.io/v1", "EndpointSlice", "shop", name, addressType=family, ports=ports)
        made["metadata"]["labels"] = {"kubernetes.io/service-name": service}
        world.create(made | {"endpoints": endpoints})

    endpoint_slice("a", "main", "IPv4", "192.0.2.1", "192.0.2.2")
    endpoint_slice("b", "main", "IPv6", "2001:db8::1")
    endpoint_slice("c", "main", "IPv4")
    endpoint_slice("d", "other", "IPv4", "192.0.2.3")

    service = AlertmanagerService(namespace="shop", name="main", port=80, port_name="web")

    assert asyncio.run(Discovery(service_account).addresses(service)) == {("192.0.2.1", 9093), ("192.0.2.2", 9093)}


def results(count):
    return {"resultType": "vector", "result": [{"metric": {"n": f"{n}"}} for n in range(count)]}


def test_results_that_templates_would_take_too_long_for_fail_and_cost_nothing():
    (rule,), budget = rules_of(rules()), Budget("shop", 1, 10**6)
    rule = replace(rule, result_seconds=0.1)

    with pytest.raises(LimitError, match="namespaceShare"):
        check_of_rule(rule, results(1300), "", 0, budget)
    check_of_rule(rule, results(1100), "", 0, budget)
    with pytest.raises(LimitError, match="namespaceShare"):
        check_of_template(rule, results(900), budget)


def test_the_text_of_all_of_a_namespaces_latest_results_is_bounded():
    first, second = rules_of(rules(*(alert(name=name, annotations={"a": "x" * 20_000}) for name in "AB")))
    budget = Budget("shop", 100, 10**6)

    for _ in range(3):
        check_of_rule(first, results(2000), "", 0, budget)
    with pytest.raises(LimitError, match="more than 64 MiB"):
        check_of_rule(second, results(2000), "", 0, budget)
    budget.keep_only({second.id})
    check_of_rule(second, results(2000), "", 0, budget)
