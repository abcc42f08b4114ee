"""Each check warns of its mistake, and of nothing that works."""

import re
from pathlib import Path

import pytest

from monitoring.kinds.rules.checks.registry import AMONG_OBJECTS, OF_ONE_RULE
from tests.coreos.cluster_files import config, pod, pod_monitor, probe, scrape_config, service, service_monitor
from tests.explain.commands import answer, monitor, run
from tests.rules.objects import alert, record, rules

FLAGS = ("--collector=prometheus", "--cluster=prod")


def warnings(*objects, flags=(), trusted=(), settings=None):
    found = answer("explain", "-f", "-", *FLAGS, *flags, objects=[config(trusted, **settings or {}), *objects])
    links = [link for chain in found["monitors"] for link in chain["links"] if link["name"] == "checks"]
    assert links, found
    return [detail for link in links for detail in link["details"]]


def own(*entries, **more):
    return rules(*entries, kind="PrometheusRule", **more)


def noted(expr, text):
    return alert(expr, annotations={"summary": text})


def labelled(text, expr="depth > 5", **more):
    return alert(expr, labels={"depth": text}, **more)


def scraped(*objects, **endpoint):
    return [*objects, service_monitor({"port": "prom", **endpoint}), service(), pod()]


def keeps(action, regex):
    return [{"action": action, "sourceLabels": ["__name__"], "regex": regex}]


