"""What promstage writes and warns of for the scraper of Prometheus 3. tests/collectors runs the real one."""

from dataclasses import replace

import pytest

from tests.monitoring.build import GOOGLE, STOCK, config_of, load, package, relabeling, rendered, settings
from tests.monitoring.series import filtering

VERSION_2, VERSION_3 = (replace(STOCK, prometheus_version=major) for major in (2, 3))
OTEL = replace(STOCK, collector="otel")
UTF8 = {"collection": {"utf8Names": True}, "exports": [{"url": "http://store"}]}


@pytest.mark.parametrize(
    ("options", "config", "scheme"),
    [
        (VERSION_3, {}, "legacy"),
        (VERSION_3, UTF8, None),
        (VERSION_2, {}, None),
        (VERSION_2, UTF8, None),
        (GOOGLE, UTF8, None),
    ],
)
def test_only_version_3_is_told_to_keep_the_old_names(options, config, scheme):
    assert config_of([], config, options)["global"].get("metric_name_validation_scheme") == scheme


@pytest.mark.parametrize(("options", "warned"), [(VERSION_3, False), (VERSION_2, True), (GOOGLE, True), (OTEL, True)])
def test_utf8_names_are_warned_of_where_they_have_no_effect(options, warned):
    paths = [warning.path for warning in package([], UTF8, options).config.warnings]
    assert paths == [("collection", "utf8Names")] * warned


def warnings(regex, options=VERSION_3, labels=("__name__", "le")):
    monitor = relabeling({"action": "drop", "sourceLabels": labels, "regex": regex})
    return list(map(str, rendered(monitor, None, options).warnings))


@pytest.mark.parametrize("options", [VERSION_3, OTEL])
def test_a_rule_for_a_whole_bucket_bound_is_warned_of(options):
    assert warnings("latency_bucket;(0.5|5|10)", options) == [
        'spec.endpoints[0].metricRelabeling[0].regex: this collector reads le="5" as le="5.0";'
        " match both with the regex 5([.]0)?"
    ]


@pytest.mark.parametrize(
    "regex", ["a;(0.5|2.5)", r"a;(1|5)(\.0)?", "a;5([.]0)?", "a;(1|5).*", "a;1.0", r"a;\+Inf", "http2_.+;.+", "a{2};.*"]
)
def test_a_rule_that_still_matches_is_not_warned_of(regex):
    assert warnings(regex) == []


def test_version_2_and_other_labels_are_not_warned_of():
    assert warnings("a;5", VERSION_2) + warnings("a;5", GOOGLE) + warnings("a;500", labels=["__name__", "code"]) == []


def test_a_filter_for_a_whole_quantile_is_warned_of():
    config = filtering(['{le="0.5"}', '{quantile="1"}'])
    assert [each.path for each in package([], config, VERSION_3).config.warnings] == [
        ("collection", "filter", "matchOneOf", 1)
    ]
    assert not package([], config, VERSION_2).config.warnings


@pytest.mark.parametrize(("options", "sent"), [(VERSION_3, True), (VERSION_2, None), (GOOGLE, None)])
def test_version_3_exports_the_native_histograms_that_a_job_scrapes(options, sent):
    [export] = config_of([], {"exports": [{"url": "http://store"}]}, options)["remote_write"]
    assert export.get("send_native_histograms") == sent


@pytest.mark.parametrize("options", [VERSION_3, OTEL])
def test_a_jobs_own_fallback_protocol_is_kept(options):
    job = {"job_name": "a", "fallback_scrape_protocol": "OpenMetricsText1.0.0"}
    assert load(settings(None, options).context.collector.job_text(job)) == [job]
