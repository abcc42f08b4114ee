"""Which jobs a node gets. The oracle is `ScrapeJob`, which runs a job's rules as Prometheus does."""

import gzip
from io import BytesIO

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from monitoring.common.regexes import compiled
from monitoring.common.text import item
from monitoring.node.declared_ports import PORT_CONTAINER, PORT_DECLARED, port_placeholder
from monitoring.node.discovery import Candidate
from monitoring.node.index import literals
from monitoring.node.meta_labels import NAMESPACE, POD
from monitoring.node.pods import Pod
from monitoring.node.selection import JobSummary, PodIndex, select
from monitoring.outputs.job_index import comments_for_sidecar
from monitoring.relabel.builders import keep, write
from monitoring.scrape.discovery import LOCAL_PODS
from monitoring.scrape.targets import ScrapeJob
from promstage.sidecar import node_config
from promstage.sidecar.node_config import LayoutError, Narrower
from promstage.sidecar.pods import NodePods
from tests.coreos import cluster_files
from tests.monitoring.build import SOAK, STOCK, nodes, pods, text
from tests.sidecar.jobs import GZIP, OTEL, app_monitor, app_pod, apps_in, jobs_in, narrowed, stored

EXAMPLES = settings(max_examples=5000 if SOAK else 200, deadline=None)
NAMESPACES = st.sampled_from(["shop", "null", "shop-2"])
KEYS = st.sampled_from(["app", "a.b/c", "a_b_c"])  # Discovery gives the last two the same name.
VALUES = st.sampled_from(["", "web", "w.b", "null", "true"])
PORTS = st.fixed_dictionaries(
    {"containerPort": st.sampled_from([80, 9090])}, optional={"name": st.sampled_from(["metrics", "http"])}
)
CONTAINERS = st.fixed_dictionaries({"name": st.sampled_from(["a", "b"]), "ports": st.lists(PORTS, max_size=2)})
PODS = st.fixed_dictionaries(
    {
        "metadata": st.fixed_dictionaries(
            {
                "namespace": NAMESPACES,
                "name": st.just("pod"),
                "labels": st.dictionaries(KEYS, VALUES),
                "annotations": st.dictionaries(st.sampled_from(["prometheus.io/scrape", "other"]), VALUES),
            }
        ),
        "spec": st.fixed_dictionaries(
            {
                "nodeName": st.just("web"),
                "containers": st.lists(CONTAINERS, min_size=1, max_size=2),
                "initContainers": st.lists(CONTAINERS, max_size=1),
            }
        ),
        "status": st.fixed_dictionaries(
            {"podIP": st.just("10.0.0.1"), "phase": st.sampled_from(["Pending", "Running", "Succeeded", "Failed"])}
        ),
    }
)
SELECTED = VALUES | st.sampled_from(["w.*", "(web|x)", "$(NODE_NAME)"])
REQUIREMENTS = st.fixed_dictionaries(
    {
        "key": KEYS,
        "operator": st.sampled_from(["In", "NotIn", "Exists", "DoesNotExist"]),
        "values": st.lists(SELECTED, min_size=1, max_size=2),
    }
)
SPECS = st.fixed_dictionaries(
    {
        "namespace": NAMESPACES | st.just(""),
        "port": st.sampled_from(["metrics", "http|metrics", "m.*", 9090]),
        "filterRunning": st.booleans(),
        "selector": st.fixed_dictionaries(
            {
                "matchLabels": st.dictionaries(KEYS, SELECTED, max_size=1),
                "matchExpressions": st.lists(REQUIREMENTS, max_size=2),
            }
        ),
    }
)
FACTS = ["label_app", "labelpresent_app", "label_a_b_c", "annotation_prometheus_io_scrape", "annotation_other"]
FACTS += ["container_name", "container_port_name", "container_port_number", "phase", "name"]
SOURCES = st.sampled_from([NAMESPACE, *(POD + fact for fact in FACTS)])
WORDS = st.sampled_from(["", "web", r"w\.b", "w.b", "true", "shop", "metrics", "80", "Running", "a", ".+"])
REGEXES = st.one_of(
    st.lists(WORDS, min_size=1, max_size=3).map("|".join),
    st.tuples(WORDS, WORDS, WORDS).map(lambda words: "{};(?:{}|{})".format(*words)),
    st.tuples(WORDS, WORDS, WORDS).map(lambda words: "({}|{});{}".format(*words)),
    st.tuples(WORDS, WORDS, WORDS).map(lambda words: "{}|{};({})".format(*words)),
)
FILTERS = st.fixed_dictionaries(
    {
        "action": st.sampled_from(["keep", "drop"]),
        "source_labels": st.lists(SOURCES, min_size=1, max_size=2),
        "regex": REGEXES,
    },
    optional={"separator": st.just("|")},
)
CHANGES = st.one_of(
    st.fixed_dictionaries({"target_label": SOURCES, "replacement": st.sampled_from(["web", "true", "shop"])}),
    st.just({"action": "labeldrop", "regex": f"{POD}label.*"}),
    st.just({"action": "labelmap", "regex": f"{POD}name", "replacement": f"{POD}label_app"}),
)


