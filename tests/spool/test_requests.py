"""What the spool sends, with the settings that it reads back from a rendered config."""

import json
import select
import socket
import ssl
from base64 import b64encode
from io import StringIO
from socketserver import StreamRequestHandler, ThreadingTCPServer
from threading import Thread
from urllib.parse import parse_qs

import pytest

from e2e.certificates import Authority
from monitoring.settings.options import Options
from promstage.sandbox.ports import free_port
from promstage.sidecar.spool.batches import Batch
from promstage.sidecar.spool.exports import read_exports, sections_of
from promstage.sidecar.spool.protocols import RemoteWrite
from promstage.sidecar.spool.store import Store
from tests.collectors.servers import fixed, serving
from tests.monitoring.build import secret, text

EMPTY = fixed("")


@pytest.fixture(params=["prometheus", "otel"])
def store_of(request, tmp_path, monkeypatch):
    monkeypatch.setenv("NODE_NAME", "node-a")

    def store_of(export, **files):
        for key, content in files.items():
            (tmp_path / f"secret_gmp-public_token_{key}").write_text(content)
        config = text([], {"exports": [export]}, Options(collector=request.param, cluster="prod")).decode()
        config = config.replace("/etc/secrets", str(tmp_path)).replace("$(NODE_NAME)", "node-a")
        [read] = read_exports(sections_of(StringIO(config.partition("\nreceivers:")[0] + "\n")))
        store = Store(read)
        return lambda: store.send(Batch(RemoteWrite(tmp_path), [])).summary

    return store_of


def basic(text):
    return f"Basic {b64encode(text.encode()).decode()}"


def test_it_has_the_exports_path_headers_and_the_latest_password(store_of):
    with serving(EMPTY, 403) as store:
        export = {"url": f"{store.url}/a b?c=d", "headers": {"X-Node": "$(NODE_NAME)", "X-Price": "$$5"}}
        send = store_of(export | {"basicAuth": {"username": "me", "password": secret()}}, value="hush\n")
        assert send() == "403 Forbidden"
        store_of(export, value="new")
        send()
        store_of({"url": store.url.replace("//", "//you:p%40ss@")})()
    got = store.requests[0]
    assert (got.path, got.body, got.headers["X-Node"], got.headers["X-Price"]) == ("/a%20b?c=d", b"\0", "node-a", "$$5")
    assert [each.headers["Authorization"] for each in store.requests] == list(
        map(basic, ["me:hush", "me:new", "you:p@ss"])
    )


def test_a_failure_is_a_fixed_text(store_of):
    with serving(EMPTY) as store:
        export = {"url": store.url, "authorization": {"credentials": secret()}}
        assert store_of(export, value="two\nlines")() == "invalid URL or credential"
    assert store_of({"url": f"http://127.0.0.1:{free_port()}/?key=hush"})() == "connection refused"


@pytest.mark.parametrize("place", ["header", "form"])
def test_oauth2_gets_one_token_wherever_the_server_takes_the_secret(store_of, place):
    def status(request):
        in_form = parse_qs(request.body.decode()).get("client_secret") == ["a&b"]
        return 200 if (in_form if place == "form" else request.headers["Authorization"] == basic("id:a%26b")) else 401

    granted = fixed(json.dumps({"access_token": "granted", "expires_in": "3600"}))
    with serving(granted, status) as tokens, serving(EMPTY) as store:
        oauth2 = {"clientID": "id", "clientSecret": secret(), "tokenURL": tokens.url, "scopes": ["a", "b"]}
        export = {"url": store.url, "oauth2": oauth2 | {"endpointParams": {"audience": "x,y"}}}
        send = store_of(export, value="a&b")
        assert [send(), send(), len(tokens.requests)] == ["200 OK", "200 OK", 1 if place == "header" else 2]
        assert store_of(export, value="wrong")() == "no token (the token endpoint answers 401)"
    form = parse_qs(tokens.requests[0].body.decode())
    assert form == {"grant_type": ["client_credentials"], "scope": ["a b"], "audience": ["x,y"]}
    assert [each.headers["Authorization"] for each in store.requests] == ["Bearer granted"] * 2


def test_tls_is_checked_as_the_export_says(store_of, tmp_path):
    authority, context = Authority(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    (tmp_path / "pair").write_text("{tls[tls.crt]}\n{tls[tls.key]}".format(tls=authority.issue("store")))
    context.load_cert_chain(tmp_path / "pair")
    context.maximum_version = ssl.TLSVersion.TLSv1_2
    with serving(EMPTY, tls=context) as store:

        def send(**tls):
            return store_of({"url": store.url.replace("http", "https"), "tls": tls}, ca=authority.certificate)()

        assert send(ca=secret(key="ca"), serverName="store") == send(insecureSkipVerify=True) == "200 OK"
        assert send(ca=secret(key="ca"), serverName="other") == "TLS error (hostname mismatch)"
        assert send(serverName="store").startswith("TLS error (unable to get local issuer")
        assert send(insecureSkipVerify=True, minVersion="TLS13").startswith("TLS error")


def test_a_proxy_gets_the_request(store_of):
    with serving(EMPTY) as proxy:
        assert store_of({"url": "http://store.invalid/push", "proxyUrl": proxy.url})() == "200 OK"
    assert proxy.requests[0].path == "http://store.invalid/push"


def test_a_socks_proxy_resolves_the_name(store_of):
    asked = []

    class Socks(StreamRequestHandler):
        def handle(self):
            self.request.recv(16)
            self.request.sendall(b"\5\0")
            asked.append(self.request.recv(300)[5:-2])
            self.request.sendall(b"\5\0\0\1" + bytes(6))
            with socket.create_connection(("127.0.0.1", store.port)) as onward:
                other = {self.request: onward, onward: self.request}
                while data := (source := select.select(list(other), [], [])[0][0]).recv(4096):
                    other[source].sendall(data)

    with serving(EMPTY) as store, ThreadingTCPServer(("127.0.0.1", 0), Socks) as proxy:
        Thread(target=proxy.handle_request, daemon=True).start()
        export = {"url": "http://store.invalid/push", "proxyUrl": f"socks5://127.0.0.1:{proxy.server_address[1]}"}
        assert (store_of(export)(), asked) == ("200 OK", [b"store.invalid"])
