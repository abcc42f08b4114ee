"""ExportsHealthy, its Events and its metrics. tests/collectors has what real sidecars say, and e2e/ has both."""

import json

import pytest

from cluster.workloads.probe import ExportReport
from status.exports.reports import ExportReports
from tests.collectors.servers import serving
from tests.operator.test_collectors import STOCK, add_collector, collector_pod, end_pod, sidecar  # noqa: F401
from tests.support.invariants import condition
from tests.support.objects import OPERATOR_CONFIG, operator_config
from tests.support.world import until

FULL = {"dropped": 7, "lost": 7, "cause": "the spool is full at 1 GiB"}


def report(index, name, state, answer=None, **numbers):
    return {
        "index": index,
        "name": name,
        "state": state,
        "answer": answer,
        "lag": 0,
        "retried": 0,
        "dropped": 0,
    } | numbers


def await_exports(world, reason):
    status = world.await_status(lambda status: (condition(status, "ExportsHealthy") or {}).get("reason") == reason)
    return status, condition(status, "ExportsHealthy")


def reporting_writes(world):
    return [each for each in world.await_quiet() if "/operatorconfigs/" in each or "/events" in each]


def test_the_condition_follows_the_sidecars_and_only_a_change_of_state_is_written(world):
    # The operator asks often while a sidecar has not loaded the config.
    says = {"written": None, "loaded": None, "version": None, "error": None}
    with serving(lambda _: (None, json.dumps(says).encode())) as server:
        world.create(operator_config(exports=[{"name": "main", "url": "http://a"}, {"url": "http://b"}]))
        collector_pod(world, server.port)
        operator = world.start(STOCK)
        assert await_exports(world, "NotReported")[1]["status"] == "Unknown"

        says["exports"] = [report(0, "main", "sending"), report(1, "", "sending")]
        assert await_exports(world, "Sending")[1]["status"] == "True"

        says["exports"] = [report(0, "main", "dropping", "401 Unauthorized", **FULL), report(1, "", "delayed")]
        status, healthy = await_exports(world, "SamplesDropped")
        assert (healthy["status"], condition(status, "Ready")["status"]) == ("False", "True")
        assert healthy["message"] == (
            "export main: 1 of 1 collectors drop samples; 7 are lost, as the spool is full at 1 GiB; "
            "a write gets 401 Unauthorized; check the export's credentials. "
            "export exports[1]: 1 of 1 collectors delay samples; the store is too slow, or has yet to answer"
        )
        assert status["exportHealth"] == [
            {"name": "main", "state": "dropping", "collectors": 1, "affected": 1, "answer": "401 Unauthorized"}
            | {"lost": 7, "cause": FULL["cause"]},
            {"name": "exports[1]", "state": "delayed", "collectors": 1, "affected": 1},
        ]
        until(lambda: len(world.events("ExportFailing")) == 2)

        writes = reporting_writes(world)
        says["exports"] = [says["exports"][0] | {"dropped": 20}, report(1, "", "delayed", lag=90, retried=5)]
        until(lambda: operator.metrics()['promstage_export_dropped_samples_total{export="main"}'] == 20)
        metrics = operator.metrics()
        assert metrics['promstage_export_lag_seconds{export="exports[1]"}'] == 90
        assert metrics['promstage_export_retried_samples_total{export="exports[1]"}'] == 5
        assert metrics['promstage_export_collectors{export="main",state="dropping"}'] == 1

        # A collector that has just restarted knows nothing yet, which is no recovery.
        says["exports"], asked = [report(0, "main", "idle")], len(server.requests)
        until(lambda: len(server.requests) > asked + 1)
        assert reporting_writes(world) == writes

        says["exports"] = [report(0, "main", "sending"), report(1, "", "sending")]
        await_exports(world, "Sending")
        until(lambda: world.events("ExportRecovered"))

        says["exports"] = [report(0, "main", "sending", "409 Conflict", refused=9), report(1, "", "sending")]
        until(
            lambda: (
                "main has lately refused up to 9 of single monitors" in await_exports(world, "Sending")[1]["message"]
            )
        )

        world.patch(OPERATOR_CONFIG, exports=None)
        status = world.await_status()
        assert (condition(status, "ExportsHealthy"), status.get("exportHealth")) == (None, None)


@pytest.mark.parametrize("has_last_words", [True, False])
def test_what_a_pod_loses_as_it_ends_is_counted_and_outlasts_the_next_pods_report(world, sidecar, has_last_words):  # noqa: F811
    world.create(operator_config(exports=[{"name": "main", "url": "http://a"}]))
    pod = collector_pod(world, sidecar.server_port)
    sidecar.says["exports"] = [report(0, "main", "delayed", "timeout", waiting=500, spool="old")]
    operator = world.start(STOCK)
    await_exports(world, "SamplesDelayed")

    last = report(0, "main", "dropping", dropped=520, lost=520, cause="a pod ended", spool="old")
    end_pod(world, pod, json.dumps({"exports": [last]}) if has_last_words else "")
    sidecar.says["exports"] = [report(0, "main", "sending", spool="new")]
    add_collector(world, "collector-b", sidecar.server_port)
    lost = 520 if has_last_words else 500
    assert f"; {lost} are lost, as a " in await_exports(world, "SamplesDropped")[1]["message"]
    world.fast_forward(lambda: condition(world.status(), "ExportsHealthy")["status"] == "True", step=5)
    assert operator.metrics()['promstage_export_dropped_samples_total{export="main"}'] == lost
    assert any(f"; {lost} are lost" in each["message"] for each in world.events("ExportFailing"))


def test_a_backlog_is_lost_when_its_node_gets_no_new_collector_and_not_when_it_does():
    waiting = ExportReport(**report(0, "main", "delayed", waiting=500, spool="kept"))
    reports = ExportReports()
    for place in ("stays", "leaves"):
        reports.add(place, waiting, 0)
    reports.forget({"stays"}, 100)
    assert reports.dropped == 0
    reports.add("stays", waiting.model_copy(update={"state": "sending", "waiting": 0}), 110)
    reports.forget({"stays"}, 121)
    assert (reports.dropped, sorted(each.lost for each in reports.current(121))) == (500, [0, 500])