@pytest.mark.parametrize(
    ("rule", "check", "words"),
    [
        (alert("holt_winters(a[1h], 0.5, 0.5) > 5"), "missing-function", "no holt_winters"),
        (alert("histogram_count(a </ 5) > 1"), "missing-function", "no operator </"),
        (alert('a_bucket{le="1"} < 1'), "respelled-number", 'as le="1.0"'),
        (alert('a_bucket{le=~"0.5|10"} < 1'), "respelled-number", 'as le="10.0"'),
        (alert('a_bucket{le="0.50"} < 1'), "respelled-number", 'as le="0.5"'),
        (alert('a_bucket{le="2500000"} < 1'), "respelled-number", 'as le="2.5e+06"'),
        (alert('pause{quantile!="1"} > 1'), "respelled-number", 'as quantile="1.0"'),
        (alert("rate(sum(a)[1m:1m]) > 1"), "short-subquery", "[1m:1m] has under two samples"),
        (labelled("{{ $value }}", **{"for": "5m"}), "value-in-label", "`for` never completes"),
        (labelled('{{ .Value | printf "%.1f" }}'), "value-in-label", "starts another"),
        (labelled("{{ $v := $value }}{{ humanize $v }}"), "value-in-label", "changes with $value"),
        (record(labels={"a": "{{ $labels.job }}"}), "recording-template", "not templates"),
        (noted("up", "{{ .Annotations.title }}"), "unknown-field", "no field Annotations"),
        (noted("up", "{{ if .labels.pod }}a{{ end }}"), "unknown-field", "no field labels"),
        (noted("up", '{{ range query "a" }}{{ .pod }}{{ end }}'), "unknown-field", "a query's result has no field pod"),
        (noted("up", "{{ $labels.app.name }}"), "unknown-field", 'index $labels "app.name"'),
        (noted("sum by (job) (a) > 5", "{{ $labels.pod }}"), "dropped-label", "sum by (job) drops it"),
        (noted("max without (pod) (a)", '{{ index .Labels "pod" }}'), "dropped-label", "max without (pod) drops it"),
        (noted("a / on (job) b > 1", "{{ .Labels.pod | toUpper }}"), "dropped-label", "/ on (job) drops it"),
        (noted('absent(up{job=~"a"})', "{{ $labels.job }}"), "dropped-label", "absent keeps only"),
        (noted("sum(a) or count(b)", "{{ $labels.pod }}"), "dropped-label", "sum with no by ()"),
        (alert('absent(up{job="apiserver"} == 1)'), "hidden-by-scope", "always fires; ask for shop to be added to sou"),
        (alert("node_load1 > 9"), "hidden-by-scope", "of node-exporter have no namespace shop"),
        (alert('kube_node_info{job="kube-state-metrics"}'), "hidden-by-scope", "cannot fire"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_mistake_in_one_rule_gets_one_warning(rule, check, words):
    [warning] = warnings(own(rule))

    assert (warning.endswith(f"[{check}]"), words in warning) == (True, True), warning


@pytest.mark.parametrize(
    "rule",
    [
        *map(alert, ('a_bucket{le=~"1(\\\\.0)?"}', 'a_bucket{le="0.25"}', 'a_bucket{le="+Inf"}', 'a:b{le="1"}')),
        *map(alert, ('a_bucket{le=~"1|1.0"}', "rate(sum(a)[2m:1m])", 'lag{cluster="orders-db"} > 300', "a @ 100s")),
        *map(
            alert, ("container_memory_rss > 1", "kube_pod_info", "kubelet_volume_stats_used_bytes", "node_load1 or a")
        ),
        labelled("{{ if gt $value 9.0 }}high{{ else }}low{{ end }}"),
        labelled("{{ $value }}", "up == 0"),
        noted("a > 1", "{{ $value }} {{ .ExternalURL }} {{ with $labels }}{{ .pod }}{{ end }}"),
        noted(
            "a", '{{ range $k, $v := $labels }}{{ $v }}{{ end }}{{ with query "b" | first }}{{ .Labels.c }}{{ end }}'
        ),
        noted("sum(a)", '{{ if $labels.pod }}{{ $labels.pod }}{{ end }}{{ or $labels.job "none" }}'),
        noted("sum by (job) (a) * on (job) group_left (pod) b", "{{ $labels.pod }}"),
        noted("sum(a) or b", "{{ $labels.pod }}"),
        noted("topk(3, a) and on () sum(b)", "{{ $labels.pod }}"),
        noted('label_replace(sum(a), "pod", "x", "", "")', "{{ $labels.pod }}"),
        noted('count_values("pod", a)', "{{ $labels.pod }}"),
        noted('absent(up{job="a"})', "{{ $labels.job }} in {{ $labels.namespace }}"),
        alert(labels={"namespace": "{{ .Labels.namespace }}", "cluster": "{{ $externalLabels.cluster }}"}),
        alert(labels={"app.kubernetes.io/name": "web"}, annotations={"runbook-url": "https://example.com"}),
        record(name="http.requests:rate5m"),
    ],
    ids=lambda rule: rule["expr"][:30],
)
def test_a_rule_that_works_gets_no_warning(rule):
    assert warnings(own(rule)) == []


def test_what_depends_on_the_collector_or_on_trust_is_no_mistake_elsewhere():
    assert warnings(own(alert('a_bucket{le="1"}')), flags=["--prometheus-version=2"]) == []
    assert warnings(own(alert("node_load1 > 9")), trusted=["shop"]) == []
    assert warnings(own(alert("node_load1 > 9")), monitor("node-exporter")) == []


SLOW = own(record("sum(cost)", "cost:sum"), name="slow", interval="15m")


@pytest.mark.parametrize(
    ("objects", "check", "words"),
    [
        (
            scraped(own(alert('rate(a{job="web"}[1m])')), interval="1m"),
            "short-range",
            "scraped every 1m, so rate over [1m] has under two samples; use [4m]",
        ),
        (scraped(own(alert("increase(a[45s])"))), "short-range", "often has under two samples"),
        ([own(alert('max_over_time(a{job="web"}[1m])')), monitor(interval="2m")], "short-range", "often has no sample"),
        ([own(alert('up{job="web"} == 0')), monitor(interval="10m")], "short-range", "it is stale"),
        ([SLOW, own(alert("cost:sum > 5"))], "short-range", "recorded every 15m, so it is stale"),
        ([own(record("sum(a)", "a:sum"), alert("deriv(a:sum[1m])"))], "short-range", "recorded every 1m"),
        (
            scraped(own(alert('up{job="web-metrics"} == 0'))),
            "unknown-job",
            'gives job="web-metrics", so this alert cannot fire; the nearest is "web"',
        ),
        ([own(alert('absent(up{job="m"})')), pod_monitor()], "unknown-job", "always fires"),
        ([own(alert('a{job=~"db.*"}')), scrape_config(jobName="outside")], "unknown-job", 'job=~"db.*"'),
        ([own(alert('probe_success{job="site"}')), probe()], "unknown-job", "no monitor here"),
        (
            scraped(own(alert("go_threads > 9")), metricRelabelings=keeps("drop", "go_.*")),
            "dropped-metric",
            "drops go_threads",
        ),
        (scraped(own(alert('b{job="web"}')), metricRelabelings=keeps("keep", "a")), "dropped-metric", "drops b"),
        (scraped(own(alert('a{job="web",service="api"}'))), "target-label", 'they have service="web"'),
        (scraped(own(alert('up{job="web",app="web"} == 0'))), "target-label", "they have no label app"),
        (
            [own(record("sum by (job) (a)"), record("count by (job) (a)"))],
            "same-series",
            'rules[1].record: in "job:up:sum", this rule and spec.groups[0].rules[0] write',
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_rule_that_does_not_fit_the_other_objects_gets_one_warning(objects, check, words):
    [warning] = warnings(*objects)

    assert (warning.endswith(f"[{check}]"), words in warning) == (True, True), warning


@pytest.mark.parametrize(
    "objects",
    [
        scraped(own(alert('rate(a{job="web"}[1m])'))),
        [*scraped(own(alert("rate(a[1m])")), interval="1m"), monitor("fast", interval="15s")],
        scraped(own(alert("rate(container_cpu_usage_seconds_total[1m])")), interval="5m"),
        [SLOW, own(alert("last_over_time(cost:sum[30m]) > 5"))],
        [own(record("sum(cost)", "cost:sum"), alert("cost:sum > 5"), interval="15m")],
        [own(alert('up{job="web"} == 0'))],
        [own(alert('up{job="api"} == 0')), service_monitor()],
        scraped(own(alert('kube_pod_info{job="kube-state-metrics"}'))),
        scraped(own(alert('up{job="web"} or up{job="old"}'))),
        scraped(own(alert('pushed{job="batch"}')), honorLabels=True),
        scraped(own(alert('up{job="api"}')), relabelings=[{"targetLabel": "job", "replacement": "api"}]),
        scraped(own(alert('up{job="x"}')), relabelings=[{"targetLabel": "job", "sourceLabels": ["pod"]}]),
        [own(alert('up{job="web"}')), service_monitor(), service(selector={})],
        [own(alert('up{job="db"}')), scrape_config(staticConfigs=[{"targets": ["a.b:1"], "labels": {"job": "db"}}])],
        scraped(own(alert('up{job="web"}'), alert("other")), metricRelabelings=keeps("keep", "a")),
        scraped(own(alert('a{job="web",code="500",service="web"}'))),
        [own(record("sum(a)", labels={"k": "a"}), record("sum(b)", labels={"k": "b"}))],
        [own(*(record(f'sum by (code) (a{{code=~"{each}.."}})') for each in "25"))],
        [own(record("a > 0"), record("a == 0"))],
        [own(record()), own(record(), namespace="bank")],
    ],
)
def test_a_rule_that_fits_the_other_objects_gets_no_warning(objects):
    assert warnings(*objects) == []


def test_two_objects_that_write_one_series_each_name_the_other():
    first, second = warnings(own(record(), name="a"), rules(record(), name="b"))

    assert ("of Rules/shop/b write" in first, "of PrometheusRule/shop/a write" in second) == (True, True)


def test_the_kubelets_interval_counts_for_its_metrics():
    settings = {"collection": {"kubeletScraping": {"interval": "1m"}}}

    [warning] = warnings(own(alert("rate(container_cpu_usage_seconds_total[1m]) > 1")), settings=settings)

    assert "is scraped every 1m" in warning


def test_one_rule_can_be_named():
    objects = [config(), own(alert("node_load1", "Load"), alert("node_load5", "Other"))]

    def explain(*words):
        return run("explain", "-f", "-", *FLAGS, *words, objects=objects)

    text = explain("promrule/web", "--rule=Load").stdout
    assert ("node_load1" in text, "node_load5" in text) == (True, False)
    assert 'has no rule "Lod"; did you mean "Load"?' in explain("promrule/web", "--rule=Lod").stderr
    assert "--rule needs the rule's object" in explain("--rule=Load").stderr


def test_the_manual_has_a_row_for_each_check():
    page = (
        (Path(__file__).parents[2] / "docs/rule-checks.md").read_text().partition("## Checks")[2].partition("\n## ")[0]
    )

    assert sorted(re.findall(r"(?m)^\| `([a-z-]+)`", page)) == sorted([*OF_ONE_RULE, *AMONG_OBJECTS])
