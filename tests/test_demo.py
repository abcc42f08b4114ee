import subprocess

import psutil

from tests.support.world import PROMSTAGE


def test_the_demo_shows_series_a_failure_the_recovery_and_an_alert_and_leaves_nothing_behind(
    sandbox_flags, tmp_path, monkeypatch
):
    kubeconfig = tmp_path / "kubeconfig"
    kubeconfig.write_text("the user's own")
    for name in ("KUBECONFIG", "PROMSTAGE_KUBECONFIG"):
        monkeypatch.setenv(name, str(kubeconfig))
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    done = subprocess.run([*PROMSTAGE, "demo"], capture_output=True, text=True, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    shown = " ".join(done.stdout.split())
    assert " ".join(sandbox_flags) in shown
    assert 'sample_requests_total{cluster="demo", code="200", container="app", env="demo"' in shown
    assert 'job="cart", namespace="shop", pod="cart-0", service="cart"' in shown
    assert "status patch success" in shown
    assert "credentials secret failed exports[0].authorization.credentials.secret: Secret gmp-public" in shown
    assert "credentials secret succeeds again" in shown
    assert "gmp-public/config: ready and healthy" in shown
    assert 'firing: WebDown{cluster="demo"' in shown
    assert "summary: web-1 does not answer" in shown
    assert list(tmp_path.iterdir()) == [kubeconfig]
    assert not [
        each for each in psutil.process_iter(["cmdline"]) if str(tmp_path) in " ".join(each.info["cmdline"] or ())
    ]
