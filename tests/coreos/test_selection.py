from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from monitoring.build.builder import Builder
from monitoring.build.selection import Selection, select
from monitoring.common.service import Service
from monitoring.kinds.registry import KINDS
from monitoring.node.meta_labels import META
from monitoring.outputs.registry import OUTPUTS
from monitoring.settings.operator_config import settings_of
from monitoring.settings.sources import read_sources
from tests.coreos.cluster_files import WEB, config, pod_monitor, probe, render, service, service_monitor
from tests.monitoring.build import STOCK
from tests.support.objects import operator_config

NAMES, NAMESPACES = st.sampled_from("ab"), st.sampled_from(["shop", "bank"])
LABELS = st.dictionaries(NAMES, NAMES)
SERVICES = st.builds(
    service,
    name=NAMES,
    namespace=NAMESPACES,
    labels=LABELS,
    annotations=st.sampled_from([{}, {"prometheus.io/scrape": "true"}, {"a": "1"}, {"a": "2"}]),
    selector=st.sampled_from([{}, {"pods": "web"}, {"pods": "api"}]),
)
RELABELINGS = [
    [],
    [{"sourceLabels": [f"{META}service_annotation_a"], "targetLabel": "seen"}],
    [{"sourceLabels": [f"{META}endpoints_labelpresent_a"], "targetLabel": "seen"}],
    [{"action": "LabelMap", "regex": f"{META}service_label_(b)"}],
    [{"action": "labeldrop", "regex": "service|job"}],
]
MONITORS = st.builds(
    service_monitor,
    st.sampled_from([{"port": "prom", "relabelings": each} for each in RELABELINGS]),
    jobLabel=st.sampled_from(["", "a"]),
    targetLabels=st.sampled_from([[], ["b"]]),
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


def published(builder, settings, changes):
    """What an output holds and reports after the changes."""
    output = builder.output.name
    taken = {k: v if v and output in KINDS[v.kind].outputs_of(v) else None for k, v in changes.items()}
    builder.update(settings, taken)
    config = builder.build_offline({}, {}).config
    monitors = (key for key, each in config.cache.rendered.items() if not each.monitor.selected_by)
    verdicts = {key: (config.rejection(key), config.warnings_of(key)) for key in monitors}
    return config.jobs_file.text(), config.counts, verdicts


@settings(deadline=None)
@given(
    st.lists(st.tuples(SERVICES | MONITORS | CONFIGS, st.sampled_from([True, True, False])), min_size=8, max_size=20),
    st.sampled_from([1, 2, 2000]),
    st.sampled_from(["nodes", "cluster"]),
)
def test_changes_one_by_one_give_the_config_of_a_fresh_start(steps, max_jobs, output):
    def new_builder():
        return Builder(OUTPUTS[output], replace(STOCK, max_namespace_jobs=max_jobs))

    selection, builder, stored, current = Selection(), new_builder(), {"Service": {}, "ServiceMonitor": {}}, config()
    selection.configure(sources_of(current))
    for obj, exists in steps:
        if obj["kind"] == "OperatorConfig":
            current = obj
            selection.configure(sources_of(obj))
        else:
            name, of_kind = (obj["metadata"]["namespace"], obj["metadata"]["name"]), stored[obj["kind"]]
            is_service = obj["kind"] == "Service"
            old, new = of_kind.get(name), (Service.of if is_service else monitor_of)(obj) if exists else None
            (selection.replace_service if is_service else selection.replace_object)(old, new)
            of_kind[name] = new
        latest = published(builder, settings_of(current), selection.take_changes())
    monitors, services = (filter(None, stored[kind].values()) for kind in ("ServiceMonitor", "Service"))
    assert latest == published(new_builder(), settings_of(current), select(monitors, services, selection.sources))


def test_a_service_takes_over_the_pods_of_its_twin_and_the_kubelets_need_none():
    selection, builder, settings = Selection(), Builder(OUTPUTS["nodes"], STOCK), config(["shop"])
    selection.configure(sources_of(settings))
    kubelets = {"selector": {"matchLabels": {"k8s-app": "kubelet"}}, "namespaceSelector": {"any": True}}
    objects = [
        service_monitor({"port": "prom", "relabelings": RELABELINGS[4]}),
        service_monitor({}, name="k", **kubelets),
    ]
    monitors = list(map(monitor_of, objects))
    first, second = (Service.of(service(name=name)) for name in "ab")
    left = Service.of(service(name="old", namespace="kube-system", labels={"k8s-app": "kubelet"}, selector={}))
    for each in monitors:
        selection.replace_object(None, each)

    for change in (None, first), (None, second), (None, left), (first, None), (left, None):
        selection.replace_service(*change)
        latest = published(builder, settings_of(settings), selection.take_changes())

    fresh = select(monitors, [second], selection.sources)
    assert latest == published(Builder(OUTPUTS["nodes"], STOCK), settings_of(settings), fresh)
    assert b"kubelet.kube-system" in latest[0]


@pytest.mark.parametrize(
    ("spec", "change", "is_read"),
    [
        ({}, {"annotations": {"a": "1"}}, False),
        ({}, {"labels": {**WEB, "a": "1"}}, False),
        ({}, {"labels": {"a": "1"}}, True),
        ({}, {"selector": {"a": "1"}}, True),
        ({"jobLabel": "a.io/a"}, {"labels": {**WEB, "a.io/a": "1"}}, True),
        ({"targetLabels": ["a"]}, {"labels": {**WEB, "a": "1"}}, True),
        ({"endpoints": [{"relabelings": RELABELINGS[1]}]}, {"annotations": {"a": "1"}}, True),
        ({"endpoints": [{"relabelings": RELABELINGS[1]}]}, {"annotations": {"b": "1"}}, False),
        ({"endpoints": [{"relabelings": RELABELINGS[2]}]}, {"labels": {**WEB, "a": ""}}, True),
        ({"endpoints": [{"relabelings": RELABELINGS[3]}]}, {"labels": {**WEB, "b": "1"}}, True),
        ({"endpoints": [{"relabelings": RELABELINGS[3]}]}, {"annotations": {"b": "1"}}, False),
        ({"endpoints": "none"}, {"annotations": {"b": "1"}}, True),
    ],
)
def test_only_a_change_that_a_monitor_reads_is_passed_on(spec, change, is_read):
    selection, old = Selection(), Service.of(service())
    selection.configure(sources_of(config()))
    selection.replace_service(None, old)
    selection.replace_object(None, monitor_of(service_monitor(**spec)))
    selection.take_changes()
    selection.replace_service(old, Service.of(service(**change)))
    assert bool(selection.take_changes()) == is_read


def test_a_monitors_own_labels_and_an_annotated_services_other_annotations_are_not_passed_on():
    scrape, selection = {"prometheus.io/scrape": "true"}, Selection()
    selection.configure(sources_of(config(annotations=True)))
    services = [None, *(Service.of(service(annotations={**scrape, "a": each})) for each in "12")]
    monitors = [None, *(monitor_of(service_monitor(labels={"chart": each})) for each in "12")]
    changed = []
    for step in range(2):
        selection.replace_service(*services[step : step + 2])
        selection.replace_object(*monitors[step : step + 2])
        changed.append(list(selection.take_changes()))
    assert changed == [["Service/shop/web", "ServiceMonitor/shop/m"], []]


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
