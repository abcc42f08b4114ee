"""Rules that would take a collector's memory: labels that grow, and regexes that are large when compiled."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitoring.common.problems import Invalid
from monitoring.relabel import growth
from monitoring.relabel.rule import RelabelRule
from tests.monitoring.build import package, pods, relabeling, rendered
from tests.monitoring.discovery import relabel


def rewriting(replacement, sources="x", **fields):
    return {"sourceLabels": sources.split(), "targetLabel": "x", "replacement": replacement, **fields}


@pytest.mark.parametrize(
    "rules",
    [
        [rewriting("$1" * 50)] * 2,
        [rewriting("${1}$0")] * 12,
        [rewriting("$1$2$3", regex="(((.*)))")] * 8,
        [rewriting("${all}${all}", regex="(?P<all>.*)")] * 12,
        [rewriting("$1", "x x")] * 12,
        [{"action": "uppercase", "sourceLabels": ["x"] * 50, "targetLabel": "x"}] * 2,
        [rewriting("$1" * 500), *({"sourceLabels": ["x"], "targetLabel": f"copy{n}"} for n in range(5))],
    ],
    ids=["repeats", "whole match", "nested groups", "named group", "sources", "case", "copies"],
)
def test_rules_that_multiply_a_label_are_rejected(rules):
    rejection = rendered(relabeling(*rules)).rejection
    assert (rejection.reason, rejection.path[3]) == ("LimitExceeded", "metricRelabeling")
    assert "can grow labels of 128 bytes to over 256 KiB" in rejection.cause


def test_many_rules_that_only_rearrange_a_label_are_accepted():
    assert rendered(relabeling(*[rewriting("${2}_${1}", regex="(.*)-(.*)")] * 250)).rejection is None


NAMES = st.sampled_from("abc")
RULES = st.fixed_dictionaries(
    {
        "source_labels": st.lists(NAMES, min_size=1, max_size=3),
        "target_label": NAMES,
        "regex": st.sampled_from(["(.*)", "((.*))", "(.)(.*)", "(?:(.)((.*)))", "(?P<n>(.*)).", r"([(]?.*)\(?"]),
        "replacement": st.lists(st.sampled_from(["$0", "${1}", "${2}", "${3}", "${n}", "$$", "-"]), min_size=1).map(
            "".join
        ),
    }
)


@given(st.lists(RULES, max_size=4))
def test_rules_that_pass_never_write_more_than_the_limit(rules):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(growth, "MAX_BYTES", 1500)
        try:
            growth.check_growth(map(RelabelRule.read, rules), ())
        except Invalid:
            return
    labels = relabel(dict.fromkeys("abc", "v" * growth.ASSUMED_BYTES), rules)
    assert sum(len(value) for value in labels.values() if value != "v" * growth.ASSUMED_BYTES) <= 1500


def costly(namespace, age):
    rule = {"action": "drop", "sourceLabels": ["a"], "regex": "a{1000}"}
    return relabeling(rule, name=f"m{age}", namespace=namespace, created=f"{age:04}")


def test_a_namespace_over_its_regex_budget_loses_its_newest_monitors_that_have_regexes():
    monitors = [*(costly("shop", age) for age in range(4)), pods(name="plain", created="0009"), costly("other", 5)]
    config = package(monitors, max_namespace_regex_cost=2500).config
    assert sorted(config.left_out) == ["PodMonitoring/shop/m2", "PodMonitoring/shop/m3"]
    assert config.rejection("PodMonitoring/shop/m2").cause.startswith("this namespace's regexes have reached its limit")


def test_over_the_total_budget_the_namespace_that_uses_most_loses():
    monitors = [*(costly("shop", age) for age in range(4)), costly("other", 9), pods(name="plain", created="0010")]
    config = package(monitors, max_regex_cost=3500).config
    assert sorted(config.left_out) == ["PodMonitoring/shop/m2", "PodMonitoring/shop/m3"]


def test_a_selector_with_very_many_values_counts():
    values = [f"value-{n}" for n in range(1000)]
    monitor = pods(selector={"matchExpressions": [{"key": "app", "operator": "In", "values": values}]})
    assert list(package([monitor], max_namespace_regex_cost=5000).config.left_out) == [monitor.key]
