"""The store with several replicas."""

import json
import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from kube.mutual_tls import Identity
from promstage.sandbox.ports import free_port
from tests.store.api import SECOND, as_stored, now, page
from tests.store.pods import PROXY, RECEIVES
from tests.support.programs import PROMETHEUS_3
from tests.support.waiting import until

pytestmark = pytest.mark.programs

SERIES = 50


def round_of(at):
    return [({"__name__": "steady", "number": str(number)}, at, at) for number in range(SERIES)]


def test_adding_replicas_loses_nothing_and_then_any_one_may_be_down(pods):
    sent, start = [], now() - 100 * SECOND

    def send_and_check():
        samples = round_of(start + len(sent) // SERIES * SECOND)
        until(lambda: pods.api.write(samples) == 200)
        sent.extend(samples)
        until(lambda: pods.api.samples("steady") == as_stored(sent))

    for replicas in 1, 3, 4:
        pods.install(replicas=replicas)
        send_and_check()

    until(lambda: len(pods.api.query("count by (promstage_replica) (steady)", dedup="false")) == 4)
    pods.kill(RECEIVES[3])
    send_and_check()
    assert pods.api.ask("steady")["warnings"]

    pods.kill(RECEIVES[2])
    assert pods.api.write(round_of(now())) == 503
    until(lambda: "samples would be missing" in pods.api.ask("steady").get("error", ""))


def test_in_an_upgrade_another_replica_stops_only_after_the_first_is_back(pods):
    pods.install(replicas=3)
    pods.stop(RECEIVES[0])
    hook, answers = pods.pre_stop(RECEIVES[2]), [503, 503, 200]

    class StartingReplica(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(answers.pop(0))
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", pods.port(RECEIVES[0], 10902)), StartingReplica) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        assert hook.wait(120) == 0
        server.shutdown()
    assert not answers


@pytest.fixture
def target():
    """Each tenant's page counts its scrapes. The series of the tenant `careless` differ only in the label `part`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            tenant = self.path.strip("/")
            server.scrapes[tenant] += 1
            count = server.scrapes[tenant]
            lines = [f'{tenant}{{part="{part}"}} {count + part * (tenant == "careless")}\n' for part in range(SERIES)]
            self.send_response(200)
            self.send_header("Content-Type", "text/plain")
            self.end_headers()
            self.wfile.write("".join(lines).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.scrapes = {"careful": 0, "careless": 0}
        Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def start_collector(pods, target):
    """Each batch is full and smaller than a scrape, so colliding samples span requests that have the other's too."""
    job = {"scrape_interval": "250ms", "static_configs": [{"targets": [f"127.0.0.1:{target.server_port}"]}]}
    careful = job | {"job_name": "careful", "metrics_path": "/careful"}
    careless = job | {"job_name": "careless", "metrics_path": "/careless"}
    careless["metric_relabel_configs"] = [{"action": "labeldrop", "regex": "part"}]
    queue = {"max_samples_per_send": SERIES - 3, "batch_send_deadline": "5s", "max_backoff": "500ms"}
    tls = pods.certificates.volume_of(Identity.COLLECTOR)
    files = {"ca_file": f"{tls}/ca.crt", "cert_file": f"{tls}/tls.crt", "key_file": f"{tls}/tls.key"}
    export = {"url": f"{pods.api.url}/api/v1/write", "queue_config": queue}
    export["tls_config"] = files | {"server_name": Identity.STORE}
    folder = pods.processes.directory
    config = {"scrape_configs": [careful, careless], "remote_write": [export]}
    (folder / "collector.yaml").write_text(json.dumps(config))
    flags = [f"--config.file={folder}/collector.yaml", f"--storage.agent.path={folder}/collector"]
    flags += [f"--web.listen-address=127.0.0.1:{free_port()}", "--scrape.discovery-reload-interval=100ms"]
    pods.processes.spawn("collector", [PROMETHEUS_3.server, "--agent", *flags])


def test_colliding_samples_cost_another_tenant_nothing_while_each_replica_is_down_in_turn(pods, target):
    def refusals():
        found = re.search(r'code="409",kind="write"} (\d+)', page(f"{pods.url(PROXY, 19091)}/metrics")[1])
        return int(found[1]) if found else 0

    def newest():
        answer = pods.api.ask("min(careful)").get("data", {}).get("result")
        return int(answer[0]["value"][1]) if answer else 0

    def await_more_samples_and_collisions():
        before = refusals()
        until(lambda: refusals() > before + 2)
        scrapes = target.scrapes["careful"]
        until(lambda: newest() > scrapes)

    pods.install(replicas=3)
    start_collector(pods, target)
    await_more_samples_and_collisions()

    for replica in RECEIVES[:3]:
        pods.kill(replica)
        await_more_samples_and_collisions()
        pods.start(replica)
        pods.await_connected()

    last = newest()
    series = pods.api.query("careful[1h]")
    counts = [[int(value) for _, value in each["values"] if int(value) <= last] for each in series]
    assert len(counts) == SERIES
    # On a busy machine a scrape can time out, and then no series has its count.
    failures = pods.api.query('count_over_time(up{job="careful"}[1h]) - sum_over_time(up{job="careful"}[1h])')
    assert all(each == counts[0] for each in counts)
    assert last - len(counts[0]) <= int(failures[0]["value"][1])
