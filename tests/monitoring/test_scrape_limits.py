"""The limits that a job gets."""

from dataclasses import replace

import pytest

from monitoring.common.monitor import Monitor, compact
from monitoring.outputs.cluster.output import ClusterOutput
from monitoring.relabel.rule import RelabelRule
from monitoring.scrape.limits import limits_of
from tests.monitoring.build import GOOGLE, STOCK, config_of, failure, job, pods, rendered

MIB = 2**20
SOURCES = {"sources": {"trustedNamespaces": ["monitoring"], "annotations": {"enabled": True}}}


def with_limits(**limits):
    return SOURCES | {"collection": {"limits": limits}}


def pod_monitor(endpoint=None, **spec):
    spec = {"selector": {}, "podMetricsEndpoints": [{"port": "metrics", **(endpoint or {})}], **spec}
    return Monitor("PodMonitor", "shop", "web", compact(spec))


@pytest.mark.parametrize("monitor", [pods(), pod_monitor()], ids=["google", "coreos"])
def test_a_tenants_limits_follow_from_the_collectors_memory(monitor):
    limits = limits_of(job(monitor, collector_memory=8192 * MIB))
    assert [limits[name] for name in ("sample_limit", "body_size_limit", "target_limit")] == [2**20, 409 * MIB, 16384]


def test_the_cluster_collector_has_its_own_memory_and_googles_has_no_limits():
    options = replace(STOCK, cluster_collector_memory=1024 * MIB)
    assert ClusterOutput(options, b"{}").context.limits.of("shop").highest["sample_limit"] == 2**17
    assert limits_of(job(pods({"interval": "100ms"}), options=GOOGLE)) == {}


@pytest.mark.parametrize("namespace", ["", "monitoring"])
def test_other_monitors_get_only_what_no_collector_could_hold_and_may_ask_for_more(namespace):
    assert limits_of(job(pods(namespace=namespace), SOURCES)) == {"sample_limit": 2**20, "body_size_limit": 256 * MIB}
    assert job(pods(namespace=namespace, limits={"samples": 10**7}), SOURCES)["sample_limit"] == 10**7


def test_a_tenant_may_ask_for_less_and_is_told_how_to_get_more():
    monitor = pod_monitor(bodySizeLimit="1GB", labelLimit=5)
    assert (job(monitor)["body_size_limit"], job(monitor)["label_limit"]) == ("102MiB", 5)
    assert [str(each) for each in rendered(monitor).warnings] == [
        "spec.bodySizeLimit: 1073741824 is lowered to 106954752, the limit on bytes in a page; "
        "an administrator can raise it with collection.limits.namespaces.shop.maxBodyBytes in the OperatorConfig"
    ]


def test_a_namespaces_values_replace_the_clusters_also_for_its_annotated_pods():
    config = with_limits(maxSamples=10, maxLabels=20, minInterval="1m", namespaces={"shop": {"maxSamples": 999_999}})
    jobs = {each["job_name"]: each for each in config_of([pods(), pods(namespace="bank")], config)["scrape_configs"]}
    for own, other in (
        ("PodMonitoring/shop/web/metrics", "PodMonitoring/bank/web/metrics"),
        ("Annotations/pods/namespace-shop", "Annotations/pods"),
    ):
        assert (jobs[own]["sample_limit"], jobs[other]["sample_limit"]) == (999_999, 10)
        assert (jobs[own]["label_limit"], jobs[own]["scrape_interval"]) == (20, "1m")
    assert jobs["Annotations/pods"]["relabel_configs"][0]["regex"] == "monitoring|shop"
    assert "target_limit" not in jobs["Annotations/pods"]


@pytest.mark.parametrize(("asked", "given"), [("1ms", "1s"), ("0s999ms", "1s"), ("1000ms", "1000ms"), ("5m", "5m")])
def test_relabeling_may_set_any_interval_of_a_second_or_more(asked, given):
    monitor = pod_monitor({"relabelings": [{"targetLabel": "__scrape_interval__", "replacement": asked}]})
    labels = {}
    for rule in job(monitor)["relabel_configs"][-2:]:
        RelabelRule.read(rule).apply(labels)
    assert (labels["__scrape_interval__"], rendered(monitor).warnings) == (given, ())


@pytest.mark.parametrize(
    ("limits", "words"),
    [
        ({"namespaces": {"Shop": {}}}, 'namespaces: "Shop" is not a namespace'),
        ({"namespaces": {"shop": {"maxSeries": -1}}}, "namespaces.shop.maxSeries: "),
        ({"maxBodyBytes": -1}, "limits.maxBodyBytes: "),
    ],
)
def test_a_bad_limit_is_named(limits, words):
    assert words in str(failure(with_limits(**limits)))
