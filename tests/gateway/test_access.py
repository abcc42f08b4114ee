"""Who gets in, as a real API server decides it."""

import base64
import ssl

import pytest

from kube.mutual_tls import Identity
from promstage.gateway.tokens import EDITOR_AUDIENCE, TOKEN_HEADER
from tests.gateway.pod import FORM, Caller, Gateway
from tests.store.api import WRITE_HEADERS, now, page, write_request
from tests.store.pods import QUERY
from tests.support.certificates import certificate_of
from tests.support.objects import resource
from tests.support.proxy import FaultProxy
from tests.support.waiting import until

pytestmark = pytest.mark.programs

ONE = "/api/v1/query?query=1"


@pytest.fixture(scope="module")
def proxy(module_world):
    with FaultProxy(module_world.plane) as proxy:
        yield proxy


@pytest.fixture(scope="module")
def gateway(module_world, processes, proxy):
    with Gateway(module_world, processes, proxy.url) as gateway:
        yield gateway


def status_of(gateway, token, path=f"/namespaces/shop{ONE}", method="GET"):
    return Caller(gateway.url, token).send(method, path)[0]


def test_a_token_comes_as_bearer_as_password_or_in_the_header_for_the_service_proxy(gateway):
    token, url = gateway.member("shop", "view").token, f"{gateway.url}/namespaces/shop{ONE}"
    basic = base64.b64encode(f"anyone:{token}".encode()).decode()
    for headers in {"Authorization": f"bearer {token}"}, {"Authorization": f"Basic {basic}"}, {TOKEN_HEADER: token}:
        assert page(url, headers=headers)[0] == 200


@pytest.mark.parametrize(
    "authorization", ["", "Bearer", "Bearer wrong", "Bearer a.W10.c", "Bearer \xe9", "Basic !", "Digest x"]
)
def test_without_a_valid_token_nothing_is_served(gateway, authorization):
    for path in f"/namespaces/shop{ONE}", ONE, "/", "/alertmanager/api/v2/alerts":
        status, text = page(gateway.url + path, headers={"Authorization": authorization})
        assert (status, '"unauthorized"' in text) == (401, True)


def test_tokens_for_the_api_server_work_and_those_for_another_audience_do_not(gateway):
    gateway.member("shop", "view")
    assert status_of(gateway, gateway.token("shop", "view", audience=None)) == 200
    assert status_of(gateway, gateway.world.plane.token("admin"), ONE) == 200
    assert status_of(gateway, gateway.token("shop", "view", audience="vault")) == 401


def test_a_role_holds_only_in_its_namespace_and_a_viewer_cannot_silence(gateway):
    viewer, editor = gateway.member("shop", "view"), gateway.member("shop", "edit")
    of_alertmanager = "/alertmanager/index.html", "/alertmanager/api/v2/alerts", "/namespaces/bank/alertmanager/"
    for path in f"/namespaces/bank{ONE}", ONE, "/", *of_alertmanager, "/api/v1/status/tsdb", "/api/v1/rules":
        assert status_of(gateway, editor.token, path) == 403, path
    assert status_of(gateway, editor.token, "/alertmanager/") == 302  # It leads to the page of the editor's namespace.
    assert status_of(gateway, editor.token, "/api/v1/write", "POST") == 403
    status, answer = viewer.send("POST", "/alertmanager/api/v2/silences", {})
    assert (status, answer["error"]) == (
        403,
        "system:serviceaccount:shop:view may not create silences in the namespace shop; "
        "ask for the role edit in that namespace",
    )
    assert viewer.send("DELETE", "/alertmanager/api/v2/silence/1")[0] == 403
    assert editor.send("POST", "/alertmanager/api/v2/silences", {})[0] == 400


def test_an_editors_token_opens_only_its_namespace_and_no_pod_can_have_one(gateway):
    token = gateway.token("shop", "default", EDITOR_AUDIENCE)
    assert [status_of(gateway, token, each) for each in (f"/namespaces/shop{ONE}", f"/namespaces/bank{ONE}", ONE)] == [
        200,
        403,
        403,
    ]
    assert status_of(gateway, gateway.token("shop", "default")) == 403
    assert status_of(gateway, gateway.token("shop", "other", EDITOR_AUDIENCE)) == 403
    spec = {"serviceAccountName": "default", "containers": [{"name": "main", "image": "main"}]}
    gateway.create(resource("v1", "Pod", "shop", "web", spec=spec))
    of_pod = gateway.token(
        "shop", "default", EDITOR_AUDIENCE, boundObjectRef={"apiVersion": "v1", "kind": "Pod", "name": "web"}
    )
    assert status_of(gateway, of_pod) == 403


