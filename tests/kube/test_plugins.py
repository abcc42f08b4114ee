"""Credential plugins and OIDC, beside kubectl. The plugin is a shell script of these tests."""

import asyncio
import json
import os
import pty
import ssl
import threading
import time
from base64 import urlsafe_b64encode
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl

import pytest
import trustme

from kube.client import connect
from kube.errors import NoCredentials
from tests.kube.comparing import both_are, both_fail
from tests.kube.identities import kubectl, promstage, user_of, user_of_client, write_kubeconfig, write_plugin

PAST = "2000-01-01T00:00:00Z"


def calls(folder):
    return [json.loads(line) for line in (folder / "calls").read_text().splitlines() if line]


def test_a_relative_command_gets_the_same_arguments_variables_and_cluster_info(home, shared_plane, cluster):
    plugin = write_plugin(home / "folder/bin", token=shared_plane.token("operator"))
    plugin |= {"command": "./bin/plugin", "args": ["a", "b"], "env": [{"name": "GREETING", "value": "hello"}]}
    extension = {"name": "client.authentication.k8s.io/exec", "extension": {"audience": "tests"}}
    cluster |= {"tls-server-name": "localhost", "extensions": [extension]}
    for provide in (True, False):
        config = write_kubeconfig(home / "folder/config", cluster, {"exec": plugin | {"provideClusterInfo": provide}})
        assert both_are(config) == "operator"
        theirs, ours = calls(home / "folder/bin")[-2:]
        assert (ours, "cluster" in ours["spec"]) == (theirs, provide)
    assert (home / "folder/bin/arguments").read_text() == "a b hello\n"


def test_a_token_in_the_kubeconfig_keeps_the_plugin_from_running(home, shared_plane, cluster):
    plugin = write_plugin(home, token=shared_plane.token("admin"))
    write_kubeconfig(home / "config", cluster, {"exec": plugin, "token": shared_plane.token("operator")})
    assert (both_are(), (home / "calls").exists()) == ("operator", False)


def test_each_failure_of_a_plugin_is_named(home, shared_plane, cluster):
    token = shared_plane.token("operator")
    for status, fields, cause in (
        ({"token": token}, {"env": [{"name": "EXIT", "value": "3"}]}, "failed with exit code 3"),
        ({"token": token}, {"command": "./absent", "installHint": "Ask\nthe team."}, "directory. Ask the team."),
        ({"token": token}, {"apiVersion": "client.authentication.k8s.io/v1beta1"}, "answered with apiVersion"),
        ({"token": token}, {"interactiveMode": "Always"}, "needs a terminal"),
        ({"token": token}, {"interactiveMode": None}, "interactiveMode is missing"),
        ({"token": [token]}, {}, "did not print an ExecCredential"),
        ({"clientKeyData": token}, {}, "only one of"),
        ({}, {}, "neither a token nor a client certificate"),
    ):
        write_kubeconfig(home / "config", cluster, {"exec": write_plugin(home, **status) | fields})
        message = both_fail()
        assert cause in message
        assert token not in message


def test_a_command_ends_with_the_failure_and_its_prompt_reaches_the_terminal(home, shared_plane, cluster):
    variables = [{"name": "PROMPT", "value": "Your code?"}, {"name": "EXIT", "value": "1"}]
    write_kubeconfig(home / "config", cluster, {"exec": write_plugin(home) | {"env": variables}})
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"first\nsecond\n")
    theirs, ours = kubectl("get", "--raw=/api", stdin=terminal), promstage("status", stdin=terminal)
    os.close(keyboard)
    os.close(terminal)
    assert (theirs.returncode, theirs.stderr.splitlines()[0]) == (1, "Your code?")
    assert (ours.returncode, ours.stdout) == (2, "")
    assert ours.stderr == f"Your code?\nerror: the credential plugin {home}/plugin failed with exit code 1\n"
    assert (home / "answers").read_text() == "first\nsecond\n"
    assert [call["spec"] for call in calls(home)] == [{"interactive": True}] * 2


