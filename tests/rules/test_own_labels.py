"""Rules that name a series' own `cluster` label, and templates that build a query, on a real Prometheus."""

import json
import subprocess
from contextlib import closing

import pytest
import yaml

from promstage.sandbox.processes import Processes
from tests.rules.objects import alert, first_rule, groups, record, rules
from tests.rules.test_prometheus import SCOPE, evaluate, start
from tests.support.programs import PROMETHEUS_3

pytestmark = pytest.mark.programs

OWN = ("orders", "users")


@pytest.fixture(scope="module")
def stores():
    """The series as prometheus-operator's Prometheus has them, and as a store that several clusters share has them."""
    plain = [{"namespace": "shop"} | ({"cluster": each} if each else {}) for each in ("", *OWN)]
    stored = [SCOPE | ({"exported_cluster": each} if each else {}) for each in ("", *OWN)]
    foreign = [SCOPE | {"exported_cluster": "orders"} | other for other in ({"cluster": "far"}, {"namespace": "bank"})]
    with closing(Processes()) as processes:
        yield start(processes, PROMETHEUS_3, "plain", plain), start(processes, PROMETHEUS_3, "stored", stored + foreign)


def as_plain(result):
    sample = json.loads(result)
    labels = {name: value for name, value in sample["metric"].items() if name != "cluster"}
    return sorted((name.removeprefix("exported_"), value) for name, value in labels.items()), sample["value"]


@pytest.mark.parametrize(
    "expr",
    [
        *(f"count by (cluster) (a{{{each}}})" for each in ('cluster="orders"', 'cluster=~"u.*"', 'cluster=""')),
        *(f"count by (cluster) (a{{{each}}})" for each in ('cluster!="orders"', 'cluster!~"u.*"', 'cluster=~".*"')),
        "count without (cluster) (a)",
        "count by (cluster, pod) (a) * on (cluster) group_left () count by (cluster) (b:c)",
        'count(a) * on () group_right () count by (cluster) (a) / ignoring (cluster) group_left () count(a{pod="x"})',
        'count by (pod) (a) * on () group_left (cluster) count by (cluster) (a{cluster="users"})',
        'count by (db) (label_replace(a{cluster=~"o.*|u.*"}, "db", "$1", "cluster", "(.*)s"))',
        'count by (cluster) (label_join(label_replace(a{cluster="users"}, "cluster", "$1", "pod", "(.*)"),'
        ' "cluster", "-", "cluster", "pod"))',
        'count by (cluster) (absent(a{cluster="gone"}))',
    ],
)
def test_a_rule_gives_what_it_gives_under_prometheus_operator(stores, expr):
    plain, stored = stores
    published = first_rule(rules(record(expr), kind="PrometheusRule"))["expr"]

    expected = [(sorted(each["metric"].items()), each["value"]) for each in map(json.loads, evaluate(plain, expr))]

    assert expected
    assert sorted(map(as_plain, evaluate(stored, published))) == sorted(expected)


def expanded(tmp_path, template, labels, series, expected):
    """promtool runs the alert on one series with these labels, beside the other series."""
    obj = rules(alert("failing", annotations={"text": template}), kind="PrometheusRule")
    (tmp_path / "rules.yaml").write_text(json.dumps({"groups": groups(obj)}))
    inputs = [
        {
            "series": name + "{" + ",".join(f"{k}={json.dumps(v)}" for k, v in (SCOPE | own).items()) + "}",
            "values": value,
        }
        for name, own, value in [("failing", labels, "1"), *series]
    ]
    alerts = [{"exp_labels": SCOPE | labels, "exp_annotations": {"text": expected}}]
    test = {"input_series": inputs, "alert_rule_test": [{"eval_time": "0m", "alertname": "Down", "exp_alerts": alerts}]}
    (tmp_path / "test.yaml").write_text(yaml.dump({"rule_files": ["rules.yaml"], "tests": [test]}))
    done = subprocess.run(
        [PROMETHEUS_3.promtool, "test", "rules", tmp_path / "test.yaml"], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize(
    "query",
    [
        """printf "info{pod='%s'}" $labels.pod | query""",
        """query (printf "info{pod=%q}" .Labels.pod)""",
        """$labels.pod | printf "info{pod=~`%v`}" | query""",
        """(print `info{pod="` $labels.pod `"}`) | query""",
    ],
)
@pytest.mark.parametrize("quote", [None, "'", '"', "`"])
def test_a_built_query_finds_its_own_series_and_no_value_leads_it_to_another(tmp_path, query, quote):
    pod = f"x{quote}}} or info or info{{pod={quote}x" if quote else "web"
    series = [("info", {"pod": "web"}, "7"), ("info", {"pod": "web", "namespace": "bank"}, "9")]

    expanded(
        tmp_path,
        f"[{{{{ range {query} }}}}{{{{ .Value }}}}{{{{ end }}}}]",
        {"pod": pod},
        series,
        "[]" if quote else "[7]",
    )


@pytest.mark.parametrize(("own", "expected"), [("orders", "orders has 2"), ("", "clu has 5")])
def test_a_template_reads_and_queries_by_the_series_own_cluster(tmp_path, own, expected):
    template = (
        """{{ $labels.cluster }} has {{ printf "sum(disks{cluster='%s'})" .Labels.cluster | query | first | value }}"""
    )
    series = [
        ("disks", {"exported_cluster": name} if name else {}, count)
        for name, count in (("orders", "2"), ("users", "3"), ("", "5"))
    ]

    expanded(tmp_path, template, {"exported_cluster": own} if own else {}, series, expected)
