"""What holds for every input. PROMSTAGE_SOAK=1 tries fifty times as many, and new ones each time."""

from io import BytesIO
from itertools import count, islice

from hypothesis import assume, example, given
from hypothesis import strategies as st

from monitoring.build.render import render_monitor
from monitoring.common.digest import hash_of_lines
from monitoring.common.values import has_variable
from monitoring.outputs.cache import RenderCache
from monitoring.outputs.nodes.output import assemble
from monitoring.outputs.pages import starts_page
from monitoring.outputs.stored_config import compress
from monitoring.relabel.spec import PROTECTED_LABELS
from tests.monitoring import strategies as any_
from tests.monitoring.build import (
    GOOGLE,
    config_of,
    job,
    load,
    nodes,
    package,
    pods,
    rendered,
    secret,
    settings,
    settle,
)
from tests.monitoring.discovery import node, pod, relabel, target
from tests.monitoring.strategies import examples, few, one_of, pairs, some


@examples(100)
@example("".join(any_.TRAPS))
@given(any_.texts.filter(bool))
def test_any_text_stays_text(text):
    assume(not has_variable(text))
    key = text.replace("$(NODE_NAME)", "")[:128]
    rule = {"targetLabel": "a", "replacement": f"x{text}"}
    monitor = pods({"path": text, "params": {key: [text]}, "basicAuth": {"username": text}, "metricRelabeling": [rule]})
    config = config_of([monitor], {"collection": {"externalLabels": {"a": text}}})
    # Prometheus 3 reads $$ as $, and the sidecar has filled in the node's name by then.
    escaped = "$(NODE_NAME)".join(part.replace("$", "$$") for part in text.split("$(NODE_NAME)"))
    assert config["global"]["external_labels"]["a"] == escaped
    assert config["scrape_configs"] == [
        job(pods())
        | {"metrics_path": text, "params": {key: [text]}, "basic_auth": {"username": text}}
        | {"metric_relabel_configs": [{"action": "replace", "target_label": "a", "replacement": f"x{text}"}]}
    ]


@examples(150)
@given(any_.monitors())
def test_no_monitor_meets_a_fault_of_ours(monitor):
    rejection = rendered(monitor).rejection
    assert rejection is None or rejection.reason == "ScrapeConfigError"


def accepted_jobs(monitor):
    result = rendered(monitor, options=GOOGLE)
    assume(result.rejection is None)
    return load(result.text.replace(b"$(NODE_NAME)", b"job"))


@examples(100)
@given(any_.specs, one_of(80, "metrics", "m.*") | any_.regexes)
def test_a_pod_monitoring_stays_in_its_namespace(spec, port):
    [scrape] = accepted_jobs(pods({"port": port}, **spec))
    for namespace in ("bank", "shop-2", "a-shop", ""):
        assert target(scrape, pod({"app": "shop"}, namespace=namespace)) is None


@examples(100)
@given(few(some({"from": st.just("app"), "to": any_.targets})), few(any_.rules, 1))
def test_a_monitor_leaves_protected_labels_alone(copies, rules):
    [scrape] = accepted_jobs(pods({"metricRelabeling": rules}, targetLabels={"fromPod": copies}))
    labels = target(scrape, pod({"app": "bank"}))
    expected = ["acme", "north", "prod", "shop", "web", "web-0:metrics", "10.0.0.7:9090"]
    assert [labels[name] for name in PROTECTED_LABELS] == expected
    if series := relabel(labels | {"__name__": "up", "a": "A"}, scrape["metric_relabel_configs"]):
        assert [series.get(name) for name in PROTECTED_LABELS] == expected


KEYS = one_of("app", "example.com/tier", "null")
VALUES = one_of("", "a", "a.b", "axb", "a-b", "A", "null", "true", "1e3")
REQUIREMENTS = some({"key": KEYS, "operator": one_of("In", "NotIn"), "values": few(VALUES, 1)}) | some(
    {"key": KEYS, "operator": one_of("Exists", "DoesNotExist")}
)


def kubernetes_selects(selector, labels):
    def holds(key, operator, values=()):
        found = key in labels and (operator in ("Exists", "DoesNotExist") or labels[key] in values)
        return found == (operator in ("In", "Exists"))

    exact = selector.get("matchLabels", {}).items() <= labels.items()
    return exact and all(holds(**each) for each in selector.get("matchExpressions", []))


@examples(200)
@given(some(matchLabels=pairs(KEYS, VALUES), matchExpressions=few(REQUIREMENTS)), few(st.dictionaries(KEYS, VALUES), 1))
def test_a_selector_picks_what_kubernetes_would(selector, label_sets):
    of_pods, of_nodes = job(pods(selector=selector)), job(nodes(selector=selector))
    for labels in [*label_sets, *(each | selector.get("matchLabels", {}) for each in label_sets)]:
        expected = kubernetes_selects(selector, labels)
        assert (target(of_pods, pod(labels)) is not None, target(of_nodes, node(labels)) is not None) == (expected,) * 2


CUTS = list(islice((f"m{number}" for number in count() if starts_page(f"PodMonitoring/shop/m{number}/")), 3))
EDITS = st.builds(
    pods,
    one_of({}, {"port": 0}, {"path": "x" * 2000}, {"tls": {"ca": secret()}}),
    name=one_of("a", "z", *CUTS, *(f"{name}-b" for name in CUTS), *(f"{name}x" for name in CUTS)),
    namespace=one_of("shop", "shop", "bank"),
    created=one_of("1", "2"),
)
CONFIGS = one_of({}, {"collection": {"limits": {"maxSamples": 5}}}, {"features": {"config": {"compression": "gzip"}}})
PASSES = st.lists(st.tuples(st.lists(EDITS, max_size=5), few(st.integers(0, 99)), CONFIGS), min_size=2, max_size=8)


@examples(60)
@given(PASSES)
def test_the_cached_config_is_byte_for_byte_a_fresh_one(passes):
    catalog, live, limits = RenderCache(render_monitor), {}, {"max_namespace_jobs": 7, "max_config_bytes": 20_000}
    for edits, deletions, config in passes:
        changes = {sorted(live)[pick % len(live)]: None for pick in deletions if live} | {
            each.key: each for each in edits
        }
        live = {key: monitor for key, monitor in (live | changes).items() if monitor}
        settle(catalog, changes, (read := settings(config, GOOGLE, **limits)).context)
        cached, fresh = compress(assemble(catalog, read, {}, {})), package(live.values(), config, GOOGLE, **limits)
        assert cached.files[0].content() == fresh.files[0].content()
        assert (cached.config.left_out, cached.config.counts) == (fresh.config.left_out, fresh.config.counts)
        assert cached.files[0].file.hash == hash_of_lines(BytesIO(fresh.files[0].file.text()))