def test_a_plugins_client_certificate_is_used_and_renewed(home, cluster, client_authority):
    def issue(user, **status):
        certificate, key = client_authority.issue(user)
        return write_plugin(home, clientCertificateData=certificate, clientKeyData=key, **status)

    async def users():
        async with connect(None, "test") as client:
            first = await user_of(client)
            issue("bob")
            second = await user_of(client)
            issue("carol")
            return [each["username"] for each in (first, second, await user_of(client))]

    write_kubeconfig(home / "config", cluster, {"exec": issue("alice", expirationTimestamp=PAST)})
    assert both_are() == "alice"
    assert asyncio.run(users()) == ["alice", "bob", "bob"]


async def test_requests_share_one_run_and_a_refused_token_is_replaced(home, shared_plane, cluster, proxy):
    plugin = write_plugin(home, token=shared_plane.token("operator"))
    write_kubeconfig(home / "config", cluster | {"server": proxy.url}, {"exec": plugin})
    async with connect(None, "test") as client:
        await asyncio.gather(*(user_of(client) for _ in range(5)))
        assert len(calls(home)) == 1
        write_plugin(home, token=shared_plane.token("admin"))
        proxy.answer("POST", "", 401, times=1)
        assert ((await user_of(client))["username"], len(calls(home))) == ("admin", 2)


async def test_a_plugin_that_failed_is_run_again_later(home, shared_plane, cluster, monkeypatch):
    monkeypatch.setattr("kube.authenticator._PAUSE_SECONDS", 3600)
    write_kubeconfig(home / "config", cluster, {"exec": write_plugin(home)})
    async with connect(None, "test") as client:
        for _ in range(2):
            with pytest.raises(NoCredentials):
                await user_of(client)
            write_plugin(home, token=shared_plane.token("operator"))
        monkeypatch.setattr("kube.authenticator._PAUSE_SECONDS", 0)
        assert (await user_of(client))["username"] == "operator"


def test_an_oidc_token_is_used_until_it_expires_and_is_then_renewed(home):
    """One loopback server is both the issuer and an API server that names the user after the token."""

    def jwt(expires):
        return f"e30.{urlsafe_b64encode(json.dumps({'exp': expires}).encode()).decode().rstrip('=')}.c2ln"

    valid, renewed = jwt(int(time.time()) + 3600), jwt(int(time.time()) + 7200)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.answer({"token_endpoint": f"{url}/token"})

        def do_POST(self):
            body = self.read_body()
            if self.path != "/token":
                self.answer({"status": {"userInfo": {"username": self.headers["Authorization"]}}})
            elif dict(parse_qsl(body))["refresh_token"] == "good":
                self.answer({"access_token": "a", "token_type": "Bearer", "id_token": renewed})
            else:
                self.answer({"error": "invalid_grant"}, 400)

        def read_body(self):
            """kubectl sends its body in chunks, and fails if the connection closes before it has sent the last."""
            if "Content-Length" in self.headers:
                return self.rfile.read(int(self.headers["Content-Length"])).decode()
            body = b""
            while size := int(self.rfile.readline(), 16):
                body += self.rfile.read(size)
                self.rfile.readline()
            self.rfile.readline()
            return body.decode()

        def answer(self, body, status=200):
            content = json.dumps(body).encode()
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

    issuer = trustme.CA()
    issuer.cert_pem.write_to_path(home / "ca.crt")
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    issuer.issue_cert("127.0.0.1").configure_cert(tls)
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket, url = tls.wrap_socket(server.socket, server_side=True), f"https://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()

        def log_in(id_token, refresh_token, authority=home / "ca.crt"):
            config = {"client-id": "tests", "idp-issuer-url": url, "idp-certificate-authority": str(authority)}
            config |= {"id-token": id_token, "refresh-token": refresh_token}
            cluster = {"server": url, "certificate-authority": "ca.crt"}
            write_kubeconfig(home / "config", cluster, {"auth-provider": {"name": "oidc", "config": config}})

        log_in(valid, "bad")
        assert both_are() == f"Bearer {valid}"
        log_in(jwt(1), "good")
        assert asyncio.run(user_of_client())["username"] == f"Bearer {renewed}"  # kubectl would store the new token.
        assert renewed not in (home / "config").read_text()
        assert both_are() == f"Bearer {renewed}"
        log_in(jwt(1), "bad")
        assert "answered 400; log in again" in both_fail()
        log_in(jwt(1), "good", authority="")
        assert "certificate verify failed" in both_fail()
        server.shutdown()
