"""What each kind's rules may read and write, and what is rejected."""

import pytest

from tests.rules.objects import GOOGLE, alert, first_rule, groups, record, rejection, rules, warnings

OWN = 'cluster="clu",namespace="shop"'
AT = 'spec.groups[0].rules[0].expr: in "Down", at '


@pytest.mark.parametrize(
    ("written", "scoped"),
    [
        ("up", "up{OWN}"),
        ("up{}", "up{OWN}"),
        ('up{job="a",}', 'up{job="a",OWN}'),
        ('up{namespace="shop"}', 'up{namespace="shop",cluster="clu"}'),
        ('{"http.server.active"}', '{"http.server.active",OWN}'),
        ("sum by (up) (rate(a[5m] offset 1h)) / on (b) c", "sum by (up) (rate(a{OWN}[5m] offset 1h)) / on (b) c{OWN}"),
        ("a * on (x) group_left (y) (b)", "a{OWN} * on (x) group_left (y) (b{OWN})"),
        ("sum + offset offset 5m", "sum{OWN} + offset{OWN} offset 5m"),
        ('a{b="}#"} # c{d="e"}\nor f', 'a{b="}#",OWN} \nor f{OWN}'),
        ("a # {\n{b='c'}", "a \n{b='c',OWN}"),
        ("max_over_time(a:b[5m:1m])", "max_over_time(a:b{OWN}[5m:1m])"),
        ("vector(Inf) > NaN", "vector(Inf) > NaN"),
    ],
)
def test_the_scope_is_added_to_every_selector_and_the_rest_stays(written, scoped):
    assert first_rule(rules(alert(written)))["expr"] == scoped.replace("OWN", OWN)


@pytest.mark.parametrize(
    ("kind", "trusted", "scope"),
    [
        ("Rules", False, {"cluster": "clu", "namespace": "shop"}),
        ("ClusterRules", False, {"cluster": "clu"}),
        ("GlobalRules", False, {}),
        ("PrometheusRule", False, {"cluster": "clu", "namespace": "shop"}),
        ("PrometheusRule", True, {"cluster": "clu"}),
    ],
)
def test_each_kind_reads_and_writes_within_its_scope(kind, trusted, scope):
    rule = first_rule(rules(record("a{b='c'}"), kind=kind), trusted=trusted)

    assert rule.get("labels", {}) == scope
    assert rule["expr"] == "a{b='c'" + "".join(f',{name}="{value}"' for name, value in scope.items()) + "}"


