"""`collection.filter.matchOneOf`."""

import pytest

from tests.monitoring.build import GOOGLE, STOCK, config_of, failure, package
from tests.monitoring.discovery import relabel
from tests.monitoring.series import CASES, SERIES, filtering


def rules(*selectors):
    return config_of([], filtering(selectors))["remote_write"][0]["write_relabel_configs"]


@pytest.mark.parametrize(("selectors", "sent"), CASES)
def test_a_series_is_sent_unchanged_when_it_matches_one_selector(selectors, sent):
    results = [relabel(series, rules(*selectors)) for series in SERIES]
    assert [each for each in results if each] == [SERIES[index] for index in sent]


def test_a_monitor_cannot_mark_its_series_as_passed():
    assert relabel({"__name__": "down", "__tmp_filter_passes": "x"}, rules("up")) is None


def test_a_selector_may_name_the_node():
    assert {
        "target_label": "__tmp_filter_fails_0",
        "source_labels": ["node"],
        "regex": "(?:$(NODE_NAME))",
        "replacement": "",
    } in rules('{node="$(NODE_NAME)"}')


@pytest.mark.parametrize("enabled", [None, False])
@pytest.mark.parametrize("options", [STOCK, GOOGLE], ids=["prometheus", "google"])
def test_selectors_that_are_not_enabled_filter_nothing_and_warn(enabled, options):
    config = filtering(["up"], enabled=enabled)
    assert "write_relabel_configs" not in config_of([], config, options)["remote_write"][0]
    assert [*map(str, package([], config, options).config.warnings)] == [
        "collection.filter.matchOneOf: is not enabled; set collection.filter.enableMatchOneOf: true, or remove it"
    ]


ONLY = "keep only a metric name, matchers in braces, or both"


@pytest.mark.parametrize(
    ("selector", "cause"),
    [
        ("", "at line 1, column 1: expected an expression, but found the end"),
        ("{job=web}", 'at line 1, column 6: expected a value in quotes, but found "web"'),
        ('{a="b"', 'at line 1, column 7: expected "," or "}", but found the end'),
        ('{a="b" or c="d"}', 'at line 1, column 8: expected "," or "}", but found "or"'),
        ('up{__name__="a"}', "at line 1, column 1: the metric's name is given twice; remove one"),
        ("(" * 20_000 + "up" + ")" * 20_000, "at line 1, column 101: nests more than 100 levels deep; split it"),
        ('{"a.b"}', "write names without quotes"),
        *((text, ONLY) for text in ("rate(up[5m])", "up offset 1m", "up[5m]", "(up)", "+up", "inf", "up{ # a\n}")),
    ],
    ids=lambda text: text[:20],
)
def test_anything_but_a_plain_selector_allows_no_config(selector, cause):
    problem = failure(filtering(["up", selector], enabled=False))
    assert problem.path == ("collection", "filter", "matchOneOf", 1)
    assert problem.cause.endswith(f' is not a series selector such as {{job="web"}}; {cause}')


def test_a_value_has_gos_escapes():
    assert relabel({"a": "é"}, rules(r'{a="\xc3\xa9"}')) == {"a": "é"}


def test_a_selectors_regex_is_held_to_gos_syntax():
    assert "is not a regex that Prometheus accepts" in failure(filtering(['{a=~"(?x)b"}'])).cause
