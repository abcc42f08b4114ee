"""What the values of earlier releases give with this chart. These need helm, but no cluster."""

import shutil
from pathlib import Path

import pytest

from e2e.history import FIRST_RELEASE, LAST_RELEASE, chart_of
from e2e.images import Images
from e2e.release import CHART
from e2e.test_chart import containers, helm
from e2e.test_chart_complete import render_with
from tests.support.programs import VERSIONS

AGENT_FLAGS = {2: "--enable-feature=agent,auto-gomemlimit", 3: "--agent"}
AS_EARLIER_VALUES_NAME_IT = Images.prometheus2.removeprefix("docker.io/")


def with_the_defaults_of(release: str, folder: Path) -> Path:
    """This chart as `helm upgrade --reuse-values` renders it, with the old chart's defaults in place of its own."""
    chart = shutil.copytree(CHART, folder / "new")
    shutil.copy(chart_of(release, folder) / "values.yaml", chart)
    return chart


def assert_runs_prometheus(objects: dict, version: int, image: str) -> None:
    prometheus = containers(objects["DaemonSet/collector"])["prometheus"]
    assert (prometheus["image"], prometheus["args"][0]) == (image, AGENT_FLAGS[version])
    assert f"--prometheus-version={version}" in containers(objects["Deployment/promstage"])["operator"]["args"]


@pytest.mark.parametrize(
    ("settings", "version", "image"),
    [
        ([], 3, Images.prometheus3),
        (["version=3"], 3, Images.prometheus3),
        (["version=2"], 2, Images.prometheus2),
        (["image.tag=v2.55.1"], 2, "docker.io/prom/prometheus:v2.55.1"),
        (["image.tag=v3.5.0"], 3, "docker.io/prom/prometheus:v3.5.0"),
        (["image.tag=2.53.5-r1", "image.repository=mirror/prometheus"], 2, "mirror/prometheus:2.53.5-r1"),
        (["image.tag=3.0.1-own", "version=2"], 2, "docker.io/prom/prometheus:3.0.1-own"),
        (["image.tag=stable", "version=2"], 2, "docker.io/prom/prometheus:stable"),
        (["image.repository=mirror/prometheus", "version=3"], 3, f"mirror/prometheus:{VERSIONS['prometheus3']}"),
    ],
    ids=str,
)
def test_the_image_the_flags_and_the_operator_agree_on_the_version_of_prometheus(
    settings: list[str], version: int, image: str
) -> None:
    objects = render_with(*(f"--set=prometheus.{setting}" for setting in settings))

    assert_runs_prometheus(objects, version, image)


@pytest.mark.parametrize(
    "setting",
    ["prometheus.image.tag=stable", "prometheus.image.repository=mirror/prometheus", "daemonSet.create=false"],
)
def test_values_that_may_mean_prometheus_2_are_refused_until_they_name_the_version(setting: str) -> None:
    refused = helm("template", str(CHART), f"--set=cluster=test,{setting}")

    assert refused.returncode != 0
    assert "add --set prometheus.version=2 or --set prometheus.version=3" in refused.stderr
    for fix in "prometheus.version=2", "prometheus.version=3", "collector=otel":
        assert "Deployment/promstage" in render_with(f"--set={setting},{fix}")


@pytest.mark.parametrize("release", [FIRST_RELEASE, LAST_RELEASE])
def test_a_copy_of_an_earlier_values_file_keeps_its_objects_and_prometheus_2(release: str, tmp_path: Path) -> None:
    old_chart = chart_of(release, tmp_path)

    objects = render_with(f"--values={old_chart / 'values.yaml'}")

    assert {*objects} >= {*render_with(chart=old_chart)}
    assert_runs_prometheus(objects, 2, AS_EARLIER_VALUES_NAME_IT)


def test_the_complete_values_of_the_last_release_keep_their_objects(tmp_path: Path) -> None:
    old_chart = chart_of(LAST_RELEASE, tmp_path)
    values = f"--values={old_chart / 'values-complete.yaml'}"

    # Thanos needs no config file, and the evaluator is a StatefulSet.
    replaced = {"ConfigMap/promstage-store", "Deployment/rule-evaluator"}
    assert {*render_with(values, chart=old_chart)} - {*render_with(values)} == replaced


def test_reusing_the_defaults_of_the_last_release_stays_on_prometheus_2(tmp_path: Path) -> None:
    objects = render_with(chart=with_the_defaults_of(LAST_RELEASE, tmp_path))

    assert_runs_prometheus(objects, 2, AS_EARLIER_VALUES_NAME_IT)
