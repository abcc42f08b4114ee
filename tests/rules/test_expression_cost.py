"""What an expression may cost."""

from dataclasses import replace

import pytest

from monitoring.common.durations import LONGEST_MS
from monitoring.promql.cost import lookback_of
from monitoring.promql.parser import parse
from tests.rules.objects import GOOGLE, STOCK, alert, build, record, rejection, rules

YEAR_OF_SECONDS = "count_over_time(vector(1)[1y:1s])"


def nested(layer, times, inner="a"):
    for _ in range(times):
        inner = layer.replace("INNER", inner)
    return inner


def union(count):
    return " or ".join(f'label_replace(vector(1), "a", "{n}", "", "")' for n in range(count))


@pytest.mark.parametrize(
    ("expr", "points"),
    [
        (YEAR_OF_SECONDS, 31_536_000),
        ("count_over_time(a[100001s:1s])", 100_001),
        ("count_over_time(a[1y:])", 525_600),
        ("count_over_time(a[200:0.0019])", 200_000),
        ("count_over_time(a[0x30000:1e0] @ end())", 196_608),
        ("max_over_time(a[1d:1s]) + min_over_time(a[1d:1s])", 172_800),
        ("max_over_time(max_over_time(a[1d:1m])[1d:1m])", 1440 + 1440 * 1440),
        ("max_over_time(max_over_time(a[1s:1s])[1y:1y])", 1 + 31_536_001),
        ("topk(scalar(max_over_time(a[1w:1s])), b)", 604_800),
    ],
)
def test_subqueries_with_too_many_points_are_rejected(expr, points):
    assert f"have {points:,} points" in rejection(rules(alert(expr)))


def test_the_rejection_names_the_field_the_cause_and_the_fix():
    problem = build(rules(alert(f"1 + {YEAR_OF_SECONDS}"))).config.rejection("Rules/shop/web")

    assert problem.reason == "LimitExceeded"
    assert str(problem) == (
        'spec.groups[0].rules[0].expr: in "Down", at line 1, column 21: the subqueries up to here have 31,536,000'
        " points (range / step; nested ones multiply), and the limit is 100,000 (--max-subquery-points); use a longer"
        " step, a shorter range or a recording rule"
    )


@pytest.mark.parametrize("window", ["[1y*1:1s]", "[(1y):1s]", "[1y:1m/60]", "[1y:step()]", "[1y:0]", "[1y:1e-9]"])
def test_a_duration_that_cannot_be_counted_is_rejected(window):
    assert rejection(rules(alert(f"count_over_time(a{window})"))).startswith("spec.groups[0].rules[0].expr: ")


@pytest.mark.parametrize(
    ("expr", "cause"),
    [
        (nested('label_join(INNER, "a", "", "a", "a")', 30), "label_join can make more than 16 KiB"),
        (nested('label_replace(INNER, "a", "$1${1}", "a", "(.*)")', 30), "label_replace can make more than 16 KiB"),
        (nested('label_join(label_join(INNER, "b", "", "a", "a"), "a", "", "b")', 9), "more than 16 KiB"),
        (nested('label_join(b * on () group_left (a) INNER, "a", "", "a", "a")', 9), "more than 16 KiB"),
        (f'label_join(absent(a{{b="{"x" * 6000}"}}), "c", "", "b", "b")', "more than 16 KiB"),
        (f'label_join(a, "b", "{"x" * 9000}", "c", "d", "e")', "more than 16 KiB"),
        ('count_over_time(count_values("a", vector(time()))[1d:1s])', "operations for a series; use a longer step"),
        (f"count_over_time(({union(100)})[1d:1s])", "operations for a series; use a longer step"),
        ("max_over_time(quantile_over_time(0.5, a[30d])[30d:1m])", "operations for a series; use a longer step"),
        (f'label_replace(a, "b", "c", "d", "{"(.*)" * 1000}")', "use fewer series or simpler regexes"),
        (f'label_replace(a, "b", "c", "d", "{"a{1000}" * 600}")', "too costly to compile"),
        ('label_replace(a, "b", "c", "d", "(")', "is not a regex"),
        ("max_over_time((a @ end())[101m:])", "@ may not stand inside a subquery of more than 100 points"),
        ("max_over_time(max_over_time(a[5m:] @ 0)[1d:])", "@ may not stand inside"),
        ("+".join(["1"] * 20_000), "has 39,999 terms"),
    ],
    ids=lambda value: value[:30],
)
def test_an_expression_that_makes_too_much_from_little_is_rejected(expr, cause):
    assert cause in rejection(rules(record(expr)))


@pytest.mark.parametrize(
    "expr",
    [
        "count_over_time(a[100000s:1s])",
        "sum_over_time(sum(rate(a[5m]))[30d:]) / count_over_time(sum(rate(a[5m]))[30d:])",
        "max_over_time(deriv(rate(a[5m])[30m:1m])[1d:5m])",
        "max_over_time(avg_over_time(a[1d])[30d:1h])",
        'max_over_time(count(count_values("version", a))[1d:1m])',
        "increase(a[1y] offset 1y)",
        "max_over_time(a[30d:] @ end()) + max_over_time((a @ end())[100m:])",
        nested('label_replace(INNER, "pod", "$1", "pod", "(.*)-[a-z0-9]+")', 30),
        union(100),
    ],
    ids=lambda value: value[:30],
)
def test_a_large_but_ordinary_expression_is_accepted(expr):
    assert rejection(rules(record(expr))) == ""


@pytest.mark.parametrize("kind", ["Rules", "ClusterRules", "GlobalRules", "PrometheusRule"])
def test_the_limits_hold_for_every_kind_and_in_a_templates_query(kind):
    in_template = alert(annotations={"a": f'{{{{ query "{YEAR_OF_SECONDS}" }}}}'})

    assert "points" in rejection(rules(alert(YEAR_OF_SECONDS), kind=kind), trusted=True)
    assert "in this query, the subqueries" in rejection(rules(in_template, kind=kind), trusted=True)


def test_the_flags_raise_the_limits_and_googles_store_has_its_own():
    obj = rules(alert(YEAR_OF_SECONDS), alert(union(200)))

    assert rejection(obj, options=replace(STOCK, max_subquery_points=10**8, max_expression_terms=2000)) == ""
    assert rejection(obj, options=GOOGLE) == ""


@pytest.mark.parametrize(
    ("expr", "minutes"),
    [
        ("a", 0),
        ("rate(a[5m] offset 1h) / rate(b[30m])", 65),
        ("max_over_time(rate(a[5m])[1h:1m] offset 10m)", 75),
        ("max_over_time(rate(a[5m] @ end())[1h:])", 5),
        ("rate(a[5m] offset -1h)", 0),
        ("a @ 100", LONGEST_MS / 60_000),
    ],
)
def test_ranges_subqueries_and_offsets_add_up_to_the_lookback(expr, minutes):
    assert lookback_of(parse(expr).root) == pytest.approx(minutes * 60_000)
