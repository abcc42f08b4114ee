import pytest
import yaml

from monitoring.common.problems import Invalid
from monitoring.outputs.stored_config import compress
from monitoring.settings.options import Options
from tests.otel.rendering import ALLOCATOR, draft, pod_monitoring, written


def features(**settings):
    return {"targetAllocator": {**ALLOCATOR["targetAllocator"], **settings}}


def test_the_receiver_asks_the_allocator_and_the_rest_is_as_without_one():
    exports = [{"url": "http://store.example"}]
    config = yaml.safe_load(draft(pod_monitoring(), exports=exports, features=ALLOCATOR).files[0].text())
    client = {"endpoint": "http://allocator.gmp-system.svc", "interval": "30s", "collector_id": "${env:POD_NAME}"}
    assert config == written(exports=exports) | {"receivers": {"prometheus": {"target_allocator": client}}}


def test_with_no_monitor_the_allocator_still_has_a_job():
    assert written(features=ALLOCATOR) == {
        "collector_namespace": "gmp-system",
        "collector_selector": {"matchLabels": {"app.kubernetes.io/name": "collector"}},
        "allocation_strategy": "per-node",
        "config": {"global": {"metric_name_validation_scheme": "legacy"}, "scrape_configs": [{"job_name": "idle"}]},
    }


def test_its_jobs_are_those_of_prometheus_3_with_no_node_filter():
    monitor, collection = pod_monitoring(path="/$cost"), {"kubeletScraping": {"interval": "30s"}}
    options = Options(collector="prometheus", prometheus_version=3, cluster="prod")
    stock = written(monitor, options=options, collection=collection)["scrape_configs"]

    del stock[0]["enable_compression"]  # An allocator may give a collector the targets of other nodes.

    assert written(monitor, collection=collection, features=ALLOCATOR)["config"]["scrape_configs"][1:] == [
        job | {"kubernetes_sd_configs": [{"role": role}]}
        for job, role in zip(stock, ["pod", "node", "node"], strict=True)
    ]


def test_collectors_chosen_by_a_selector_need_not_be_on_every_node():
    config = written(features=features(collectorSelector={"example.com/pool": "010"}))
    assert config["collector_selector"] == {"matchLabels": {"example.com/pool": "010"}}
    assert config["allocation_strategy"] == "consistent-hashing"


def test_its_config_map_is_never_gzipped():
    outputs = compress(draft(pod_monitoring(), features={**ALLOCATOR, "config": {"compression": "gzip"}})).files
    assert [(each.file.template.config_map, each.file.template.key, each.gzipped) for each in outputs] == [
        ("collector", "collector.yaml", True),
        ("targetallocator", "targetallocator.yaml", False),
    ]


def test_a_monitor_does_not_change_the_collectors_own_config():
    without, with_one = draft(features=ALLOCATOR), draft(pod_monitoring(), features=ALLOCATOR)
    assert [a.hash == b.hash for a, b in zip(without.files, with_one.files, strict=True)] == [True, False]


def test_switching_it_on_outdates_the_cached_jobs_and_moving_it_does_not():
    collector = draft(features=ALLOCATOR).collector
    assert collector != draft().collector
    assert collector == draft(features=features(endpoint="http://other")).collector


def test_switched_off_its_config_map_is_not_wanted_but_may_be_left_over():
    drafted = draft(features=features(enabled=False))
    assert [frame.config_map for frame in drafted.templates] == ["collector"]
    assert drafted.collector.optional_config_maps == ("targetallocator",)


def test_the_node_name_rejects_a_monitor():
    monitor = pod_monitoring(params={"node": ["$(NODE_NAME)"]})
    problem = draft(monitor, features=ALLOCATOR).rejection(monitor.key)
    assert problem.path[-3:] == ("params", "node", 0)
    assert problem.cause == "$(NODE_NAME) is not filled in while features.targetAllocator is enabled; remove it"


def test_the_node_name_may_be_an_external_label_but_no_part_of_the_identity():
    drafted = draft(collection={"externalLabels": {"via": "$(NODE_NAME)"}}, features=ALLOCATOR)
    assert b'"key":"via","value":"${env:NODE_NAME}' in drafted.files[0].text()
    with pytest.raises(Invalid, match=r"^collection.externalLabels.location: \$\(NODE_NAME\) is not filled in"):
        draft(collection={"externalLabels": {"location": "$(NODE_NAME)"}}, features=ALLOCATOR)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"endpoint": ""}, "endpoint: is required"),
        ({"endpoint": "allocator:80"}, "endpoint: is not a URL"),
        ({"endpoint": "http://allocator?a=b"}, "endpoint: the collectors add a path"),
        ({"collectorSelector": {"a b": "c"}}, "collectorSelector.a b: no pod can have this label"),
        ({"collectorSelector": {"/a": "c"}}, "collectorSelector./a: no pod can have this label"),
        ({"collectorSelector": {"a": "c d"}}, "collectorSelector.a: no pod can have this label"),
    ],
)
def test_a_bad_setting_fails_the_config(settings, message):
    with pytest.raises(Invalid, match=f"^features.targetAllocator.{message}"):
        draft(features=features(**settings))
