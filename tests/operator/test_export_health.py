"""ExportsHealthy, its Events and its metrics. tests/collectors has what real sidecars say, and e2e/ has both."""

import json

from tests.collectors.servers import serving
from tests.operator.test_collectors import STOCK, collector_pod
from tests.support.invariants import condition
from tests.support.objects import OPERATOR_CONFIG, operator_config
from tests.support.world import until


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
    with serving(lambda _: (None, json.dumps(says).encode())) as sidecar:
        world.create(operator_config(exports=[{"name": "main", "url": "http://a"}, {"url": "http://b"}]))
        collector_pod(world, sidecar.port)
        operator = world.start(STOCK)
        assert await_exports(world, "NotReported")[1]["status"] == "Unknown"

        says["exports"] = [report(0, "main", "sending"), report(1, "", "sending")]
        assert await_exports(world, "Sending")[1]["status"] == "True"

        says["exports"] = [report(0, "main", "dropping", "401 Unauthorized", dropped=7), report(1, "", "delayed")]
        status, healthy = await_exports(world, "SamplesDropped")
        assert (healthy["status"], condition(status, "Ready")["status"]) == ("False", "True")
        assert healthy["message"] == (
            "export main: 1 of 1 collectors drop samples; a test write gets 401 Unauthorized; "
            "check the export's credentials. "
            "export exports[1]: 1 of 1 collectors delay samples; see the collectors' logs"
        )
        assert status["exportHealth"] == [
            {"name": "main", "state": "dropping", "collectors": 1, "affected": 1, "answer": "401 Unauthorized"},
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
        says["exports"], asked = [report(0, "main", "idle")], len(sidecar.requests)
        until(lambda: len(sidecar.requests) > asked + 1)
        assert reporting_writes(world) == writes

        says["exports"] = [report(0, "main", "sending"), report(1, "", "sending")]
        await_exports(world, "Sending")
        until(lambda: world.events("ExportRecovered"))

        says["exports"] = [report(0, "main", "sending", "409 Conflict"), report(1, "", "sending")]
        until(lambda: "main refuses some that collide" in await_exports(world, "Sending")[1]["message"])

        world.patch(OPERATOR_CONFIG, exports=None)
        status = world.await_status()
        assert (condition(status, "ExportsHealthy"), status.get("exportHealth")) == (None, None)
