"""The client finds the same cluster and user as kubectl does on the same files."""

import json
import os
import subprocess
import sys
from base64 import b64encode

import pytest

from kube.kubeconfig import SERVICE_ACCOUNT, load_access
from promstage.sandbox.ports import free_port
from promstage.sandbox.programs import program
from tests.kube.comparing import both_are, both_fail
from tests.kube.identities import kubectl, write_kubeconfig


@pytest.fixture
def token(shared_plane):
    return lambda user: {"token": shared_plane.token(user)}


def test_of_several_files_the_first_to_set_a_value_wins(home, cluster, token, monkeypatch):
    first = write_kubeconfig(home / "first", cluster, token("operator"), "first")
    second = write_kubeconfig(home / "second", cluster, token("restricted"), "second")
    no_current = write_kubeconfig(home / "no-current", cluster, token("admin"), "second", current=False)
    (home / "empty").touch()
    for files, context, user in (
        ([first, second], None, "operator"),
        ([second, first], None, "restricted"),
        ([first, second], "second", "restricted"),
        ([home / "absent", "", home / "empty", second], None, "restricted"),
        ([no_current, second], None, "admin"),
    ):
        monkeypatch.setenv("KUBECONFIG", os.pathsep.join(map(str, files)))
        assert both_are(context=context) == user
    assert both_are(first) == "operator"


def test_entries_of_one_name_are_not_merged_field_by_field(home, cluster, token, monkeypatch):
    first = write_kubeconfig(home / "first", cluster, token("admin"))
    second = write_kubeconfig(home / "second", cluster, {**token("admin"), "as": "other"}, namespace="other")
    monkeypatch.setenv("KUBECONFIG", f"{first}{os.pathsep}{second}")
    assert (both_are(), load_access(None, None).namespace) == ("admin", "default")


def test_the_default_file_is_in_the_home_folder(home, cluster, token, monkeypatch):
    write_kubeconfig(home / ".kube/config", cluster, token("operator"))
    monkeypatch.setenv("KUBECONFIG", "")
    assert both_are() == "operator"


def test_a_file_that_kubectl_wrote_or_that_an_editor_saved_in_another_encoding(home, cluster, token):
    write_kubeconfig(home / "config", cluster, token("operator"))
    text = kubectl("config", "view", "--raw", "--flatten").stdout
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        (home / "config").write_text(text, encoding, newline="\r\n")
        assert both_are() == "operator"


def test_impersonation(home, cluster, token):
    extra = {"example.com/reason": ["on call", "drill"]}
    user = {"as": "zoë", "as-uid": "7", "as-groups": ["dev", "system:authenticated"], "as-user-extra": extra}
    write_kubeconfig(home / "config", cluster, token("admin") | user)
    assert both_are() == "zoë"
    write_kubeconfig(home / "config", cluster, token("restricted") | user)
    assert "cannot impersonate" in both_fail()


def test_relative_paths_start_at_the_kubeconfig(home, shared_plane, client_authority):
    cluster = {"server": shared_plane.url, "certificate-authority": "../ca.crt"}
    (home / "ca.crt").write_text(shared_plane.ca_file.read_text())
    config = write_kubeconfig(home / "folder/config", cluster, {"tokenFile": "token", "token": "stale"})
    (home / "folder/token").write_text(shared_plane.token("operator") + "\n")
    assert both_are(config) == "operator"
    for name, pem in zip(("crt", "key"), client_authority.issue("alice"), strict=True):
        (home / "folder" / name).write_text(pem)
    write_kubeconfig(config, cluster, {"client-certificate": "crt", "client-key": "./key"})
    assert both_are(config) == "alice"


def test_an_embedded_client_certificate(home, cluster, client_authority):
    certificate, key = (b64encode(pem.encode()).decode() for pem in client_authority.issue("alice"))
    write_kubeconfig(home / "config", cluster, {"client-certificate-data": certificate, "client-key-data": key})
    assert both_are() == "alice"
    other = b64encode(client_authority.issue("bob")[1].encode()).decode()
    write_kubeconfig(home / "config", cluster, {"client-certificate-data": certificate, "client-key-data": other})
    assert "not a matching pair" in both_fail()


