"""`explain` on a cluster with no collector pod at all."""

from promstage.sandbox.collector import Collector
from promstage.sandbox.sample import create_pod
from tests.explain.commands import answer, links, monitor, results
from tests.support.objects import operator_config
from tests.support.sample import SampleServer
from tests.support.world import until


def explain(world):
    return answer("explain", "podmonitoring/web", "-n", "shop", kubeconfig=world.plane.kubeconfig())


def test_collectors_that_only_the_operator_knows_are_unseen_not_missing(world, sandbox_flags):
    world.create(operator_config(features={"targetStatus": {"enabled": True}}), web := monitor("web"))
    with SampleServer() as sample, Collector(world.plane, "node-1") as collector:
        create_pod(world.plane, sample.port, name="web-0", namespace="shop", node="node-1", labels={"app": "web"})
        world.start(*sandbox_flags, f"--collector-url={collector.url}", "--target-poll-interval=0.2s")
        world.await_status(lambda status: status.get("collectors", {}).get("ready") == 1)
        until(lambda: world.get(web).get("status", {}).get("targets") == {"active": 1, "unhealthy": 0})
        explanation = explain(world)
    assert (results(explanation)["collector"], explanation["exit"]) == ("unknown", 0)
    assert explanation["unseen"] == [
        "the collectors: the operator's are outside a DaemonSet; pass --collector-url to ask them"
    ]


def test_no_collector_anywhere_breaks_the_link(world):
    world.create(operator_config(), web := monitor("web"))
    with SampleServer() as sample:
        create_pod(world.plane, sample.port, name="web-0", namespace="shop", node="node-1", labels={"app": "web"})
        world.start("--collector=prometheus")
        world.await_status(lambda status: "collectors" in status)
        world.await_verdict(web, True)
        explanation = explain(world)
    assert (links(explanation)["collector"]["message"], explanation["exit"]) == ("no ready collector on node-1", 1)
