"""The condition Healthy, against a real API server."""

import json

import pytest

from promstage.sandbox.ports import free_port
from status.summary import SUMMARY_ANNOTATION
from tests.explain.commands import answer
from tests.faults.account import Account
from tests.operator.test_collectors import STOCK, add_collector, await_collectors, collector_pod, end_pod, sidecar  # noqa: F401
from tests.rules.objects import alert, rules
from tests.support.invariants import condition
from tests.support.objects import LEASE, OPERATOR_CONFIG, daemonset, operator_config, pod_monitoring
from tests.support.workloads import ready_collectors
from tests.support.world import until

EXPORT = {"name": "main", "url": "http://store"}


def healthy(world):
    return condition(world.status(), "Healthy") or {}


def test_it_follows_the_components_in_the_status_the_table_and_the_metrics(world):
    world.create(operator_config())
    ready_collectors(world)
    operator = world.start()
    world.await_healthy()
    header, row = (line.split() for line in world.kubectl("get", "operatorconfig", "-n", "gmp-public").splitlines())
    assert (header[4:6], row[3:5]) == (["READY", "HEALTHY"], ["True", "True"])
    assert operator.metrics()["promstage_healthy"] == 1

    world.patch(daemonset(), "status", status={"numberReady": 0})
    status = world.await_healthy("False")
    assert condition(status, "Healthy")["message"] == "CollectorsReady is False: 0 of 1 collectors are ready"
    assert condition(status, "Ready")["status"] == "True"
    metrics = operator.metrics()
    assert (metrics["promstage_healthy"], metrics['promstage_component_healthy{condition="CollectorsReady"}']) == (0, 0)


def test_a_tenants_mistakes_leave_it_true_as_does_a_change_of_leader(world):
    world.create(operator_config())
    ready_collectors(world)
    operator = world.start()
    world.await_healthy()
    since = len(world.history) - 1
    bad_monitor = pod_monitoring("bad", metricRelabeling=[{"action": "drop", "sourceLabels": ["a"], "regex": "("}])
    world.create(bad_monitor, rules(alert()), rules(alert(expr="up =="), name="bad"))
    status = world.await_status(
        lambda status: "1 rejected" in (condition(status, "RulesReady") or {}).get("message", "")
    )
    assert "does not exist" in condition(status, "RulesReady")["message"]
    world.await_quiet()
    operator.stop()
    world.start()
    world.await_quiet()
    seen = [condition(each["status"], "Healthy")["status"] for each in world.history[since:]]
    assert "False" not in seen[seen.index("True") :]
    assert healthy(world)["status"] == "True"


def test_exports_that_the_collectors_can_never_report_on_are_named_and_do_not_count(world):
    world.create(operator_config(exports=[{"url": "http://store"}]))
    ready_collectors(world)
    world.start()
    assert condition(world.await_healthy(), "Healthy")["message"].endswith("cannot check ExportsHealthy")


def test_a_report_on_the_exports_that_stops_coming_is_unknown(world, sidecar):  # noqa: F811
    world.create(operator_config(exports=[EXPORT]))
    collector_pod(world, sidecar.server_port)
    world.start(STOCK)
    report = {"index": 0, "name": "main", "state": "sending", "answer": None, "lag": 0, "retried": 0, "dropped": 0}
    config = world.await_status()["config"]["hash"]
    sidecar.says |= {"written": config, "loaded": config, "exports": [report]}
    world.fast_forward(lambda: healthy(world).get("status") == "True")
    sidecar.says["exports"] = None
    world.fast_forward(lambda: healthy(world)["status"] == "Unknown", step=10)
    assert healthy(world)["message"].startswith("ExportsHealthy is Unknown: no collector's sidecar reports on main")


def test_a_workload_that_can_no_longer_be_read_is_unknown(world):
    world.create(operator_config())
    ready_collectors(world)
    with Account(world) as account:
        operator = world.start(kubeconfig=account.kubeconfig())
        world.await_healthy()
        operator.stop()
        account.allow_all(but=["daemonsets"])
        until(lambda: not account.may("daemonsets"))
        world.start(kubeconfig=account.kubeconfig())
        until(lambda: healthy(world)["status"] == "Unknown")
        assert "cannot read DaemonSet gmp-system/collector" in healthy(world)["message"]


