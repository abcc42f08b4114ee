"""Rules in parts and on several shards, through the operator, the sidecars and Thanos Rule."""

from contextlib import closing

import pytest

from promstage.sandbox.processes import Processes
from tests.evaluator.test_operator import Kubelet, start_operator
from tests.monitoring.test_limits import noise
from tests.rules.objects import alert, record, rules
from tests.support.invariants import condition
from tests.support.objects import operator_config

pytestmark = pytest.mark.programs

EVALUATED = "EvaluationSuccess"


def ballast(number):
    entries = (alert("vector(0) > 1", f"A{each}", annotations={"a": noise(each, 15_000)}) for each in range(8))
    return rules(*entries, name=f"n{number}", namespace="ballast", interval="1s")


def alerts_of(pod):
    found = pod.reports.json("GET", "/api/alerts") if pod.reports.answers("/api/alerts") else []
    return {each["labels"]["alertname"]: each["activeAt"] for each in found}


def test_a_pending_alert_keeps_its_time_while_the_rules_are_spread_edited_and_joined(world, processes, service_account):
    def await_loaded(objects):
        def is_loaded():
            [output] = world.status().get("outputs") or [None]
            is_current = output and output["monitors"]["accepted"] == objects
            return is_current and kubelet.pod.status()["loaded"] == output["config"]["hash"] and output["config"]

        return kubelet.until(is_loaded)

    waiting, config = alert("vector(1)", "Waiting") | {"for": "1h"}, operator_config()
    world.create(config, rules(waiting, interval="1s"))
    start_operator(world)
    kubelet = Kubelet(world, processes, sidecar_flags=[f"--service-account={service_account}"])
    before = kubelet.until(lambda: alerts_of(kubelet.pod))

    large = world.create(ballast(0), ballast(1))
    assert await_loaded(3)["parts"] == 2
    world.create(rules(alert("vector(1)", "Beside"), name="beside", interval="1s"))
    kubelet.await_condition(large[0], EVALUATED, "True")
    assert kubelet.until(lambda: "Beside" in (found := alerts_of(kubelet.pod)) and found).items() >= before.items()
    kubelet.await_condition(config, "RulesReady", "True")

    world.delete(large[0])
    world.replace_spec(rules(alert("vector(1)", "Renamed"), name="beside", interval="1s"))
    assert "parts" not in await_loaded(3)
    assert kubelet.until(lambda: "Renamed" in (found := alerts_of(kubelet.pod)) and found).items() >= before.items()


def test_each_shard_has_its_namespaces_and_only_rules_that_read_a_dead_shard_wait_for_it(world, processes):
    def until(probe):
        return first.until(lambda: second.until(lambda: True) and probe())

    def states():
        conditions = (condition(world.get(each).get("status", {}), EVALUATED) or {} for each in (bank, shop, total))
        return [each.get("status") for each in conditions]

    bank = rules(record("vector(7)", "bank:cash"), namespace="bank", interval="1s")
    shop = rules(alert("vector(1)", "Own"), interval="1s")
    total = rules(
        alert("bank:cash == 7", "Rich"), alert("absent(bank:cash)", "Gone") | {"for": "1h"}, kind="ClusterRules"
    )
    total["spec"]["groups"][0]["interval"] = "1s"
    world.create(operator_config(), bank, shop, total)
    start_operator(world)
    with closing(Processes()) as others:
        first = Kubelet(world, processes, "evaluator.shards=2")
        second = Kubelet(world, others, "evaluator.shards=2", first=first.pod)
        until(lambda: states() == ["True"] * 3 and alerts_of(first.pod).keys() == {"Own", "Rich"})
        assert [sorted(each.pod.results()) for each in (first, second)] == [
            ["ClusterRules/web", "Rules/shop/web"],
            ["Rules/bank/web"],
        ]

    first.until(lambda: states() == ["Unknown", "True", "False"])
    assert "evaluators of shard 1, and none of those answers" in first.pod.await_failure("ClusterRules/web", "Rich")
    assert alerts_of(first.pod).keys() == {"Own", "Rich"}
