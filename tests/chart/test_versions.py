"""The tests run the versions of chart/files/versions.yaml, which the chart installs."""

import re
import subprocess

import pytest
import yaml

from tests.support.programs import ROOT, VERSIONS, binary

PROGRAMS = ROOT / "e2e/programs"
RUN_PIN = "edit e2e/programs as its README.md says"


def required_modules(program):
    return dict(re.findall(r"^\t(\S+) (v\S+)", (PROGRAMS / program / "go.mod").read_text(), re.MULTILINE))


def test_the_module_of_prometheus_3_has_the_charts_version():
    _, minor, patch = VERSIONS["prometheus3"].split(".")

    assert required_modules("prometheus3")["github.com/prometheus/prometheus"] == f"v0.3{minor:0>2}.{patch}", RUN_PIN


def test_the_collector_and_each_of_its_components_have_the_charts_version():
    builder = yaml.safe_load((PROGRAMS / "otelcol/builder.yaml").read_text())
    version, modules = builder.pop("dist")["version"], required_modules("otelcol")
    components = dict(each["gomod"].split() for section in builder.values() for each in section)
    # The Collector's stable modules have versions of their own, which start with v1.
    unstable = {
        tag
        for name, tag in modules.items()
        if re.search("opentelemetry.io/collector/|collector-contrib/", name) and tag.startswith("v0.")
    }

    assert version == VERSIONS["otelcol"], RUN_PIN
    assert components.items() <= modules.items(), RUN_PIN
    assert unstable == {f"v{version}"}, RUN_PIN


@pytest.mark.programs
@pytest.mark.parametrize("program", VERSIONS)
def test_each_binary_reports_the_charts_version(program):
    binaries = [each for each in binary(program).parent.iterdir() if each.suffix != ".test"]
    assert binary(program) in binaries

    asks = "version" if program == "kube-state-metrics" else "--version"
    for each in binaries:
        output = subprocess.check_output([each, asks], stderr=subprocess.STDOUT, text=True)
        assert re.search(r"\d+\.\d+\.\d+", output)[0] == VERSIONS[program].removeprefix("v"), output
