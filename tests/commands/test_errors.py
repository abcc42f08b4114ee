"""The commands say who refused, the API server or the gateway, and send a token only where it belongs."""

import json
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from tests.commands.service_proxy import ServiceProxy, create_service
from tests.explain.commands import grant, run
from tests.support.objects import resource

ADMIN_ACCOUNT = resource("v1", "ServiceAccount", "gmp-system", "promstage-admin")


class Refusing(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(self.server.status)
        self.send_header("Retry-After", "1")
        self.end_headers()
        self.wfile.write(self.server.body)

    def log_message(self, *_):
        pass


@pytest.fixture
def gateway():
    with HTTPServer(("127.0.0.1", 0), Refusing) as server:
        server.status, server.body = 200, b"[]"
        Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def proxy(world, client_authority, gateway):
    with ServiceProxy(world.plane, client_authority, f"http://127.0.0.1:{gateway.server_port}") as proxy:
        yield proxy
    if world.get(ADMIN_ACCOUNT):
        world.delete(ADMIN_ACCOUNT)


def error_of(kubeconfig, *words):
    result = run("silence", "list", *words, kubeconfig=kubeconfig)
    assert (result.exit_code, result.stdout) == (2, "")
    return result.stderr


def test_a_gateway_that_is_missing_or_has_no_pod(world, proxy):
    assert "there is no gateway, as Service gmp-system/promstage-gateway does not exist" in error_of(proxy.admin)
    assert "so there may be no gateway: the chart installs" in error_of(proxy.restricted)
    assert "your kubeconfig has no token" in error_of(proxy.certified)
    assert "the API server does not accept the credentials" in error_of(proxy.kubeconfig("bad", {"token": "bad"}))

    create_service(world)
    proxy.gateway_url = None
    assert "cannot reach the gateway (no endpoints available" in error_of(proxy.admin)


@pytest.mark.parametrize(
    ("status", "printed"),
    [(401, "the gateway refuses the token: why\\x1b[2J"), (403, "why\\x1b[2J"), (429, "why\\x1b[2J")],
)
def test_the_gateways_refusal_is_its_own_and_is_not_repeated(world, proxy, gateway, status, printed):
    create_service(world)
    gateway.status, gateway.body = status, json.dumps({"status": "error", "error": "why\x1b[2J"}).encode()

    assert error_of(proxy.admin) == f"error: {printed}\n"
    assert len(proxy.tokens) == 1


def test_an_answer_that_is_not_the_gateways(world, proxy, gateway):
    create_service(world)
    gateway.body = b"<html>"
    assert "is not JSON; is it promstage's gateway?" in error_of(proxy.admin)
    gateway.status = 502
    assert error_of(proxy.admin) == "error: the answer is 502 Bad Gateway: <html>\n"


def test_the_kubeconfigs_token_is_sent_only_when_no_narrower_one_can_be_made(world, proxy):
    create_service(world)
    world.create(ADMIN_ACCOUNT)
    grant(world, "gmp-system", "services", "services/proxy")
    impersonating = proxy.kubeconfig("as", {"token": world.plane.token("admin"), "as": "restricted"})

    assert run("silence", "list", "-A", kubeconfig=proxy.admin).stdout == "No silence in any namespace.\n"
    assert "your kubeconfig impersonates a user" in error_of(impersonating)
    assert run("silence", "list", kubeconfig=proxy.restricted).stdout == "No silence in namespace shop.\n"

    made, own = proxy.tokens
    assert (made.count("."), own) == (2, world.plane.token("restricted"))


def test_a_tenant_that_poses_as_the_operator_gets_no_token(world, proxy):
    labels = {"app.kubernetes.io/name": "promstage"}
    pod = {"containers": [{"name": "operator", "image": "any", "args": ["run", "--operator-namespace=shop"]}]}
    spec = {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}}
    deployment = resource("apps/v1", "Deployment", "shop", "promstage", spec=spec)
    deployment["metadata"]["labels"] = labels
    world.create(deployment)
    create_service(world, "shop")

    assert "pass --operator-namespace=shop" in error_of(proxy.admin, "-A")
    assert proxy.tokens == []
    assert run("silence", "list", "-A", "--operator-namespace=shop", kubeconfig=proxy.admin).exit_code == 0


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        (["query", "up", "--range=soon"], '--range: "soon" is not a duration'),
        (["query", "up", "--range=0"], "give at least 1s"),
        (["query", "up", "--range=99y"], "before 1970"),
        (["query", "up\udcff"], "not UTF-8"),
        (["query", "up", "--step=1m"], "add --range"),
        (["query", "up", "--time=noon"], '--time: "noon" is not a time; give a date'),
        (["query", "up", "-n", "../.."], "no namespace can have the name"),
        (["alerts", "a=~("], "is not a regex"),
        (["silence", "add", '{a="b"}'], "is not a matcher"),
        (["silence", "add", 'a="b",c="d"'], "in each argument"),
        (["silence", "add", "Down", "--for=1.5h"], "as in 1m30s"),
        (["silence", "add", "Down", "namespace=other"], "choose the namespace with -n"),
        (["silence", "end", "../alerts"], "is not the id of a silence"),
    ],
)
def test_bad_input_is_refused_before_anything_is_sent(world, words, advice):
    result = run(*words, kubeconfig=world.plane.kubeconfig())

    assert (result.exit_code, advice in result.stderr) == (2, True), result.stderr
