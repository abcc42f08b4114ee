"""The ports of a collector's pod show one tenant nothing of another."""

import json
import re
import socket
from contextlib import ExitStack
from dataclasses import asdict, replace
from itertools import product
from uuid import uuid4

import pytest

from kube.mutual_tls import Identity
from promstage.sandbox.mirror import project
from promstage.sidecar.reports import AUDIENCE, READER, TOKEN_HEADER
from promstage.sidecar.server import MAX_CONNECTIONS
from tests.collectors.chart_pod import CLUSTER, get, token_of, unverified
from tests.collectors.node import OTEL, PROM2, PROM3
from tests.collectors.servers import fixed
from tests.coreos.cluster_files import coreos, render
from tests.sandbox.waiting import until
from tests.status.own_metrics import JOBS
from tests.support.certificates import contents
from tests.support.objects import operator_config

pytestmark = pytest.mark.programs

PATHS = ("/metrics", "/status", "/api/v1/targets", "/api/v1/status/config", "/debug/pprof/goroutine", "/")
TARGETS = "/api/v1/targets?state=active"


def scrape(name, namespace, ports, **spec):
    targets = [{"targets": [f"127.0.0.1:{port}" for port in ports]}]
    return coreos("ScrapeConfig", name, namespace, scrapeInterval="1s", staticConfigs=targets, **spec)


def config_text(options, store, *monitors):
    sources = {"prometheusOperator": {"enabled": True}, "trustedNamespaces": ["bank"]}
    config = operator_config(sources=sources, exports=[{"url": f"{store.remote_write['url']}?key=hunter2"}])
    rendered = render(config, *monitors, output="cluster", **asdict(options))
    assert not rendered.errors
    return rendered.text.encode()


@pytest.mark.parametrize("program", [PROM2, PROM3, OTEL], ids=str)
def test_neither_a_pod_nor_a_scrape_learns_of_another_tenant(chart_pod, cluster, store, program):
    pod, options = chart_pod(program, CLUSTER), replace(program.options, cluster=uuid4().hex)
    names = ["sidecar", "reports", "spool", *(("health", "telemetry") if program is OTEL else ("prom-metrics", "web"))]
    ports, ours = {pod.ports[name] for name in names}, f'cluster="{options.cluster}"'
    pods_of_the_bank = [{"role": "Pod", "namespaces": {"names": ["bank"]}}]
    bank = scrape("vault", "bank", [cluster.server(fixed("gold 1\n")).port], kubernetesSDConfigs=pods_of_the_bank)
    nosy = [
        scrape(f"nosy-{n}", "shop", ports, scheme=scheme, metricsPath=path, tlsConfig={"insecureSkipVerify": True})
        for n, (scheme, path) in enumerate(product(("HTTP", "HTTPS"), PATHS))
    ]
    pod.publish(config_text(options, store, bank, *nosy))
    pod.start()
    until(lambda: store.query(f"gold{{{ours}}}"))
    until(lambda: len(store.query(f'count_over_time(up{{{ours},namespace="shop"}}[1m]) > 1')) == len(nosy) * len(ports))

    assert pod.listening_ports() == ports
    [readable] = store.query(f'up{{{ours},namespace="shop"}} == 1')
    assert readable["metric"]["instance"].endswith(str(pod.ports["telemetry" if program is OTEL else "prom-metrics"]))
    assert "bank" not in str(store.query(f'{{{ours},namespace="shop"}}'))
    for port, path, tls in product(ports, PATHS, (None, unverified())):
        assert "bank" not in get(port, path, tls)[1], (port, path)
    if program is not OTEL:
        status, targets = pod.report(TARGETS)
        assert status == 200, targets
        errors = [each["lastError"] for each in json.loads(targets)["data"]["activeTargets"]]
        assert "403 Forbidden" in str(errors)
        assert "bank" not in str(errors)
        assert 'scrape_job="ScrapeConfig/bank/vault' in pod.report("/metrics")[1]
        page = get(pod.ports["prom-metrics"], "/metrics")[1]
        assert set(JOBS["promstage-collector"]["metrics"]) <= set(re.findall(r"(?m)^\w+", page))
        assert "hunter2" not in page


def test_who_gets_the_reports(chart_pod, world, cluster, store):
    pod = chart_pod(PROM3, CLUSTER)
    project(pod.volume("tls"), {})
    text = config_text(PROM3.options, store, scrape("vault", "bank", [cluster.server(fixed("gold 1\n")).port]))
    pod.publish(text)
    pod.start()
    assert (pod.passes("sidecar", "readinessProbe"), pod.report("/status")[0]) == (False, 0)
    project(pod.volume("tls"), contents()["promstage-tls-collector"])
    assert pod.passes("sidecar", "readinessProbe")

    until(lambda: "ScrapeConfig/bank/vault" in pod.report(TARGETS)[1])
    assert {each for each in Identity if pod.report(TARGETS, each)[0] != 403} == {Identity.OPERATOR, Identity.GATEWAY}
    assert pod.report("/api/v1/targets/metadata", Identity.GATEWAY)[0] == 200
    assert pod.report("/api/v1/targets/metadata?match_target=(")[0] == 400
    assert pod.report("/-/quit")[0] == 404

    def status_with(token):
        return get(pod.ports["reports"], TARGETS, unverified(), {TOKEN_HEADER: token})[0]

    readers_token = token_of(world.plane, READER, AUDIENCE)
    assert status_with(readers_token) == 200
    others = [token_of(world.plane, READER), token_of(world.plane, "promstage-scraper", AUDIENCE), pod.token, "made-up"]
    assert set(map(status_with, [*others, world.plane.token("admin")])) == {403}
    world.kubectl("delete", "clusterrolebinding", "promstage:collector-token-reviews")
    until(lambda: status_with(readers_token) == 503)

    guarded = scrape("vault", "bank", [1], authorization={"credentials": {"name": "key", "key": "a"}})
    project(pod.volume("outputs"), {"config.yaml": config_text(PROM3.options, store, guarded)})
    until(lambda: "secret_bank_key_a" in pod.report("/status")[1])
    assert "names a copied key, which the volume does not have yet" in get(pod.ports["sidecar"], "/status")[1]

    with ExitStack() as stack:
        for _ in range(2 * MAX_CONNECTIONS):
            stack.enter_context(socket.create_connection(("127.0.0.1", pod.ports["prom-metrics"])))
        assert pod.passes("prometheus", "livenessProbe")
    pod.running["prometheus"].kill()
    until(lambda: not pod.passes("prometheus", "livenessProbe"))
    assert pod.report(TARGETS)[0] == 503
