"""The token that a kubelet or a trusted monitor's target gets can read metrics, and nothing else."""

import json
import ssl
from dataclasses import asdict
from io import BufferedReader, BytesIO

import pytest
import trustme

from promstage.sandbox.client import Client
from promstage.sidecar.scrape_token import LIFETIME_SECONDS, POD_TOKEN_FIELD, ScrapeToken
from promstage.sidecar.unpack import LONGEST_PIECE, unpack
from tests.collectors.chart_pod import CLUSTER, NODES, rendered
from tests.collectors.node import NODE, OTEL, PROM2, PROM3
from tests.collectors.servers import fixed, serving
from tests.coreos.cluster_files import TOKEN, coreos, render
from tests.explain.commands import start_node
from tests.monitoring.build import nodes, text
from tests.sandbox.waiting import until
from tests.support.objects import operator_config

SCRAPER = "system:serviceaccount:gmp-system:promstage-scraper"


def tokens_sent_to(server):
    return {each.headers["Authorization"].removeprefix("Bearer ") for each in server.requests}


def check_it_reads_only_metrics(world, token):
    def ask(kind, group, spec):
        return client.json("POST", f"/apis/{group}.k8s.io/v1/{kind}", {"spec": spec})["status"]

    client = Client(world.plane.url, token, world.plane.api.tls)
    assert ask("selfsubjectreviews", "authentication", {})["userInfo"]["username"] == SCRAPER
    rules = ask("selfsubjectrulesreviews", "authorization", {"namespace": "gmp-system"})["resourceRules"]
    rights = {(verb, name) for rule in rules for verb in rule["verbs"] for name in rule["resources"]}
    assert {each for each in rights if not each[1].startswith("selfsubject")} == {("get", "nodes/metrics")}
    assert client.answers("/metrics/slis")
    assert not client.answers("/api/v1/pods")


@pytest.mark.programs
@pytest.mark.parametrize("program", [PROM2, PROM3, OTEL], ids=str)
def test_an_unverified_kubelet(chart_pod, world, program):
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    trustme.CA().issue_cert("stranger").configure_cert(tls)
    with serving(fixed("kubelet_running_pods 1\n"), tls=tls) as kubelet:
        start_node(world, NODE, kubelet.port)
        endpoint = {"scheme": "https", "path": "/metrics/resource", "interval": "1s"}
        monitor = nodes(endpoint | {"tls": {"insecureSkipVerify": True}})
        scraping = {"interval": "1s", "tlsInsecureSkipVerify": True}
        pod = chart_pod(program, NODES)
        pod.publish(text([monitor], {"collection": {"kubeletScraping": scraping}}, program.options))
        pod.start()
        paths = {"/metrics", "/metrics/cadvisor", "/metrics/resource"}
        until(lambda: {each.path for each in kubelet.requests} == paths)
        for token in tokens_sent_to(kubelet):
            check_it_reads_only_metrics(world, token)

        (pod.volume("config") / "scrape-account/token").write_text("renewed")
        until(lambda: "renewed" in tokens_sent_to(kubelet))


@pytest.mark.programs
def test_the_target_and_the_discovery_of_a_trusted_monitor(chart_pod, world, cluster):
    app = cluster.server(fixed("orders 1\n"))
    directory = cluster.server(fixed(json.dumps([{"targets": [f"127.0.0.1:{app.port}"]}]), "application/json"))
    discovery = [{"url": directory.url, "bearerTokenFile": TOKEN}]
    monitor = coreos("ScrapeConfig", scrapeInterval="1s", bearerTokenFile=TOKEN, httpSDConfigs=discovery)
    config = operator_config(sources={"prometheusOperator": {"enabled": True}, "trustedNamespaces": ["shop"]})
    pod = chart_pod(PROM3, CLUSTER)
    pod.publish(render(config, monitor, output="cluster", **asdict(PROM3.options)).text.encode())
    pod.start()

    until(lambda: app.requests)
    for token in tokens_sent_to(app) | tokens_sent_to(directory):
        check_it_reads_only_metrics(world, token)


@pytest.mark.programs
def test_the_allocators_collectors_have_no_other_token():
    def mounts(*settings):
        [otel, _] = rendered(OTEL, *settings)[NODES]["spec"]["template"]["spec"]["containers"]
        return {each["mountPath"]: each.get("subPath") for each in otel["volumeMounts"]}

    account = TOKEN.removesuffix("/token")
    assert mounts("operatorConfig.features.targetAllocator.enabled=true")[account] == "scrape-account"
    assert account not in mounts()


def test_it_is_renewed_early_and_kept_when_that_fails(world, service_account, tmp_path, monkeypatch):
    def step_at(seconds):
        monkeypatch.setattr("promstage.sidecar.scrape_token.monotonic", lambda: seconds)
        token.step()
        return (tmp_path / "scrapes/token").read_text()

    token = ScrapeToken(service_account, ("default", "scraper"), tmp_path / "scrapes")
    token.create_file()
    assert step_at(0) == ""
    assert token.problem.text.startswith("cannot get the token for scrapes, that of ServiceAccount default/scraper: ")

    world.kubectl("create", "serviceaccount", "scraper")
    first = step_at(10)
    assert (bool(first), token.problem.text) == (True, None)
    assert step_at(LIFETIME_SECONDS / 5) == first
    second = step_at(LIFETIME_SECONDS / 3)
    assert second != first

    world.kubectl("delete", "serviceaccount", "scraper")
    assert step_at(LIFETIME_SECONDS) == second
    assert "not found" in token.problem.text


def test_it_is_put_in_wherever_a_long_line_is_cut(tmp_path):
    token = ScrapeToken(tmp_path, ("gmp-system", "scraper"), tmp_path)
    for start in range(LONGEST_PIECE - 3 * len(POD_TOKEN_FIELD), LONGEST_PIECE + 1):
        config = b"x" * start + POD_TOKEN_FIELD + b"$(NODE_NAME)" + b"x" * 300 + b"\n"
        unpack(BufferedReader(BytesIO(config)), tmp_path / "out", "n", token.filled_in)
        assert (tmp_path / "out").read_bytes().strip(b"x\n") == b'"credentials_file":"%b/token"n' % bytes(tmp_path)
