import subprocess

import psutil
import pytest

from promstage.sandbox.programs import INSTALLED, PROGRAMS, program
from tests.support.programs import PROMETHEUS_3
from tests.support.world import PROMSTAGE


@pytest.fixture(params=[2, pytest.param(3, marks=pytest.mark.programs)], ids="prometheus{}".format)
def version(request, tmp_path_factory, monkeypatch):
    """The demo downloads Prometheus 2, and a user can give it a folder with the chart's Prometheus 3."""
    if request.param == 3:
        folder = tmp_path_factory.mktemp("bin")
        for name in PROGRAMS:
            (folder / name).symlink_to(PROMETHEUS_3.server if name == "prometheus" else program(name))
        monkeypatch.setenv(INSTALLED, str(folder))
    return request.param


def test_the_demo_shows_series_a_failure_and_the_recovery_and_leaves_nothing_behind(version, tmp_path, monkeypatch):
    kubeconfig = tmp_path / "kubeconfig"
    kubeconfig.write_text("the user's own")
    for name in ("KUBECONFIG", "PROMSTAGE_KUBECONFIG"):
        monkeypatch.setenv(name, str(kubeconfig))
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    done = subprocess.run([*PROMSTAGE, "demo"], capture_output=True, text=True, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    shown = " ".join(done.stdout.split())
    assert f"--prometheus-version={version}" in shown
    assert 'sample_requests_total{cluster="demo", code="200", container="app", env="demo"' in shown
    assert 'job="cart", namespace="shop", pod="cart-0", service="cart"' in shown
    assert "status patch success" in shown
    assert "Stage: credentials secret Stage Status: failed" in shown
    assert "credentials secret succeeds again" in shown
    assert list(tmp_path.iterdir()) == [kubeconfig]
    assert not [
        each for each in psutil.process_iter(["cmdline"]) if str(tmp_path) in " ".join(each.info["cmdline"] or ())
    ]
