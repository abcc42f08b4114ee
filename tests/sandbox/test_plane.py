import json
import signal
import ssl
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from promstage.sandbox.client import Client, RequestError
from promstage.sandbox.errors import SandboxError
from promstage.sandbox.programs import program
from tests.sandbox.waiting import until
from tests.support.plane import AuditedPlane

OWNER = """
import time
from promstage.sandbox.plane import ControlPlane
with ControlPlane() as plane:
    parent = plane.spawn("parent", ["sh", "-c", "sleep 600 & echo started; wait"])
    plane.await_ready("parent", parent, (plane.directory / "parent.log").read_text)
    print(plane.directory, flush=True)
    time.sleep(600)
"""


def alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_certificates_pass_strict_verification(bare_plane):
    tls = ssl.create_default_context(cafile=bare_plane.ca_file)
    tls.verify_flags |= ssl.VERIFY_X509_STRICT
    assert Client(bare_plane.url, bare_plane.token("operator"), tls).json("GET", "/version")["major"] == "1"


def test_the_restricted_user_is_forbidden_and_audited_and_the_admin_is_neither(bare_plane):
    bare_plane.kubectl("get", "secrets")
    with pytest.raises(SandboxError, match='User "restricted" cannot list'):
        bare_plane.kubectl("--kubeconfig", bare_plane.kubeconfig("restricted"), "get", "secrets")
    until(lambda: '"code":403' in bare_plane.audit_log.read_text())
    users = {json.loads(line)["user"]["username"] for line in bare_plane.audit_log.read_text().splitlines()}
    assert users - {"operator"} == {"restricted"}


def test_a_service_account_token_is_issued_and_accepted(bare_plane):
    bare_plane.kubectl("create", "serviceaccount", "robot")
    token = bare_plane.kubectl("create", "token", "robot").strip()
    assert "system:serviceaccount:default:robot" in bare_plane.kubectl("--token", token, "auth", "whoami")


def test_kubectl_leaves_the_users_files_alone(bare_plane, tmp_path, monkeypatch):
    (tmp_path / ".kube").mkdir()
    for name in ("config", "kuberc"):
        (tmp_path / ".kube" / name).write_text("{broken")
    monkeypatch.setenv("PROMSTAGE_SANDBOX_BIN", str(program("kubectl").parent))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / ".kube/config"))
    assert "namespace/default" in bare_plane.kubectl("get", "namespaces", "-o", "name")
    assert {path.name for path in tmp_path.rglob("*")} == {".kube", "config", "kuberc"}


def test_objects_survive_a_restart_of_both_servers_and_nothing_survives_the_plane():
    with AuditedPlane() as plane:
        plane.kubectl("create", "configmap", "kept")
        plane.stop_apiserver()
        plane.stop_etcd()
        with pytest.raises(RequestError, match="refused"):
            plane.api.json("GET", "/version")
        plane.start_etcd()
        plane.start_apiserver()
        assert plane.kubectl("get", "configmap", "kept", "-o", "name") == "configmap/kept\n"
        child = plane.spawn("sleeper", ["sleep", "600"])
    assert child.returncode == -signal.SIGKILL
    assert not plane.api.answers("/version")
    assert not plane.directory.exists()


def test_a_server_that_cannot_start_is_reported_with_its_log():
    plane = AuditedPlane(apiserver_args=["--no-such-flag"])
    with pytest.raises(SandboxError, match="unknown flag: --no-such-flag"), plane:
        pass
    assert not Client(plane.etcd_url).answers("/health")


@pytest.mark.parametrize("sent", [signal.SIGTERM, signal.SIGINT, signal.SIGKILL], ids=lambda sent: sent.name)
def test_nothing_outlives_an_owner_that_is_signalled(sent):
    with subprocess.Popen([sys.executable, "-c", OWNER], stdout=subprocess.PIPE, text=True) as owner:
        try:
            directory = Path(owner.stdout.readline().strip())
            descendants = psutil.Process(owner.pid).children(recursive=True)
            assert {"etcd", "kube-apiserver"} <= {process.name() for process in descendants}
        finally:
            owner.send_signal(sent)
    until(lambda: not any(map(alive, descendants)))
    assert not directory.exists()
