"""The evaluator with a store of the user's own: a Prometheus behind a proxy that has Mimir's paths."""

import ssl
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
import trustme
import urllib3

from tests.evaluator.pod import Pod, prometheus
from tests.evaluator.samples import Histogram, series, write
from tests.rules.objects import alert, alerting, record, rules
from tests.support.waiting import until

pytestmark = pytest.mark.programs

FILES = "/etc/evaluator/mimir"


@pytest.fixture
def store(processes):
    """`seen` has the API, the tenant and the credentials of each request."""
    store, authority = prometheus(processes).start(), trustme.CA()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            store.seen.add((self.path.partition("?")[0], self.headers["X-Scope-OrgID"], self.headers["Authorization"]))
            body = self.rfile.read(int(self.headers["Content-Length"]))
            if store.fails_on and store.fails_on in body:
                self.send_error(500)
                return
            url = store.url + self.path.removeprefix("/prometheus").replace("/push", "/write")
            reply = urllib3.request("POST", url, body=body, headers=dict(self.headers))
            self.send_response(reply.status)
            self.end_headers()
            self.wfile.write(reply.data)

        def log_message(self, *_):
            pass

    folder, context = processes.directory / FILES[1:], ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    folder.mkdir(parents=True)
    authority.cert_pem.write_to_path(folder / "ca")
    (folder / "secret").write_text("sesame\n")
    authority.issue_cert("localhost").configure_cert(context)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        Thread(target=server.serve_forever, daemon=True).start()
        url, store.seen, store.fails_on = f"https://localhost:{server.server_port}", set(), b""
        store.values = (
            f"store.enabled=false,evaluator.queryUrl={url}/prometheus,evaluator.writeUrl={url}/api/v1/push,"
            f"evaluator.secrets={{mimir}},evaluator.tenant=prod,evaluator.credentials.caFile={FILES}/ca"
        )
        yield store
        server.shutdown()


def test_chained_rules_and_histograms_reach_it_with_the_token_and_the_tenant(processes, store):
    write(store.write_url, series("latency", {time.time(): Histogram(1, 2, (3, 0, 4))}))
    chains = rules(kind="PrometheusRule")
    chains["spec"]["groups"] = [
        {
            "name": f"{n}",
            "interval": "6m",
            "rules": [record("latency * 2", "first", labels={"n": f"{n}"}), record(f'first{{n="{n}"}} * 2', "second")],
        }
        for n in range(200)
    ]
    pod = Pod(processes, store.values, f"evaluator.credentials.bearerTokenFile={FILES}/secret")
    pod.publish(chains)
    pod.start()

    second = until(lambda: store.query("second"), 90)[0]

    assert second["metric"].keys() == {"__name__", "cluster", "namespace", "n"}
    assert second["histogram"][1] == store.query("latency * 4")[0]["histogram"][1]
    paths = "/prometheus/api/v1/query", "/prometheus/api/v1/query_range", "/api/v1/push"
    assert store.seen == {(path, "prod", "Bearer sesame") for path in paths}


def test_for_is_restored_from_it_with_a_password(processes, store):
    credentials = f"evaluator.credentials.username=me,evaluator.credentials.passwordFile={FILES}/secret"
    pod, now = Pod(processes, store.values, credentials), int(time.time())
    write(store.write_url, series("ALERTS_FOR_STATE", {now - 30: now - 1800}, alertname="Held"))
    pod.publish(rules(alert("vector(1)", "Held", **{"for": "20m"}), interval="1s"))
    pod.start()

    until(lambda: store.query('ALERTS{alertstate="firing"}'))

    assert {each[1:] for each in store.seen} == {("prod", "Basic bWU6c2VzYW1l")}


def test_a_query_that_it_keeps_failing_is_reported_and_its_alert_stays_firing(processes, store, receiver):
    pod = Pod(processes, store.values, "evaluator.extraArgs={--resend-delay=2s}")
    pod.publish(rules(alert("vector(4242)"), interval="1s"), config=alerting(receiver.entry))
    pod.start()
    until(lambda: receiver.named("Down"))

    store.fails_on = b"4242"

    assert "it answers 500" in pod.await_failure("Rules/shop/web", "Down")
    sent = len(receiver.named("Down"))
    until(lambda: len(receiver.named("Down")) > sent + 2)
    assert pod.status()["error"] is None
