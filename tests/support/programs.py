"""The programs that the chart installs, at the chart's versions. Only tests with the marker `programs` may run them."""

import os
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import yaml

from monitoring.settings.options import Options

ROOT = Path(__file__).parents[2]
_BUILD = ROOT / "e2e/programs/build.sh"
VERSIONS = yaml.safe_load((ROOT / "chart/files/versions.yaml").read_text())


@cache
def built_programs():
    """The directory with a folder for each of VERSIONS. They are built unless PROGRAMS_BIN names such a directory."""
    return Path(os.environ.get("PROGRAMS_BIN") or subprocess.check_output([_BUILD], text=True).strip())


def binary(program):
    """The main binary of one of VERSIONS, such as prometheus3/prometheus."""
    return built_programs() / program / program.rstrip("0123456789")


def otelcol():
    return binary("otelcol")


def target_allocator():
    """The chart does not install it, so it is built only when a test asks."""
    folder = os.environ.get("PROGRAMS_BIN") or subprocess.check_output([_BUILD, "target-allocator"], text=True).strip()
    return Path(folder) / "target-allocator/target-allocator"


@dataclass(frozen=True)
class PrometheusRelease:
    major: int
    agent_flag: str

    @property
    def name(self):
        return f"prometheus{self.major}"

    @property
    def version(self):
        """The version without its patch number, such as 3.13."""
        return VERSIONS[self.name].removeprefix("v").rpartition(".")[0]

    @property
    def options(self):
        """The operator's flags for this version."""
        return Options(collector="prometheus", prometheus_version=self.major, cluster="prod")

    @property
    def server(self):
        return binary(self.name)

    @property
    def promtool(self):
        return self.server.with_name("promtool")


PROMETHEUS_2 = PrometheusRelease(2, "--enable-feature=agent")
PROMETHEUS_3 = PrometheusRelease(3, "--agent")
RELEASES = (PROMETHEUS_2, PROMETHEUS_3)