def has_target(job, objects):
    return any(ScrapeJob(job).targets(Candidate.of_pod(each)) for each in objects)


def monitors_of(specs):
    def monitor(number, port, **spec):
        return pods({"port": port}, name=f"m{number}", **spec)

    return [monitor(number, **spec) for number, spec in enumerate(specs)]


def selected(rules, objects):
    """The job with these rules as the node gets it, or None."""
    job = {"job_name": "j", "kubernetes_sd_configs": LOCAL_PODS, "relabel_configs": rules}
    lines = BytesIO(f"scrape_configs:\n{comments_for_sidecar(job)}{item(job)}".encode())
    return jobs_in(b"".join(select(lines, PodIndex(list(map(Pod.of, objects))), JobSummary()))).get("j")


@EXAMPLES
@given(st.lists(SPECS, min_size=1, max_size=6), st.lists(st.lists(PODS, max_size=3), min_size=1, max_size=2))
def test_every_job_that_has_a_target_on_a_node_is_in_its_file(specs, history):
    monitors = monitors_of(specs)
    whole = jobs_in(text(monitors))
    for options in (STOCK, OTEL):
        narrower, (content, _) = Narrower(), stored(monitors, GZIP, options)
        unfiltered = jobs_in(content)
        for objects in history:
            own = jobs_in(narrowed(content, objects, narrower).stored)
            assert {name for name, job in whole.items() if has_target(job, objects)} <= own.keys()
            assert own == {name: unfiltered[name] for name in own}


@EXAMPLES
@given(st.lists(st.lists(FILTERS | CHANGES, max_size=3), min_size=5, max_size=10), st.lists(PODS, max_size=3))
def test_the_same_holds_for_any_rules(jobs, objects):
    for rules in jobs:
        job = {"job_name": "j", "kubernetes_sd_configs": LOCAL_PODS, "relabel_configs": rules}
        assert selected(rules, objects) or not has_target(job, objects)


@EXAMPLES
@given(
    st.dictionaries(KEYS, VALUES, min_size=1, max_size=1),
    st.sampled_from(["metrics", 80, 9090]),
    st.sampled_from([{}, {"any": True}, {"matchNames": ["null", "shop-2"]}]),
    st.lists(PODS, max_size=3),
)
def test_the_same_holds_for_service_monitors_pod_monitors_and_annotations(selector, port, namespaces, objects):
    def urls(jobs):
        """The operator's jobs still have their placeholders, which this fills in for one pod at a time."""
        found = (ScrapeJob(job, has_sidecar=True).targets(Candidate.of_pod(each)) for job in jobs for each in objects)
        return {(target.job, target.url, target.candidate.name) for targets in found for target in targets}

    for number, each in enumerate(objects):
        each["metadata"]["name"] = f"pod-{number}"
    whole = cluster_files.render(
        cluster_files.config(trusted=["*"], annotations=True),
        cluster_files.service({"name": "prom", "port": 80, "targetPort": port}, selector=selector),
        cluster_files.service_monitor(namespaceSelector=namespaces),
        cluster_files.pod_monitor(namespaceSelector=namespaces, selector={"matchLabels": selector}),
    )
    assert not whole.errors
    assert urls(jobs_in(narrowed(whole.text.encode(), objects).stored).values()) == urls(whole.jobs)
    assert not jobs_in(narrowed(whole.text.encode(), [app_pod("unselected")]).stored)


@EXAMPLES
@given(st.text(r"ab|();\.?:", max_size=8), st.text("ab;.", max_size=3))
def test_the_literals_of_a_regex_are_all_that_it_matches(regex, other):
    if (texts := literals(regex)) is not None:
        assert all(compiled(regex).search(each) for each in texts)
        assert bool(compiled(regex).search(other)) == (other in texts)