def test_a_condition_that_a_new_leader_gets_no_report_on_becomes_unknown(world):
    world.create(operator_config(collection={"externalLabels": {"bad-name": "x"}}))
    operator = world.start()
    status = world.await_failure("config render")
    operator.stop()
    scraped = condition(status, "Ready") | {"type": "KubeletsScraped", "status": "True"}
    world.patch(OPERATOR_CONFIG, "status", status={"conditions": [*status["conditions"], scraped]})
    world.start("--max-requeue-delay=1m")
    world.fast_forward(lambda: condition(world.status(), "KubeletsScraped")["status"] == "Unknown", step=30)


def test_with_no_operator_config_the_lease_has_it(world):
    def summary():
        return json.loads((world.get(LEASE) or {})["metadata"]["annotations"][SUMMARY_ANNOTATION]).get("status", {})

    ready_collectors(world)
    world.start()
    until(lambda: world.get(LEASE) and (condition(summary(), "Healthy") or {}).get("status") == "True")
    assert answer("status", kubeconfig=world.plane.kubeconfig())["exit"] == 0


def start_healthy(world, sidecar):  # noqa: F811
    world.create(operator_config())
    pod, operator = collector_pod(world, sidecar.server_port), world.start(STOCK)
    config = world.await_status()["config"]["hash"]
    sidecar.says |= {"written": config, "loaded": config}
    world.await_healthy()
    return pod, operator


def count_collectors(world, desired, ready):
    world.patch(daemonset(), "status", status={"desiredNumberScheduled": desired, "numberReady": ready})


def test_a_rollout_a_new_node_and_a_new_config_leave_it_true_also_across_a_change_of_leader(world, sidecar):  # noqa: F811
    pod, operator = start_healthy(world, sidecar)
    since = len(world.history)
    end_pod(world, pod)
    count_collectors(world, 1, 0)
    await_collectors(world, "CollectorsNotReady")
    starting = add_collector(world, "collector-b", sidecar.server_port, ready="False")
    operator.stop()
    operator = world.start(STOCK)
    world.await_quiet()
    assert healthy(world)["reason"] == "RollingOut"
    assert answer("status", kubeconfig=world.plane.kubeconfig())["exit"] == 0
    world.patch(starting, "status", status={"conditions": [{"type": "Ready", "status": "True"}]})
    count_collectors(world, 1, 1)
    await_collectors(world, "ConfigLoaded")
    world.create(pod_monitoring())
    config = await_collectors(world, "ConfigNotLoaded")["config"]["hash"]
    sidecar.says |= {"written": config, "loaded": config}
    await_collectors(world, "ConfigLoaded")
    count_collectors(world, 2, 1)
    add_collector(world, "collector-c", free_port(), "node-b", ready="False")
    # The pod's time counts from when the operator sees it, and the DaemonSet's counts can arrive before that.
    status = world.await_status(lambda status: "collector-c" in condition(status, "CollectorsReady")["message"])
    assert condition(status, "CollectorsReady")["reason"] == "CollectorsNotReady"
    assert {condition(each["status"], "Healthy")["status"] for each in world.history[since:]} == {"True"}

    operator.skip(180)  # The new pod never starts.
    assert "1 of 2 collectors are ready" in condition(world.await_healthy("False"), "Healthy")["message"]


@pytest.mark.parametrize(
    ("fault", "seconds", "words"),
    [("silence", 25, "0 of 1 collectors"), ("hang", 16, "does not answer"), ("old config", 110, "have loaded")],
)
def test_a_collector_that_stops_working_makes_it_false_in_time(world, sidecar, fault, seconds, words):  # noqa: F811
    start_healthy(world, sidecar)
    if fault == "silence":
        sidecar.shutdown()
        sidecar.server_close()
    elif fault == "hang":
        sidecar.says["fault"] = "the collector does not answer"
    else:
        world.create(pod_monitoring())
    world.await_quiet(seconds=seconds)
    assert (healthy(world)["status"], words in healthy(world)["message"]) == ("False", True)
