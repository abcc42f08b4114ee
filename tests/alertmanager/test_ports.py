"""Who may call the ports of Alertmanager's pod, also while its certificate and its CA are replaced."""

import gzip
import json
from contextlib import closing

import pytest
import urllib3

from kube.mutual_tls import Identity
from promstage.sandbox.processes import Processes, end
from tests.alertmanager.pod import Pod
from tests.alertmanager.test_pods import config, names, publish
from tests.certificates.pods import answer, listening_ports
from tests.support.waiting import until

pytestmark = pytest.mark.programs

QUICK_TIMEOUT = ["--cluster.tcp-timeout=500ms"]


def gossip_callers(pod):
    """Opens a stream of the gossip protocol. Alertmanager closes a good one in an orderly way when it stays silent."""
    stream, callers = b"\x08\0\0\0" + b"\x0a\x06v0.1.0", pod.certificates.callers("gossip")
    return {name for name, tls in callers.items() if answer(pod.ports["gossip"], tls, stream) == b""}


@pytest.fixture(scope="module")
def pod():
    with closing(Processes()) as processes:
        yield Pod(processes, extra_args=QUICK_TIMEOUT).start()


def test_each_port_admits_only_its_callers(pod):
    ports, admitted = pod.ports, pod.certificates.admitted

    assert listening_ports(*pod.running.values()) == set(ports.values())
    assert admitted(ports["api"], "/api/v2/silences") == {Identity.ALERTMANAGER}
    assert admitted(ports["checker"], "/api/v2/status") == {Identity.ALERTMANAGER}
    assert gossip_callers(pod) == {Identity.ALERTMANAGER}
    assert admitted(ports["alerts"], "/api/v2/alerts", "POST") == {Identity.EVALUATOR, Identity.GATEWAY}
    assert admitted(ports["alerts"], "/api/v2/alerts") == {Identity.GATEWAY}
    assert admitted(ports["alerts"], "/api/v2/silences", "POST") == {Identity.GATEWAY}
    assert admitted(ports["reports"], "/status") == {Identity.OPERATOR, Identity.GATEWAY}
    assert not any(map(pod.sidecar.answers, ("/status", "/api/v2/alerts", "/api/v2/status", "/debug/pprof/")))


def test_the_gateways_requests_and_their_answers_pass_unchanged(pod):
    gateway = pod.client("alerts", Identity.GATEWAY)
    for name in "a+b&c", "other":
        pod.send(name)
    pod.silence("Noisy")

    found = gateway.json("GET", "/api/v2/alerts?filter=alertname%3D%22a%2Bb%26c%22")
    gateway._send("DELETE", f"/api/v2/silence/{gateway.json('GET', '/api/v2/silences')[0]['id']}", None)

    assert [each["labels"]["alertname"] for each in found] == ["a+b&c"]
    assert pod.api.json("GET", "/api/v2/silences")[0]["status"]["state"] == "expired"
    assert gateway._send("GET", "/-/ready", None) == b"OK"
    with urllib3.PoolManager(ssl_context=gateway.tls) as pool:
        packed = pool.request(
            "GET", f"{gateway.url}/metrics", headers={"Accept-Encoding": "gzip"}, decode_content=False
        )
    assert b"alertmanager_alerts" in gzip.decompress(packed.data)


def test_a_receiver_cannot_post_to_the_api_and_the_plain_metrics_name_no_tenant(processes, webhook):
    def metrics(client):
        return client._send("GET", "/metrics", None).decode()

    pod, text = Pod(processes), json.loads(config(webhook))
    hook = {"url": f"{pod.api.url}/-/reload", "http_config": {"tls_config": {"insecure_skip_verify": True}}}
    text["receivers"].append({"name": 'shop/web/te"am', "webhook_configs": [hook]})
    text["route"]["routes"] = [{"receiver": 'shop/web/te"am', "matchers": ['namespace="shop"']}]
    publish(pod, json.dumps(text)).start()

    pod.send("Theirs", namespace="shop")
    pod.send("Ours")

    until(lambda: "certificate required" in (processes.directory / f"{pod.name}-alertmanager.log").read_text())
    assert until(lambda: webhook.received)[0]["externalURL"] == "http://localhost:9090/alertmanager"
    assert "shop" in metrics(pod.api)
    assert "shop" not in metrics(pod.sidecar)
    assert 'receiver_name="hook"' in metrics(pod.sidecar)


def test_alerts_arrive_through_a_renewal_and_a_rotation_and_only_a_new_ca_needs_a_restart(processes, webhook):
    def restart_when_asked():
        until(lambda: not pod.sidecar.answers("/healthz/alertmanager"))
        end(pod.running["alertmanager"])
        pod.run("alertmanager")
        until(lambda: pod.sidecar.answers("/healthz/alertmanager"))

    def check(name):
        pod.send(name)
        until(lambda: name in names(webhook))
        assert gossip_callers(pod) == {Identity.ALERTMANAGER}

    pod = publish(Pod(processes, extra_args=QUICK_TIMEOUT), config(webhook)).start()
    old = pod.certificates.callers("http/1.1")[Identity.ALERTMANAGER]

    pod.certificates.renew()
    check("Renewed")
    assert pod.sidecar.answers("/healthz/alertmanager")

    pod.certificates.start_rotation()
    check("BothTrusted")
    restart_when_asked()

    pod.certificates.next_step()
    check("Reissued")

    pod.certificates.next_step()
    restart_when_asked()
    check("Rotated")
    for port in "api", "gossip", "alerts":
        assert not answer(pod.ports[port], old, b"GET / HTTP/1.0\r\n\r\n")