@pytest.mark.parametrize(
    ("expr", "message"),
    [
        ("sum(a", 'line 1, column 6: expected ")", but found the end'),
        ("sum(\n  rate(a))", "line 2, column 8: rate takes a range vector here, not an instant vector; add a range"),
        ("ratee(a[5m])", 'line 1, column 1: "ratee" is not a stable PromQL function; did you mean "rate"?'),
        ("info(a)", 'line 1, column 1: "info" is not a stable PromQL function'),
        ('a{b="c" or namespace="bank"}', 'line 1, column 9: expected "," or "}", but found "or"'),
        (r'a{b=~"\d"}', r'line 1, column 6: ""\d"" has an unknown escape; double the backslash'),
        ('a{b=~"x)|(y"}', 'line 1, column 3: "x)|(y" has unbalanced brackets'),
        ('{job=~".*"}', "line 1, column 1: this selector matches every series"),
        ("a[5m]", "line 1, column 1: this gives a range vector"),
        ("(" * 5000 + "a" + ")" * 5000, "line 1, column 101: nests more than 100 levels deep"),
        ('a{namespace="bank"}', 'line 1, column 3: this object reads only namespace="shop", so namespace="bank" is'),
        ('a{"namespace"=~"shop"}', 'line 1, column 3: this object reads only namespace="shop"'),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_expression_is_rejected_with_its_rule_and_position(expr, message):
    assert rejection(rules(alert(expr))).startswith(AT + message)


@pytest.mark.parametrize("expr", ['{"a.b"}', "a > 5m", "rate(a[300])", "a @ 100s", "a </ 1"])
def test_the_syntax_of_prometheus_3_is_refused_only_for_googles_evaluator(expr):
    assert rejection(rules(alert(expr)), options=GOOGLE).startswith(AT)
    assert rejection(rules(alert(expr))) == ""


@pytest.mark.parametrize(
    ("obj", "message"),
    [
        (rules(alert(labels={"namespace": "bank"})), 'rules[0].labels.namespace: in "Down", this object\'s results'),
        (rules(record(labels={"__name__": "up"})), "rules[0].labels.__name__: "),
        (rules(alert(labels={"<<": "c"})), 'rules[0].labels.<<: in "Down", "<<" is not a label name'),
        (rules(record(**{"for": "5m"})), 'rules[0].for: in "job:up:sum", only an alert can have this'),
        (rules(alert(**{"for": "1.5m"})), 'rules[0].for: in "Down", "1.5m" is not a duration'),
        (rules({"expr": "a"}), "rules[0]: set either record or alert"),
        (rules(record(name="a{b}")), 'rules[0].record: in "a{b}", this is not a metric name'),
        (rules(alert(anotations={}), kind="PrometheusRule"), "rules[0].anotations: unknown field; did you mean"),
    ],
)
def test_a_bad_field_is_rejected(obj, message):
    assert rejection(obj).startswith(f"spec.groups[0].{message}")


def test_two_groups_of_one_name_are_rejected():
    obj = rules()
    obj["spec"]["groups"] *= 2

    assert rejection(obj) == "spec.groups[1].name: groups[0] has this name; choose another"


def test_the_scope_only_narrows_a_prometheus_rule():
    obj = rules(
        alert('a{namespace=~"sh.*"} + b{namespace="bank"}', labels={"namespace": "bank"}), kind="PrometheusRule"
    )

    rule = first_rule(obj)

    assert rule["expr"] == f'a{{namespace=~"sh.*",{OWN}}} + b{{namespace="bank",{OWN}}}'
    assert rule["labels"]["namespace"] == "shop"
    matcher, label = warnings(obj)
    assert 'namespace="bank" matches nothing' in matcher
    assert "labels.namespace: is replaced" in label
    assert "sources.trustedNamespaces" in label


def test_the_fields_of_a_prometheus_rule_are_kept_or_warned_of():
    entry = alert(1, keep_firing_for="5m", labels={"team": "b"}, annotations=None)
    obj = rules(entry, kind="PrometheusRule", labels={"team": "a", "tier": "1"}, limit=9, interval="5ms")

    labels = {"cluster": "clu", "namespace": "shop", "team": "b", "tier": "1"}
    rule = {"alert": "Down", "expr": "1", "keep_firing_for": "5m", "labels": labels}
    assert groups(obj) == [{"name": "main", "interval": "1s", "limit": 9, "rules": [rule]}]
    assert [each.partition(":")[0] for each in warnings(obj)] == ["spec.groups[0].interval"]


@pytest.mark.parametrize("offset", ["1m", "0s"])
def test_a_query_offset_is_written_for_a_stock_collector(offset):
    obj = rules(kind="PrometheusRule", query_offset=offset)

    assert groups(obj)[0]["query_offset"] == offset
    assert warnings(obj) == []


def test_a_query_offset_is_left_out_with_a_warning_for_googles_evaluator():
    obj = rules(kind="PrometheusRule", query_offset="1m")

    assert "query_offset" not in groups(obj, options=GOOGLE)[0]
    assert warnings(obj, options=GOOGLE)[0].startswith("spec.groups[0].query_offset: has no effect")


def test_the_scope_follows_the_labels_that_the_collectors_write():
    config = {"collection": {"externalLabels": {"cluster": "east"}}, "rules": {"externalLabels": {"env": "live"}}}

    assert first_rule(rules(kind="ClusterRules"), config=config)["labels"] == {"cluster": "east", "env": "live"}


def annotated(template, **how):
    return rules(alert(annotations={"summary": template}), **how)


@pytest.mark.parametrize(
    ("template", "message"),
    [
        ("{{ $labels.pod }", "column 1: this {{ is never closed"),
        ("a {{ $label.pod }}", 'column 6: the variable "$label" is not defined; did you mean "$labels"?'),
        ("{{ $value | humanise }}", 'column 13: "humanise" is not a template function; did you mean "humanize"?'),
        ("{{ if $value }}a", "column 4: this if is never closed; add {{ end }}"),
        ("{{ $labels.app-name }}", 'column 11: cannot read ".app-name"'),
        (r"{{ '\xc3\xa9' }}", "column 4: single quotes hold one character"),
        ('{{ define "a" }}{{ end }}', "column 4: named templates are not supported"),
        ("{{ query \"a{namespace='bank'}\" }}", 'column 10: in this query, this object reads only namespace="shop"'),
    ],
)
def test_a_bad_template_is_rejected(template, message):
    at = 'spec.groups[0].rules[0].annotations.summary: in "Down", at line 1, '
    assert rejection(annotated(template)).startswith(at + message)


@pytest.mark.parametrize(
    "template",
    [
        *("{{ query $labels.q }}", '{{ printf "%s" "up" | query }}', '{{ $labels.q | printf "%s" | query }}'),
        *('{{ "up" | print | query }}', '{{ call query "up" }}', '{{ $q := "up" }}{{ query $q }}'),
        *(
            f"{{{{ printf `{layout}` $labels.a | query }}}}"
            for layout in ("a[%s]", "a{%q='b'}", "a # %s", "a", "a{b='%s%s'}")
        ),
        "{{ printf `a{b='%[1]s'}` $labels.a | query }}",
        "{{ printf `a{b='\\%s'}` $labels.a | query }}",
        "{{ printf `a{b='\ue000'}[%s]` $labels.a | query }}",
        "{{ printf `a{b='%s'}` $labels.a | reReplaceAll `a` `b` | query }}",
    ],
)
def test_a_template_whose_query_cannot_be_scoped_is_left_out_alone(template):
    obj = rules(alert(labels={"text": template}, annotations={"text": template, "summary": "kept"}))

    rule = first_rule(obj)

    assert (rule["annotations"], "text" in rule["labels"]) == ({"summary": "kept"}, False)
    assert ["is left out" in each and "cannot be held to the namespace" in each for each in warnings(obj)] == [True] * 2


@pytest.mark.parametrize("entry", [alert(annotations={"a-b": "c"}), alert(labels={"a.b": "c"}), record(name="a.b")])
def test_the_names_of_prometheus_3_are_refused_only_for_googles_evaluator(entry):
    assert "is not a" in rejection(rules(entry), options=GOOGLE)
    assert rejection(rules(entry)) == ""


def test_a_prometheus_rules_own_cluster_label_is_exported():
    obj = rules(alert('a{cluster="orders"}', labels={"cluster": "orders"}), kind="PrometheusRule")

    assert first_rule(obj) == alert(
        f'a{{exported_cluster="orders",{OWN}}}',
        labels={"cluster": "clu", "exported_cluster": "orders", "namespace": "shop"},
    )


def test_a_query_in_a_template_is_scoped():
    template = '{{ with query "up" }}{{ `b` | query | first }}{{ end }} query "c"'
    up, b = (
        f'"{name}{{{OWN}}}"'.replace('="', '=\\"').replace('",', '\\",').replace('"}', '\\"}') for name in ("up", "b")
    )

    rule = first_rule(rules(alert(labels={"text": template}, annotations={"text": template})))

    assert rule["annotations"]["text"] == template.replace('"up"', up).replace("`b`", b) == rule["labels"]["text"]


def test_a_query_that_is_built_at_run_time_warns_in_the_cluster_scope():
    template = "{{ query $labels.q }}"

    assert "may read every cluster" in warnings(annotated(template, kind="ClusterRules"))[0]
    assert warnings(annotated(template, kind="GlobalRules")) == []
