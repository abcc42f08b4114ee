import re

from tests.support.programs import ROOT


def make_targets(path):
    commands = re.findall(r"^[^#\n]*\bmake((?: [a-z][-a-z0-9]*)+)", (ROOT / path).read_text(), re.MULTILINE)
    return {target for command in commands for target in command.split()}


def test_the_github_workflow_runs_the_same_suites_as_the_ci_script():
    assert make_targets(".ci/run") >= {"lint", "test", "test-prometheus", "e2e"}
    assert make_targets(".github/workflows/ci.yaml") == make_targets(".ci/run")