def test_the_servers_certificate_is_checked(home, shared_plane, cluster, token):
    for fields, cause in (
        ({"server": shared_plane.url}, "certificate verify failed"),
        ({**cluster, "tls-server-name": "other.test"}, "not valid for 'other.test'"),
        ({**cluster, "insecure-skip-tls-verify": True}, "both certificate-authority and insecure-skip-tls-verify"),
    ):
        write_kubeconfig(home / "config", fields, token("operator"))
        assert cause in both_fail()
    for fields in (
        {"server": shared_plane.url + "/", "insecure-skip-tls-verify": True},
        {**cluster, "tls-server-name": "localhost"},
        {**cluster, "server": shared_plane.url.upper()},
    ):
        write_kubeconfig(home / "config", fields, token("operator"))
        assert both_are() == "operator"


def test_what_kubectl_refuses_is_refused_with_its_cause(home, cluster, token):
    for user, cause in (
        ({**token("admin"), "as-groups": ["dev"]}, "need a user name in `as`"),
        ({**token("admin"), "username": "me", "password": "x"}, "both token and username"),
        ({"client-certificate-data": "AAAA"}, "neither client-key nor client-key-data"),
        ({"auth-provider": {"name": "made-up"}}, "auth-provider made-up"),
        ({"token": "wrong"}, "does not accept the credentials"),
    ):
        write_kubeconfig(home / "config", cluster, user)
        assert cause in both_fail()
    config = write_kubeconfig(home / "config", cluster, token("admin"))
    config.write_text(json.dumps({**json.loads(config.read_text()), "current-context": "gone"}))
    assert 'no context "gone" (it has: c)' in both_fail()


def test_no_credential_is_sent_over_plain_http(home, token):
    write_kubeconfig(home / "config", {"server": f"http://127.0.0.1:{free_port()}"}, {**token("admin"), "as": "me"})
    user = load_access(None, None).user
    assert (user.token, user.as_user) == ("", "me")


IN_POD = """
import asyncio, json, subprocess, sys
from kube.kubeconfig import load_access
from tests.kube.identities import user_of_client
def kubectl(*arguments):
    return json.loads(subprocess.check_output([sys.argv[1], *arguments, "-o=json"]))
print(asyncio.run(user_of_client())["username"], load_access(None, None).namespace)
print(kubectl("auth", "whoami")["status"]["userInfo"]["username"],
      kubectl("create", "configmap", "a", "--dry-run=server")["metadata"]["namespace"])
"""


def test_in_a_pod_a_kubeconfig_comes_before_the_service_account(home, world, cluster, token, monkeypatch, pytestconfig):
    if subprocess.run(["sh", "-c", "unshare -rm true"], capture_output=True).returncode:
        pytest.skip("kubectl reads the service account at a fixed path, so this needs a mount namespace")
    account = home / "run" / SERVICE_ACCOUNT.relative_to("/var/run")
    account.mkdir(parents=True)
    (account / "token").write_text(world.plane.token("operator"))
    (account / "ca.crt").write_text(world.plane.ca_file.read_text())
    (account / "namespace").write_text("gmp-system")
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", world.plane.url.rpartition(":")[2])
    monkeypatch.setenv("KUBECONFIG", "")

    def in_pod():
        mount = ["unshare", "-rm", "sh", "-c", 'mount --bind "$0" /var/run && exec "$@"', home / "run"]
        argv = [*mount, sys.executable, "-c", IN_POD, program("kubectl")]
        return subprocess.check_output(argv, text=True, cwd=pytestconfig.rootpath).splitlines()

    assert in_pod() == ["operator gmp-system"] * 2
    write_kubeconfig(home / ".kube/config", cluster, token("admin"))
    assert in_pod() == ["admin gmp-system"] * 2
