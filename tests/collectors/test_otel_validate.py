"""The Collector's own `validate` on what promstage renders for it. The Collector exits on a config that it refuses."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from monitoring.common.problems import Invalid
from promstage.cli.main import app
from promstage.sidecar.collectors import IDLE_OTEL
from tests.collectors.node import OTEL
from tests.monitoring import keys
from tests.monitoring import strategies as any_
from tests.monitoring.build import package, pods, relabeling, text
from tests.monitoring.series import CASES, filtering
from tests.monitoring.test_regexes import ACCEPTED
from tests.otel.rendering import ALLOCATOR
from tests.support.programs import otelcol

pytestmark = pytest.mark.programs
ROOT = Path(__file__).parents[2]
FILE = re.compile(rb'"((?:\w+_file)|filename)":"/(?:etc|var/run)/secrets/[^"]*"')


@pytest.fixture
def complaint(tmp_path):
    """What `validate` says against a config, or None. Every file that the config names exists."""
    certificate, key = next(iter(keys.good_pairs().values()))
    (tmp_path / "pem").write_bytes(certificate + b"\n" + key)

    def validate(config, node="node-a"):
        (file := tmp_path / "collector.yaml").write_bytes(FILE.sub(rb'"\1":"%s/pem"' % bytes(tmp_path), config))
        env = os.environ | {"NODE_NAME": node, "POD_NAME": "collector-a"}
        argv = [otelcol(), "validate", f"--config={file}"]
        done = subprocess.run(argv, env=env, capture_output=True, text=True, errors="replace")
        return done.stderr if done.returncode else None

    return validate


def test_a_config_with_an_unknown_setting_is_refused(complaint):
    assert "no_such_setting" in complaint(text([pods()], None, OTEL.options) + b"        no_such_setting: 1\n")


def test_the_sidecars_idle_config(complaint):
    assert complaint(IDLE_OTEL) is None


@pytest.mark.parametrize("node", ["node-a", "null", "1001", "1e3", "true"])
def test_the_examples_on_nodes_with_awkward_names(complaint, node):
    files = map(str, sorted((ROOT / "examples").glob("*.yaml")))
    done = CliRunner().invoke(app, ["render", "--collector=otel", "--cluster=prod", *files])
    assert (done.exit_code, done.stdout.count("job_name") > 2) == (0, True)
    assert complaint(done.stdout_bytes, node) is None


@pytest.mark.parametrize("node", ["null", "1001", "1e3", "true"])
def test_the_nodes_name_as_a_whole_value(complaint, node):
    name = "$(NODE_NAME)"
    monitor = pods({"params": {"node": [name]}, "metricRelabeling": [{"targetLabel": "a", "replacement": name}]})
    export = {"url": "http://127.0.0.1:1", "headers": {"X-Node": name}}
    config = {"collection": {"externalLabels": {"node": name}}, "exports": [export]}
    assert complaint(text([monitor], config, OTEL.options), node) is None


def test_a_collector_that_asks_a_target_allocator(complaint):
    draft = package([pods()], {"features": ALLOCATOR}, OTEL.options).config
    assert complaint(draft.files[0].text()) is None


def test_an_export_url_with_a_fragment(complaint):
    assert complaint(text([], {"exports": [{"url": "http://127.0.0.1:1#top"}]}, OTEL.options)) is None


def test_every_filter(complaint):
    selectors = [selector for selectors, _ in CASES for selector in selectors]
    assert complaint(text([], filtering(selectors), OTEL.options)) is None


def test_every_accepted_regex(complaint):
    monitors = [
        relabeling({"action": "drop", "regex": regex}, name=f"m{index}") for index, regex in enumerate(ACCEPTED)
    ]
    draft = package(monitors, None, OTEL.options).config
    assert (draft.counts.rejected, complaint(draft.jobs_file.text())) == (0, None)


def test_every_awkward_text_in_every_free_field(complaint):
    def endpoints(trap):
        key = trap.replace("$(NODE_NAME)", "k")
        yield {"path": trap, "params": {key: [trap]}, "tls": {"serverName": trap}}
        yield {"oauth2": {"clientID": trap, "tokenURL": trap, "scopes": [trap], "endpointParams": {key: trap}}}
        yield {"metricRelabeling": [{"targetLabel": "null", "separator": trap, "replacement": trap}]}

    every = [endpoint for trap in any_.TRAPS for endpoint in endpoints(trap)]
    monitors = [pods(endpoint, name=f"m{index}", namespace="null") for index, endpoint in enumerate(every)]
    labels = {f"a{index}": trap for index, trap in enumerate(any_.TRAPS)}
    config = {"collection": {"externalLabels": labels}, "exports": [{"url": "http://127.0.0.1:1"}]}
    draft = package(monitors, config, OTEL.options).config
    assert draft.counts.accepted > 70
    assert complaint(draft.jobs_file.text()) is None


def test_the_collector_accepts_whatever_promstage_accepts(complaint):
    accepted = []

    @any_.examples(25)
    @given(any_.configs, st.tuples(*(any_.monitors(f"m{number}") for number in range(15))))
    def check(config, monitors):
        try:
            draft = package(monitors, config, OTEL.options).config
        except Invalid:
            draft = package(monitors, None, OTEL.options).config
        accepted.append(draft.counts.accepted)
        assert complaint(draft.jobs_file.text()) is None

    check()
    assert sum(accepted) > 50
