"""Rules and paths that load but cannot do what they say get a warning, and their rendering stays as it is."""

import pytest

from tests.monitoring.build import job, nodes, pods, relabeling, rendered


def named(action, regex):
    return {"action": action, "sourceLabels": ["__name__"], "regex": regex}


def writing(source="a", target="b", **fields):
    return {"sourceLabels": source.split(), "targetLabel": target, **fields}


def warnings(monitor, config=None):
    result = rendered(monitor, config)
    assert result.rejection is None
    return [str(each).removeprefix("spec.endpoints[0].") for each in result.warnings]


@pytest.mark.parametrize(
    ("rule", "field", "words"),
    [
        (named("keep", "orders_total|\nrefunds_total"), "regex", "has a line break inside"),
        (named("keep", "orders_total| refunds_total"), "regex", "has a space, which no metric name has"),
        (named("keep", "orders_total,refunds_total"), "regex", "has a comma"),
        (named("drop", "kube-state.*"), "regex", "has a -"),
        (named("drop", r"http\.server.*"), "regex", "has a dot"),
        (named("drop", 'up{job="a"}'), "regex", "has a {"),
        (named("drop", "/go_.*/"), "regex", "has a /"),
        (named("drop", "go_*"), "regex", "is not a wildcard"),
        (named("drop", "(go_*|process_.*)"), "regex", "is not a wildcard"),
        (named("drop", "^go_"), "regex", "must match the whole metric name"),
        (named("drop", ""), "regex", "drops every series"),
        ({"action": "keep", "sourceLabels": ["a"]}, "regex", "keeps every series"),
        ({"action": "labeldrop", "regex": "pod-template-hash"}, "regex", "which no label name has"),
        ({"action": "labeldrop", "regex": "__n.*"}, "regex", "labeldrop removes __name__"),
        (
            {"action": "labelkeep", "regex": "project_id|location|cluster|namespace|job|instance|__address__|code"},
            "regex",
            "add __name__ to the regex",
        ),
        ({"action": "keep", "sourceLabels": ["code"], "regex": "200 | 404"}, "regex", "a space beside a |"),
        ({"action": "drop", "sourceLabels": ["__name__", "le"], "regex": "latency_bucket"}, "regex", 'joined with ";"'),
        ({"action": "keep", "regex": "up"}, "sourceLabels", "is missing"),
        (writing("__meta_kubernetes_pod_name"), "sourceLabels", "discovery's labels are gone"),
        (writing("__address__"), "sourceLabels", "is always empty"),
        (writing("__name_"), "sourceLabels", "the metric's name is __name__"),
        (writing(regex="(.+)", replacement="$2"), "replacement", "the regex has no such group"),
        (writing(regex="(.+)", replacement="${rest}"), "replacement", "the regex has no such group"),
        (writing(regex="(.+)", replacement="$1_total"), "replacement", "write ${1}_total"),
        (writing(regex="(.+)", replacement=r"\1"), "replacement", "write $1 for a group"),
        (writing(regex="anon-.+"), "regex", "has no group for $1"),
        (writing(regex="anon-(.+)", replacement=""), "replacement", '"" is read as the default'),
        (writing("zone rack", separator=""), "separator", '"" is read as the default'),
        (writing(regex="", replacement="none"), "regex", '"" is read as the default'),
        ({"targetLabel": "__name__"}, "replacement", "loses its name"),
    ],
)
def test_a_rule_that_cannot_work(rule, field, words):
    [warning] = warnings(relabeling(rule))
    assert warning.startswith(f"metricRelabeling[0].{field}: ")
    assert words in warning


@pytest.mark.parametrize(
    "rules",
    [
        [named("drop", "go_.*|process_(cpu|open)_.+|a:b:c")],
        [named("keep", r"(?i)[a-z-]+_\d{1,3}|x-?y|(kube_|node_).+")],
        [named("keep", "__name__|up")],
        [{"action": "drop", "sourceLabels": ["__name__", "le"], "regex": r"latency_bucket;(0\.1|1\.5)"}],
        [{"action": "drop", "sourceLabels": ["a", "b"], "regex": "x.+"}],
        [{"action": "drop", "sourceLabels": ["a", "b"], "separator": "@", "regex": "x@y"}],
        [{"action": "drop", "sourceLabels": ["path"], "regex": "/api/v1-beta/.*"}],
        [writing(regex="(?P<first>.)(.*)", replacement="${first}_$2$$3$0")],
        [writing("a", "__tmp"), writing("__tmp", "b"), {"action": "labeldrop", "regex": "__tmp"}],
        [writing("a", "a", regex="anon-.+", replacement="")],
        [{"targetLabel": "a", "replacement": ""}],
        [{"targetLabel": "node", "replacement": "$(NODE_NAME)"}],
    ],
)
def test_sound_rules_get_no_warning(rules):
    assert warnings(relabeling(*rules)) == []


def test_a_source_that_an_earlier_rule_removed():
    [warning] = warnings(relabeling({"action": "labeldrop", "regex": "a"}, writing("a")))
    assert warning.startswith("metricRelabeling[1].sourceLabels: a is always empty, since an earlier rule removes it")


def test_a_dot_is_fine_where_utf8_names_are_on():
    assert warnings(relabeling(named("drop", r"http\.server.*")), {"collection": {"utf8Names": True}}) == []


def test_an_empty_replacement_is_still_rendered_as_the_default():
    [rule] = job(relabeling(writing(regex="anon-(.+)", replacement="", separator="")))["metric_relabel_configs"]
    assert rule == {"action": "replace", "source_labels": ["a"], "regex": "anon-(.+)", "target_label": "b"}


@pytest.mark.parametrize(
    ("monitor", "start"),
    [
        (pods({"path": "/stats?format=prometheus"}), "path: has a query"),
        (pods({"path": "http://web:8080/metrics"}), "path: is a whole URL"),
        (pods({"path": "/metrics "}), 'path: "/metrics " is sent with its # or space escaped'),
        (pods({"interval": "500ms"}), "interval: 500ms is raised to 1s"),
        (pods({"interval": "500ms"}, namespace=""), "interval: 500ms is under a second"),
        (nodes({"path": "/metrics/cadvisor"}), "scheme: is http when left out"),
    ],
)
def test_an_endpoint_that_cannot_work(monitor, start):
    [warning] = warnings(monitor)
    assert warning.startswith(start)


def test_the_advice_for_labelkeep_keeps_the_metrics_name():
    rejection = rendered(relabeling({"action": "labelkeep", "regex": "code"})).rejection
    assert rejection.cause.endswith("add them and __name__ to the regex")