def test_reviews_are_cached_and_a_role_that_is_taken_away_stops_working(gateway, proxy):
    [binding] = gateway.bind("shop", "view", {"kind": "ServiceAccount", "namespace": "shop", "name": "leaver"})
    token = gateway.token("shop", "leaver")
    until(lambda: status_of(gateway, token) == 200)
    before = len(proxy.seen("POST", "reviews"))
    assert {status_of(gateway, token) for _ in range(30)} == {200}
    assert len(proxy.seen("POST", "reviews")) - before <= 2
    gateway.world.delete(binding)
    until(lambda: status_of(gateway, token) == 403)


@pytest.mark.parametrize("review", ["tokenreviews", "subjectaccessreviews"])
def test_without_a_review_it_refuses_and_tells_the_operator(gateway, proxy, review):
    def reported():
        return page(f"{gateway.pods.api.query_url}/status", tls=gateway.pods.api.query_tls)[1]

    gateway.member("shop", "view")
    token = gateway.token("shop", "view")
    with proxy.answer("POST", review, 500):
        assert status_of(gateway, token) == 503
        assert "it cannot check any caller" in reported()
    assert status_of(gateway, token) == 200
    assert '"error":""' in reported()


def test_an_admin_writes_and_gets_forms_errors_compression_and_the_web_page(gateway):
    admin = gateway.admin
    assert admin.send("POST", "/api/v1/write", write_request([("pushed", now(), 1)]), WRITE_HEADERS)[0] == 200
    until(lambda: admin.get("/api/v1/label/__name__/values")[1]["data"] == ["pushed"])
    form = "query=vector(40%2B2)&start=0&end=10000&step=1"
    status, answer = admin.send("POST", "/api/v1/query_range", form, FORM | {"Accept-Encoding": "gzip"})
    assert (status, [value for _, value in answer["data"]["result"][0]["values"]]) == (200, ["42"] * 10001)
    assert admin.get("/api/v1/query", query='"a+b&c=d; 100%25 é"')[1]["data"]["result"][1] == "a+b&c=d; 100%25 é"
    assert admin.get("/api/v1/query", query="sum(")[1]["errorType"] == "bad_data"
    assert "<title>Thanos" in admin.get("/graph")[1]
    assert {admin.get(each)[0] for each in ("/debug/pprof/", "/%64ebug/pprof/", "/alertmanager/debug/pprof/")} == {404}
    assert admin.send("POST", "/api/v1/write", b"", {"Sec-Fetch-Site": "cross-site"})[0] == 403


def test_the_port_with_tls_is_verified_by_the_ca_that_it_serves(gateway):
    tls = ssl.create_default_context(cadata=page(f"{gateway.url}/ca.crt")[1])
    connection = ssl.create_connection(("127.0.0.1", gateway.https_port))
    with tls.wrap_socket(connection, server_hostname="promstage-gateway.gmp-system.svc") as connection:
        connection.sendall(f"GET {ONE} HTTP/1.0\r\nAuthorization: Bearer {gateway.admin.token}\r\n\r\n".encode())
        assert b" 200 OK" in connection.recv(100)


def test_the_other_ports_serve_no_query_and_name_no_tenant(gateway):
    gateway.member("shop", "view").get("/api/v1/query", query="up")
    open_port = gateway.pods.url(QUERY, 19091)
    assert {page(open_port + each)[0] for each in (ONE, "/status", "/debug/pprof/")} == {404}
    assert [each for each in ("/metrics", "/metrics/query") if "shop" in page(open_port + each)[1]] == []
    assert (
        page(gateway.pods.api.query_url + ONE, tls=certificate_of(Identity.COLLECTOR).client(Identity.GATEWAY))[0]
        == 403
    )
