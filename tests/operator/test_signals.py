"""The operator's own metrics and traces, and the settings that change them with no restart."""

import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.support.invariants import STAGES
from tests.support.objects import OPERATOR_CONFIG, operator_config, pod_monitoring, resource
from tests.support.world import until

SIGNALS = Path(__file__).parents[2] / "docs" / "signals"
APPLY_COUNT = 'promstage_stage_duration_seconds_count{stage="apply"}'


def live(**data):
    return resource("v1", "ConfigMap", "gmp-system", "promstage", data=data)


def test_metrics_tell_of_passes_failures_monitors_and_size(world):
    world.create(operator_config(), pod_monitoring(), pod_monitoring("bad", path="/$(TENANT)"))
    operator = world.start()
    status = world.await_status()
    world.patch(OPERATOR_CONFIG, collection={"externalLabels": {"bad-name": "x"}})
    world.await_failure("config render")
    metrics = operator.metrics()
    assert metrics['promstage_stage_failures_total{stage="config render"}'] == metrics["promstage_requeues_total"] >= 2
    assert [metrics[f'promstage_stage_failing{{stage="{stage}"}}'] for stage in STAGES] == [0, 0, 1, 0, 0, 0]
    assert metrics['promstage_monitors{state="rejected"}'] == metrics["promstage_leader"] == 1
    assert metrics['promstage_config_bytes{form="stored"}'] == status["config"]["storedBytes"]
    assert metrics['promstage_config_limit_bytes{form="stored"}'] == 2**20
    assert metrics[APPLY_COUNT] >= 1
    assert not [name for name in metrics if "shop" in name]

    used = set(
        re.findall(
            r"promstage_\w+",
            "".join((SIGNALS / name).read_text() for name in ("alerts.yaml", "../../chart/files/dashboard.json")),
        )
    )
    assert len(used) > 10
    per_export = {name for name in operator.declared_metrics() if name.startswith("promstage_export_")}
    # tests/status/test_own_metrics.py checks the names of the other components' metrics.
    used -= {name for name in used if name.startswith("promstage_evaluator_")}
    assert used <= {name.partition("{")[0] for name in metrics} | per_export


def test_live_settings_apply_at_once_and_a_bad_value_keeps_the_old_one(world):
    world.create(operator_config())
    operator = world.start()
    world.await_status()
    world.create(live(logLevel="DEBUG", logFormat="text", stageHistograms="off"))
    until(lambda: APPLY_COUNT not in operator.metrics())
    world.patch(live(), data={"logLevel": "loud", "logformat": "json"})
    until(lambda: len(world.events("InvalidSetting")) == 2)
    assert sorted(event["message"] for event in world.events("InvalidSetting")) == [
        'data.logLevel: "loud" is not one of debug, info, warning, error; it stays "debug"',
        'data.logformat: unknown field; did you mean "logFormat"?',
    ]
    world.create(pod_monitoring())
    until(lambda: re.search(r"(?m)^\d\d:\S+ DEBUG +\w{8} apply +success", operator.log()))
    assert APPLY_COUNT not in operator.metrics()
    world.delete(live())
    until(lambda: operator.log().splitlines()[-1].startswith("{"))
    world.delete(pod_monitoring())
    until(lambda: APPLY_COUNT in operator.metrics())


def test_a_pass_is_one_trace_with_a_span_for_each_stage(world):
    spans = []

    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            request = ExportTraceServiceRequest.FromString(self.rfile.read(int(self.headers["Content-Length"])))
            spans.extend(span for each in request.resource_spans for scope in each.scope_spans for span in scope.spans)
            self.send_response(200 if self.path == "/v1/traces" else 404)
            self.end_headers()

    world.create(operator_config())
    operator = world.start()
    world.await_status()
    with HTTPServer(("127.0.0.1", 0), Receiver) as receiver:
        threading.Thread(target=receiver.serve_forever, args=(0.05,), daemon=True).start()
        world.create(live(tracingEndpoint=f"http://127.0.0.1:{receiver.server_port}"))
        until(lambda: "changed tracingEndpoint" in operator.log())
        world.patch(OPERATOR_CONFIG, collection={"externalLabels": {"env": "prod"}})
        root = until(lambda: next((span for span in spans if span.name == "pass"), None))
        operator.stop()
        receiver.shutdown()
    children = [span for span in spans if span.parent_span_id == root.span_id and span.trace_id == root.trace_id]
    assert [span.name for span in children] == STAGES
    assert all(root.start_time_unix_nano <= span.end_time_unix_nano <= root.end_time_unix_nano for span in children)
