"""Relabeling, held against the targets of a real Prometheus."""

import json

from promstage.sandbox.client import Client
from promstage.sandbox.ports import free_port
from promstage.sandbox.programs import program
from tests.monitoring.build import config_of
from tests.monitoring.discovery import relabel
from tests.support.sample import SampleServer
from tests.support.world import until

LABELS = {"a": "xy", "b": "Straße İ", "twin": "xy", "empty": "", "__meta_one": "1", "__meta_two": "2"}
ON_A = {"source_labels": ["a"], "target_label": "out"}
TEMPLATES = ["$1", "$1a", "${1}a", "$first-$2", "$3|$9|$nobody", "$$1", "$", "${", "${}", "$01", "$0", "$-1", ""]
CASES = [
    *([{**ON_A, "regex": "(?P<first>x)(y)(z)?", "replacement": template}] for template in TEMPLATES),
    [ON_A],
    [{**ON_A, "action": "Replace", "separator": ";", "regex": "(.*)", "replacement": "$1"}],
    [{**ON_A, "regex": "x"}],
    [{**ON_A, "regex": "x|q"}],
    [{**ON_A, "regex": None, "replacement": "never"}],
    [{**ON_A, "target_label": "to_$1"}],
    [{**ON_A, "source_labels": ["__meta_one"], "target_label": "$1"}],
    [{**ON_A, "source_labels": ["absent"], "target_label": "a"}],
    [{**ON_A, "source_labels": ["a", "empty", "absent", "twin"], "separator": "/"}],
    [{"target_label": "out", "replacement": 8080}],
    *([{**ON_A, "action": "hashmod", "modulus": modulus}] for modulus in (7, 2**62 + 1)),
    *(
        [{"action": action, "source_labels": [label], "regex": regex}]
        for action in ("keep", "drop")
        for label, regex in (("a", "x."), ("a", "x"), ("absent", ""), ("empty", ".+"))
    ),
    [{"action": "labelmap", "regex": "__meta_(.+)"}],
    [{"action": "labelmap", "regex": "(a|b)", "replacement": "copy_${1}"}, {"action": "labeldrop", "regex": "a|twin"}],
    [{"action": "labelkeep", "regex": "__.*|job|instance|b"}],
]
NEWER_CASES = [
    [{**ON_A, "regex": "(?P<n>q)|(?P<n>x)y", "replacement": "$n"}],
    *([{**ON_A, "source_labels": ["b"], "action": action}] for action in ("lowercase", "uppercase")),
    *(
        [{**ON_A, "action": action, "target_label": label}]
        for action in ("keepequal", "dropequal")
        for label in ("twin", "b")
    ),
]


def test_the_actions_of_the_sandboxs_prometheus(shared_plane, tmp_path):
    assert_agrees(program("prometheus"), CASES, shared_plane, tmp_path)


def test_every_action(prometheus_release, shared_plane, tmp_path):
    settings = config_of([], None, prometheus_release.options)["global"]
    del settings["external_labels"]
    assert_agrees(prometheus_release.server, CASES + NEWER_CASES, shared_plane, tmp_path, settings)


def assert_agrees(binary, cases, shared_plane, tmp_path, global_settings=None):
    with SampleServer() as app:
        address, web = f"127.0.0.1:{app.port}", f"127.0.0.1:{free_port()}"
        static = [{"targets": [address], "labels": LABELS}]
        jobs = [{"job_name": f"j{n}", "static_configs": static, "relabel_configs": r} for n, r in enumerate(cases)]
        config = tmp_path / "config.yaml"
        config.write_text(json.dumps({"global": global_settings or {}, "scrape_configs": jobs}, ensure_ascii=False))
        flags = [f"--config.file={config}", f"--storage.tsdb.path={tmp_path}/data", f"--web.listen-address={web}"]
        process, api = shared_plane.spawn("relabeling", [binary, *flags]), Client(f"http://{web}")
        try:
            shared_plane.await_ready("relabeling", process, lambda: api.answers("/-/ready"))
            found = until(lambda: _all_targets(api, len(cases)))
        finally:
            process.kill()
            process.wait()
    for number, rules in enumerate(cases):
        ours = relabel({**LABELS, "job": f"j{number}", "instance": address}, rules)
        shown = ours and {name: value for name, value in ours.items() if not name.startswith("__")}
        assert shown == found.get(f"j{number}"), rules


def _all_targets(api, count):
    data = api.json("GET", "/api/v1/targets")["data"]
    is_whole = len(data["activeTargets"]) + len(data["droppedTargets"]) == count
    return is_whole and {each["scrapePool"]: each["labels"] for each in data["activeTargets"]}
