"""The condition Healthy, against a real API server."""

import json

from status.summary import SUMMARY_ANNOTATION
from tests.explain.commands import answer
from tests.faults.account import Account
from tests.operator.test_collectors import STOCK, collector_pod, sidecar  # noqa: F401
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
