import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from monitoring.build.selection import Selection, select
from monitoring.common.service import Service
from monitoring.kinds.registry import KINDS
from monitoring.settings.operator_config import settings_of
from monitoring.settings.sources import read_sources
from tests.coreos.cluster_files import config, pod_monitor, probe, render, service, service_monitor
from tests.support.objects import operator_config

NAMES, NAMESPACES = st.sampled_from("ab"), st.sampled_from(["shop", "bank"])
LABELS = st.dictionaries(NAMES, NAMES)
SERVICES = st.builds(
    service,
    name=NAMES,
    namespace=NAMESPACES,
    labels=LABELS,
    annotations=st.sampled_from([{}, {"prometheus.io/scrape": "true"}]),
)
MONITORS = st.builds(
    service_monitor,
    name=NAMES,
    namespace=NAMESPACES,
    labels=LABELS,
    selector=st.fixed_dictionaries({"matchLabels": LABELS}),
    namespaceSelector=st.sampled_from([{}, {"any": True}, {"matchNames": ["bank"]}]),
)
CONFIGS = st.builds(config, st.lists(NAMESPACES), st.booleans(), st.fixed_dictionaries({"matchLabels": LABELS}))


def sources_of(obj):
    return read_sources(settings_of(obj))


def monitor_of(obj):
    return KINDS[obj["kind"]].object_of(obj)


@settings(deadline=None)
@given(st.lists(st.tuples(SERVICES | MONITORS | CONFIGS, st.booleans()), min_size=8, max_size=20))
def test_changes_one_by_one_give_the_monitors_of_a_fresh_start(steps):
    selection, stored, seen = Selection(), {"Service": {}, "ServiceMonitor": {}}, {}
    selection.configure(sources_of(config()))
    for obj, exists in steps:
        if obj["kind"] == "OperatorConfig":
            selection.configure(sources_of(obj))
        else:
            name, of_kind = (obj["metadata"]["namespace"], obj["metadata"]["name"]), stored[obj["kind"]]
            is_service = obj["kind"] == "Service"
            old, new = of_kind.get(name), (Service.of if is_service else monitor_of)(obj) if exists else None
            (selection.replace_service if is_service else selection.replace_object)(old, new)
            of_kind[name] = new
        seen |= selection.take_changes()
    monitors, services = (filter(None, stored[kind].values()) for kind in ("ServiceMonitor", "Service"))
    assert {key: each for key, each in seen.items() if each} == select(monitors, services, selection.sources)


def test_a_services_change_gives_only_the_monitors_that_select_it_once_the_services_are_listed():
    selection = Selection()
    selection.configure(sources_of(config()))
    for name in "ab":
        selection.replace_object(None, monitor_of(service_monitor(name=name, selector={"matchLabels": {"app": name}})))
    assert selection.take_changes(services_listed=False) == {}
    assert len(selection.take_changes()) == 2
    selection.replace_service(None, Service.of(service(name="other")))
    assert selection.take_changes() == {}
    selection.replace_service(None, Service.of(service(labels={"app": "a"})))
    assert list(selection.take_changes()) == ["ServiceMonitor/shop/a"]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        (operator_config(), "this source is off; set sources.prometheusOperator.enabled in the OperatorConfig"),
        (config(selector={"matchLabels": {"release": "a"}}), "its labels do not match release=a"),
    ],
)
def test_render_names_the_objects_that_it_passes_over(settings, cause):
    result = render(settings, pod_monitor({"interval": "never"}), probe())
    passed_over = [each.partition(":")[0] for each in result.warnings if f"not read, as {cause}" in each]
    assert (result.jobs, result.errors, passed_over) == ([], [], ["PodMonitor/shop/m", "Probe/shop/m"])


def test_render_points_to_the_output_of_a_probe():
    assert render(probe()).warnings == [
        "Probe/shop/m: goes into the cluster collector's config; to check and print that, use render --for cluster"
    ]


def test_another_projects_kind_of_the_same_name_is_left_alone():
    result = render({**pod_monitor(), "apiVersion": "azmonitoring.coreos.com/v1"})
    assert (result.jobs, result.errors, result.warnings) == ([], [], [])


@pytest.mark.parametrize(
    "settings", [config(["team-*"]), config(selector={"matchExpressions": [{"key": "a", "operator": "Is"}]})]
)
def test_invalid_sources_allow_no_config(settings):
    result = render(settings, pod_monitor())
    assert (result.text, "OperatorConfig/gmp-public/config: sources." in result.errors[0]) == ("", True)
