"""From a rule object to a webhook, through the operator, the sidecar, vmalert, the store and Alertmanager."""

import json
import subprocess
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
import yaml

from promstage.sandbox.ports import free_port
from promstage.sandbox.processes import Processes
from tests.rules.objects import GOOGLE, alert, alerting, build, files, record, rules
from tests.rules.pod import RESULTS_LIMIT, Pods
from tests.support.invariants import condition
from tests.support.objects import operator_config, secret
from tests.support.programs import binary
from tests.support.world import until

pytestmark = pytest.mark.programs


@pytest.fixture
def webhook():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.alerts += body if isinstance(body, list) else body["alerts"]
            server.requests.append((self.path, self.headers["Authorization"]))
            self.send_response(200)
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.alerts, server.requests = [], []
        Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def pods(world):
    with closing(Processes()) as processes:
        pods = Pods(processes, world)
        yield pods
        for name, text in pods.logs().items():
            print(name, text)  # pytest shows it for a failed test.


def alertmanager_config(webhook, receiver="hook"):
    route = {"receiver": receiver, "group_wait": "0s", "group_by": ["..."]}
    receivers = [{"name": "hook", "webhook_configs": [{"url": f"http://127.0.0.1:{webhook.server_port}"}]}]
    config = json.dumps({"route": route, "receivers": receivers})
    return secret("alertmanager", "gmp-public", **{"alertmanager.yaml": config})


def test_an_alert_reaches_a_webhook_and_a_failing_rule_shows_on_its_object(world, pods, webhook):
    def eventually(probe):
        return until(lambda: pods.sync_volumes() or probe())

    def evaluation(obj, status):
        found = condition(world.get(obj).get("status", {}), "EvaluationSuccess")
        return found and found["status"] == status and found

    world.create(operator_config(features={"config": {"compression": "gzip"}}))
    world.start("--collector=prometheus", "--target-poll-interval=0.5s", identity=["--cluster=clu"])
    pods.start_store()
    pods.start_evaluator()  # It must start before the operator has written anything.

    text = '{{ $value }} of {{ query "count(stock)" | first | value }}, %{PATH}'
    stock = [record("vector(1)", "stock", labels={"item": item}) for item in "ab"]
    low = alert("sum(stock) < 3", "Low", annotations={"text": text})
    shop = rules(*stock, low, low, interval="1s")
    clash = record("stock + on () stock", "clash")
    bank = rules(*(each | {"expr": "vector(7)"} for each in stock), clash, namespace="bank", interval="1s")
    world.create(alertmanager_config(webhook), shop, bank, rules(alert("sum("), name="broken"))

    def arrived(each):
        return each["annotations"]["text"] == "2 of 2, %{PATH}"

    eventually(lambda: len(pods.query("stock")) == 4)
    eventually(lambda: any(map(arrived, pods.alertmanager.json("GET", "/api/v2/alerts"))))
    fired = eventually(lambda: webhook.alerts)[0]
    assert fired["labels"].items() >= {"alertname": "Low", "cluster": "clu", "namespace": "shop"}.items()
    eventually(lambda: evaluation(shop, "True"))
    failure = eventually(lambda: evaluation(bank, "False"))["message"]
    assert failure.startswith('"clash" in the group "main" fails: ')
    assert "many-to-many matching not allowed" in failure
    assert until(lambda: world.events("EvaluationFailed"))[0]["involvedObject"]["namespace"] == "bank"
    assert world.verdict(bank)["status"] == "True"

    world.replace_spec(rules(*stock, namespace="bank", interval="1s"))
    eventually(lambda: evaluation(bank, "True"))
    world.replace_spec(rules(alert("sum("), namespace="bank"))
    eventually(lambda: len(world.get(bank)["status"]["conditions"]) == 1)

    world.patch(alertmanager_config(webhook), stringData=alertmanager_config(webhook, "nobody")["stringData"])
    eventually(lambda: "Alertmanager refused" in str(pods.sidecar.json("GET", "/status")["error"]))
    assert not pods.sidecar.answers("/readyz")
    assert "receiver: hook" in pods.alertmanager.json("GET", "/api/v2/status")["config"]["original"]
    world.patch(alertmanager_config(webhook), stringData=alertmanager_config(webhook)["stringData"])
    eventually(lambda: pods.sidecar.answers("/readyz"))


def start_rules(world, pods, *objects):
    world.create(operator_config(), *objects)
    world.start("--collector=prometheus", "--target-poll-interval=0.5s", identity=["--cluster=clu"])
    for obj in objects:
        until(lambda obj=obj: world.verdict(obj))
    pods.start_store()
    pods.start_evaluator()


def test_a_recorded_series_is_stored_when_its_result_already_has_the_labels_of_the_scope(world, pods):
    """vmalert 1.112 sends such a label twice, and the store then drops the series."""
    stock = record("vector(1)", "stock", labels={"item": "a"})
    start_rules(world, pods, rules(stock, record("stock * 2", "doubled"), interval="1s"))

    stored = until(lambda: pods.sync_volumes() or pods.query("doubled"))

    assert stored == [{"__name__": "doubled", "item": "a", "cluster": "clu", "namespace": "shop"}]


def test_a_rule_with_more_results_than_the_charts_limit_fails(world, pods):
    items = (f'label_replace(vector(1), "item", "{number}", "", "")' for number in range(RESULTS_LIMIT + 1))
    many = rules(record(" or ".join(items), "many"), interval="1s")
    start_rules(world, pods, many)

    def failure():
        pods.sync_volumes()
        found = condition(world.get(many)["status"], "EvaluationSuccess")
        return found and found["status"] == "False" and found["message"]

    assert f"exceeded limit of {RESULTS_LIMIT}" in until(failure)
    assert pods.query("many") == []


NAMED = {
    "namespace": "ops",
    "name": "main",
    "pathPrefix": "/am/",
    "timeout": "5s",
    "authorization": {"credentials": {"name": "am", "key": "token"}},
    "tls": {"serverName": "main", "minVersion": "TLS12", "maxVersion": "TLS13"},
}


def test_vmalert_sends_to_a_named_alertmanager_with_its_token(pods, webhook, tmp_path):
    stored = build(rules(alert("vector(1)"), interval="1s"), config=alerting(NAMED | {"port": webhook.server_port}))
    for name, text in files(stored).items():
        (tmp_path / name).write_text(text.replace("main.ops.svc", "127.0.0.1").replace("/etc/secrets", str(tmp_path)))
    (tmp_path / "secret_gmp-public_am_token").write_text("sesame")
    pods.start_store()
    flags = [f"-rule={tmp_path}/rules__*", f"-notifier.config={tmp_path}/config.yaml"]
    flags += [f"-datasource.url={pods.store_url}", f"-httpListenAddr=127.0.0.1:{free_port()}"]

    with closing(Processes()) as processes:
        vmalert = processes.spawn("vmalert", [binary("vmalert"), *flags], {})
        processes.await_ready("vmalert", vmalert, lambda: webhook.requests)

    assert webhook.requests[0] == ("/am/api/v2/alerts", "Bearer sesame")


def test_prometheus_reads_the_config_of_googles_evaluator_but_for_googles_own_section(prometheus_release, tmp_path):
    stored = build(options=GOOGLE, config=alerting(NAMED | {"port": 9093}, NAMED | {"port": "web"}))
    config = yaml.safe_load(files(stored)["config.yaml"])
    del config["google_cloud"]
    (tmp_path / "config.yaml").write_text(yaml.dump(config))

    subprocess.run(
        [prometheus_release.promtool, "check", "config", "--syntax-only", tmp_path / "config.yaml"], check=True
    )