@pytest.mark.parametrize("options", [STOCK, OTEL], ids=["prometheus", "otel"])
@pytest.mark.parametrize("compression", ["gzip", "none"])
def test_a_node_gets_no_job_that_its_pods_fail(options, compression):
    def expression(name, operator, *values):
        requirement = {"key": "app", "operator": operator, "values": values}
        return pods(name=name, selector={"matchExpressions": [requirement]})

    wanted = [app_monitor("web"), pods(name="everywhere", namespace=""), nodes({"path": "/metrics"})]
    wanted += [expression("in", "In", "web", "x"), expression("exists", "Exists")]
    unwanted = [app_monitor("cart"), app_monitor("web", "other"), pods({"port": "admin"}, name="port")]
    unwanted += [expression("not-in", "NotIn", "web"), expression("absent", "DoesNotExist"), app_monitor("done")]
    config = {
        "features": {"config": {"compression": compression}},
        "collection": {"kubeletScraping": {"interval": "1m"}},
    }
    content, config_hash = stored([*wanted, *unwanted], config, options)
    finished = app_pod("done", "shop") | {"status": {"phase": "Succeeded"}}
    own = narrowed(content, [app_pod("web"), finished])
    assert apps_in(own.stored) == ["everywhere", "exists", "hosts", "in", "kubelet", "kubelet", "web"]
    assert (own.hash, own.all_jobs) == (config_hash, 13)


def test_an_edit_is_read_as_one_page_and_leaves_another_nodes_file_as_it_is(monkeypatch):
    monitors, reads = [app_monitor(f"app-{n}", f"team-{n % 10}") for n in range(1500)], []
    narrower, objects, read_member = Narrower(), [app_pod("app-1", "team-1")], node_config._read_member
    monkeypatch.setattr(node_config, "_read_member", lambda *args: reads.append(1) or read_member(*args))
    before = narrowed(stored(monitors)[0], objects, narrower)
    pages = len(reads)
    content, config_hash = stored([*monitors[:-1], app_monitor("app-1499", "team-9", path="/other")])
    after = narrowed(content, objects, narrower)
    assert (after.stored, after.hash, len(reads) - pages) == (before.stored, config_hash, 1)
    assert apps_in(narrowed(content, [*objects, app_pod("app-5", "team-5")], narrower).stored) == ["app-1", "app-5"]
    assert len(reads) - pages < pages / 2


def test_a_config_with_no_index_keeps_every_job():
    lines = text([app_monitor("web"), app_monitor("cart")]).splitlines(keepends=True)
    own = narrowed(b"".join(line for line in lines if not line.startswith(b"#filters")), [])
    assert apps_in(own.stored) == ["cart", "web"]


def test_a_gzip_that_is_damaged_or_cut_inside_a_page_is_not_narrowed():
    whole, (content, _) = text([app_monitor("web")]), stored([app_monitor("web")])
    middle = whole.index(b"  relabel_configs")
    for bad in (content[:-5], content + b"junk", gzip.compress(whole[:middle]) + gzip.compress(whole[middle:])):
        with pytest.raises(LayoutError):
            narrowed(bad, [])


def test_a_pod_that_left_or_changed_counts_for_a_while(monkeypatch):
    def put(app):
        pod = app_pod(app, name="pod")
        pod["metadata"]["uid"] = "1"
        store.put(pod)

    def apps():
        return [dict(pod.labels)[f"{POD}label_app"] for pod in store.current()]

    store, now = NodePods(600), 0
    monkeypatch.setattr("promstage.sidecar.pods.time.monotonic", lambda: now)
    put("web")
    put("cart")
    now = 599
    store.replace([])
    assert apps() == ["web", "cart"]
    now = 601
    assert apps() == ["cart"]
    now = 1200
    assert apps() == []


def test_a_job_learns_which_of_its_pods_declare_a_port_number():
    def answers(job, objects):
        targets = (target for each in objects for target in ScrapeJob(job).targets(Candidate.of_pod(each)))
        return {each.candidate.name: (each.labels["declared"], each.labels.get("by")) for each in targets}

    def running(name, **spec):
        return app_pod("web", name=name, **spec) | {"status": {"podIP": "10.0.0.1"}}

    rules = [keep([NAMESPACE], "shop"), port_placeholder(9090)]
    rules += [write("declared", [PORT_DECLARED]), write("by", [PORT_CONTAINER])]
    plain, proxy = [{"name": "app"}], [{"name": "null", "ports": [{"containerPort": 9090}]}]
    mixed = [running("a.1"), running("ax1", containers=plain), running("c", containers=plain, initContainers=proxy)]
    expected = {"a.1": ("container", "app"), "ax1": ("none", None), "c": ("init", "null")}
    assert answers(selected(rules, mixed), mixed) == expected
    assert selected(rules, [running("old")]) == selected(rules, [running("old"), running("new")])
