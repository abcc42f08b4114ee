"""The output `alertmanager` and the condition AlertsDelivered, on a real API server with stand-ins for the sidecars."""

import json
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from tests.alertmanager.objects import (
    CONFIG_MAP,
    NAME,
    OUTPUT,
    await_reason,
    delivered,
    edit,
    install,
    output,
    set_ready,
    source,
)
from tests.rules.objects import rules
from tests.support.invariants import condition
from tests.support.objects import operator_config, resource
from tests.support.waiting import until

REFUSAL = {"cause": "no such receiver", "line": 7, "field": "route.receiver", "file": ""}


@pytest.fixture
def sidecars(world):
    """Three sidecars that refuse a candidate with the text `bad`. `changes` goes into what one reports."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            keys = output(world)
            status = {"written": keys.get("candidate.version", b"").decode(), "loaded": "", "version": "", "error": ""}
            status |= {"refusal": REFUSAL if keys.get("candidate.config.yaml") == b"bad" else None, "members": 3}
            status |= {"discards": not keys.keys() & {"config.yaml", "candidate.config.yaml"}, "deliveries": []}
            status["routes"] = world.get(CONFIG_MAP)["metadata"].get("annotations", {}).get("promstage/config-hash", "")
            self.send_response(self.server.status)
            self.end_headers()
            self.wfile.write(json.dumps(status | self.server.changes).encode())

        def log_message(self, *_):
            pass

    with ExitStack() as stack:
        servers = [stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler)) for _ in range(3)]
        for server in servers:
            server.changes, server.status = {}, 200
            Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
            stack.callback(server.shutdown)
        install(world, *(each.server_port for each in servers))
        yield servers


def start(world, *objects):
    world.create(operator_config(), *objects)
    return world.start("--collector=prometheus")


def test_a_config_is_published_once_a_pod_accepts_it_and_with_no_rule(world, sidecars):
    start(world)
    assert "every alert is discarded" in await_reason(world, "NoConfig", "True")

    world.create(source("good", **{"own.tmpl": "text"}))

    assert "3 of 3 Alertmanagers ready" in await_reason(world, "NoReceiverFails", "True")
    assert output(world).items() >= {"config.yaml": b"good", "file.own.tmpl": b"text"}.items()

    edit(world, "bad")

    place = "Secret gmp-public/alertmanager, key alertmanager.yaml, line 7, route.receiver"
    assert f"{place}: no such receiver; meanwhile the last good one runs" in await_reason(world, "ConfigRefused")
    assert (output(world)["config.yaml"], output(world)["candidate.config.yaml"]) == (b"good", b"bad")
    pod = resource("v1", "Pod", "gmp-system", f"{NAME}-extra-1")
    version = output(world)["candidate.version"].decode()
    until(lambda: version in world.get(pod)["metadata"].get("annotations", {}).get("promstage/outputs", ""))

    world.delete(OUTPUT)

    until(lambda: output(world).get("config.yaml") == b"good")


def test_a_new_leader_keeps_the_versions_and_the_last_good_config(world, sidecars):
    first = start(world, source("good"))
    await_reason(world, "NoReceiverFails", "True")
    edit(world, "bad")
    await_reason(world, "ConfigRefused")
    before = world.get(OUTPUT)
    first.process.terminate()
    first.process.wait()

    world.start("--collector=prometheus")
    world.await_quiet()

    assert world.get(OUTPUT) == before
    assert delivered(world, "ConfigRefused")


def test_one_refusal_holds_a_config_back(world, sidecars):
    sidecars[0].changes = {"refusal": REFUSAL}
    for each in sidecars[1:]:
        each.status = 503
    start(world, source("good"))
    await_reason(world, "ConfigRefused")

    for each in sidecars[1:]:
        each.status = 200
    world.await_quiet()

    assert "config.yaml" not in output(world)


@pytest.mark.parametrize(
    ("keys", "advice"),
    [
        ({"alertmanager.yaml": None, "other": "YQ=="}, 'has no key "alertmanager.yaml"'),
        ({"big.tmpl": "YWFh" * 22000}, 'the key "big.tmpl" of Secret gmp-public/alertmanager is larger than 64 KiB'),
        ({f"{number}.tmpl": "YWFh" * 20000 for number in range(7)}, "is larger than 384 KiB"),
    ],
    ids=["key", "file", "total"],
)
def test_an_unusable_secret_leaves_the_last_config(world, sidecars, keys, advice):
    start(world, source("good"))
    await_reason(world, "NoReceiverFails", "True")
    before = output(world)

    world.patch(source(""), data=keys)

    assert advice in await_reason(world, "ConfigRefused")
    assert output(world) == before


def test_the_condition_follows_the_pods_their_cluster_and_their_receivers(world, sidecars):
    failure = {"receiver": "team", "integration": "slack", "delivered_at": 0, "failed_at": 10, "is_retrying": False}
    start(world, source("good"))
    await_reason(world, "NoReceiverFails", "True")

    set_ready(world, f"{NAME}-extra", 1, 2)
    assert "2 of 3 Alertmanagers are ready" in await_reason(world, "AlertmanagersNotReady")
    set_ready(world, f"{NAME}-extra", 2, 2)

    sidecars[2].changes = {"members": 1}
    assert f"{NAME}-extra-1 sees 1 of 3 replicas" in await_reason(world, "ClusterSplit")

    sidecars[2].changes = {"deliveries": [failure]}
    assert 'the receiver "team" (slack)' in await_reason(world, "ReceiverFailing")

    sidecars[0].changes = {"deliveries": [failure | {"delivered_at": 11, "failed_at": 0}]}
    await_reason(world, "NoReceiverFails", "True")

    sidecars[1].status = 503
    assert f"{NAME}-extra-0: it answers 503" in await_reason(world, "NoReport", "Unknown")


@pytest.mark.parametrize("collector", ["prometheus", "google"])
def test_without_the_charts_alertmanager_there_is_no_condition(world, collector):
    world.create(operator_config(), rules(), source("route: {receiver: a}"))
    world.start(f"--collector={collector}")

    world.await_verdict(rules(), True)
    world.await_quiet()

    assert condition(world.status(), "AlertsDelivered") is None
    assert world.get(CONFIG_MAP) is None
    assert output(world) == ({"config.yaml": b"route: {receiver: a}"} if collector == "google" else {})
