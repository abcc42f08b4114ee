"""A healthy operator: what it publishes and reports, and when it keeps still."""

import json
import subprocess

import yaml

from tests.support.invariants import condition
from tests.support.objects import (
    COLLECTION,
    CONFIG_MAP,
    OPERATOR_CONFIG,
    bearer,
    daemonset,
    node_monitoring,
    operator_config,
    pod_monitoring,
    secret,
)
from tests.support.world import IDENTITY, PROMSTAGE, until

BAD_RULES = [{"action": "drop", "sourceLabels": ["a"], "regex": "(?!a)"}]


def test_it_publishes_what_render_prints(world):
    objects = [operator_config(), pod_monitoring(), pod_monitoring("mesh", ""), node_monitoring()]
    world.create(*objects)
    world.start()
    status = world.await_status()
    printed = subprocess.check_output([*PROMSTAGE, "render", *IDENTITY, "-"], input=yaml.dump_all(objects), text=True)
    assert world.config_text() == printed
    assert status["monitors"] == {"accepted": 3, "rejected": 0, "jobs": 3}
    hash = world.get(CONFIG_MAP)["metadata"]["annotations"]["promstage/config-hash"]
    assert status["config"] == {"hash": hash, "bytes": len(printed), "storedBytes": len(printed), "compression": "none"}
    assert [world.verdict(monitor)["status"] for monitor in objects[1:]] == ["True"] * 3


def test_kubectl_can_wait_for_ready_and_shows_the_columns(world):
    world.create(operator_config(), pod_monitoring())
    world.start()
    world.kubectl("-n", "gmp-public", "wait", "--for=condition=Ready", "--timeout=60s", "operatorconfig/config")
    world.await_healthy("False")  # There are no collectors.
    head, row = world.kubectl("-n", "gmp-public", "get", "operatorconfig").splitlines()
    assert " ".join(head.split()) == "NAME STAGE STAGE STATUS READY HEALTHY MONITORS REJECTED AGE"
    assert row.split()[:7] == ["config", "complete", "success", "True", "False", "1", "0"]


def test_the_outputs_bear_their_labels(world):
    world.start()
    until(world.config_text)
    for output in (CONFIG_MAP, COLLECTION):
        labels = world.get(output)["metadata"]["labels"]
        assert labels.keys() == {f"app.kubernetes.io/{name}" for name in ("managed-by", "name", "version")}
        assert (labels["app.kubernetes.io/managed-by"], labels["app.kubernetes.io/name"]) == ("promstage", "collector")
    assert world.get(COLLECTION)["metadata"]["annotations"] == {
        "components.gke.io/component-name": "managed_prometheus"
    }


def test_it_follows_edits_and_deletions(world):
    world.create(operator_config(), pod_monitoring(), pod_monitoring("cart"))
    world.start()
    world.await_status()
    world.replace_spec(pod_monitoring(port=9090))
    world.delete(pod_monitoring("cart"))
    until(lambda: world.jobs() == ["PodMonitoring/shop/web/9090"])
    world.await_verdict(pod_monitoring(), True)
    assert world.await_status(lambda status: status["monitors"]["accepted"] == 1)["monitors"]["jobs"] == 1


def test_it_runs_on_defaults_without_an_operatorconfig_and_ignores_one_of_another_name(world):
    other = operator_config(collection={"externalLabels": {"env": "other"}})
    other["metadata"]["name"] = "other"
    world.create(other, pod_monitoring())
    world.start()
    world.await_verdict(pod_monitoring(), True)
    assert world.config()["global"]["external_labels"] == {"cluster": "clu", "location": "loc", "project_id": "proj"}
    assert world.get(other)["status"] == {"observedGeneration": -1}
    assert world.get(OPERATOR_CONFIG) is None
    assert until(lambda: world.events("ConfigUpdated"))[0]["involvedObject"]["kind"] == "ConfigMap"


def test_a_deleted_operatorconfig_takes_its_settings_along(world):
    world.create(operator_config(collection={"externalLabels": {"env": "prod"}}))
    world.start()
    until(lambda: '"env":"prod"' in world.config_text())
    world.delete(OPERATOR_CONFIG)
    until(lambda: '"env"' not in world.config_text())
    world.create(operator_config())
    assert condition(world.await_status(), "Ready")["status"] == "True"


def test_a_bad_monitor_is_rejected_alone_and_heals(world):
    bad = pod_monitoring("bad", metricRelabeling=BAD_RULES)
    world.create(operator_config(), pod_monitoring(), bad)
    world.start()
    verdict = world.await_verdict(bad, False)
    assert verdict["reason"] == "ScrapeConfigError"
    assert verdict["message"].startswith('spec.endpoints[0].metricRelabeling[0].regex: "(?!a)" is not a regex')
    status = world.await_status()
    assert (status["monitors"]["rejected"], condition(status, "Ready")["status"]) == (1, "True")
    assert world.jobs() == ["PodMonitoring/shop/web/metrics"]
    [event] = until(lambda: world.events("MonitorRejected"))
    assert (event["involvedObject"]["name"], event["type"], event["message"]) == ("bad", "Warning", verdict["message"])
    world.replace_spec(pod_monitoring("bad"))
    assert world.await_verdict(bad, True).keys() == {"type", "status", "lastTransitionTime", "lastUpdateTime"}


def test_a_warning_stands_in_a_true_condition(world):
    world.create(monitor := pod_monitoring(port="8080"))
    world.start()
    assert world.await_verdict(monitor, True)["message"].startswith('warning: spec.endpoints[0].port: "8080" in quotes')


def test_the_conditions_of_others_are_kept_behind_ours(world):
    world.create(monitor := pod_monitoring())
    world.patch(monitor, "status", status={"conditions": [{"type": "Reviewed", "status": "True"}]})
    world.start()
    world.await_verdict(monitor, True)
    types = [each["type"] for each in world.get(monitor)["status"]["conditions"]]
    assert types == ["ConfigurationCreateSuccess", "Reviewed"]


def test_the_config_is_written_before_any_status(world):
    world.create(operator_config(), *(pod_monitoring(f"app-{n}") for n in range(5)))
    world.start()
    world.await_status()
    writes = [write for write in world.writes() if "configmaps" in write or "podmonitorings" in write]
    assert ["configmaps" in write for write in writes] == [True] + [False] * 5


def test_no_writes_when_idle_or_after_a_restart(world):
    monitors = [pod_monitoring(f"app-{n}", authorization=bearer(f"token-{n}")) for n in range(12)]
    config = operator_config(features={"config": {"compression": "gzip"}})
    world.create(config, daemonset(), pod_monitoring("bad", metricRelabeling=BAD_RULES), *monitors)
    first = world.start()
    world.await_status(lambda status: "collectors" in status)
    until(lambda: world.events("MonitorRejected"))
    writes = world.await_quiet()
    assert first.stop() == 0
    second = world.start(fresh=True)
    until(second.passes)
    assert world.await_quiet() == writes


def test_changes_that_mean_nothing_start_no_pass(world):
    world.create(operator_config(), monitor := pod_monitoring())
    operator = world.start()
    world.await_status()
    world.await_quiet()
    passes = operator.passes()
    world.patch(monitor, metadata={"labels": {"team": "a"}})
    world.patch(monitor, "status", status={"targets": {"active": 3}})
    world.patch(OPERATOR_CONFIG, metadata={"annotations": {"note": "a"}})
    world.create(secret("unrelated"))
    world.await_quiet()
    assert operator.passes() == passes
    world.replace_spec(pod_monitoring(path="/other"))
    world.await_verdict(monitor, True)
    world.await_quiet()
    assert operator.passes() == passes + 1


def test_the_spec_is_never_written(world):
    world.create(operator_config(), pod_monitoring())
    world.start()
    world.await_status()
    ours = [write for write in world.writes() if "monitoring.googleapis.com" in write]
    assert {write.rpartition("/")[2] for write in ours} == {"status"}


def test_config_updates_are_counted_on_one_event_across_restarts(world):
    world.create(operator_config(), pod_monitoring())
    first = world.start()
    until(lambda: world.events("ConfigUpdated"))
    first.stop()
    world.replace_spec(pod_monitoring(path="/other"))
    world.start()
    until(lambda: [event["count"] for event in world.events("ConfigUpdated")] == [2])
    assert "ConfigUpdated" in world.kubectl("-n", "gmp-public", "describe", "operatorconfig", "config")


def test_pause_stops_all_writes_but_its_own_status(world):
    world.create(operator_config())
    world.start()
    world.await_status()
    world.patch(OPERATOR_CONFIG, metadata={"annotations": {"promstage/paused": "true"}})
    assert "promstage/paused" in world.await_status(stage="paused")["lastMessage"]
    writes = world.await_quiet()
    world.create(pod_monitoring())
    world.delete(CONFIG_MAP)
    assert world.await_quiet() == writes
    world.patch(OPERATOR_CONFIG, metadata={"annotations": {"promstage/paused": None}})
    world.await_verdict(pod_monitoring(), True)
    assert world.jobs() == ["PodMonitoring/shop/web/metrics"]


def test_a_tampered_status_is_put_right(world):
    world.create(operator_config(), monitor := pod_monitoring())
    world.start()
    world.await_status()
    world.patch(OPERATOR_CONFIG, "status", status={"monitors": {"accepted": 99}})
    world.patch(monitor, "status", status={"conditions": None})
    world.await_status(lambda status: status["monitors"]["accepted"] == 1)
    assert world.fast_forward(lambda: world.verdict(monitor))["status"] == "True"


def test_log_lines_are_json_with_the_pass_and_the_stage(world):
    operator = world.start("-v=1")
    until(lambda: "the pass took" in operator.log())
    assert operator.stop() == 0
    lines = [json.loads(line) for line in operator.log().splitlines()]
    assert all({"time", "level", "pass", "stage", "message"} <= line.keys() for line in lines)
    [published] = [line for line in lines if "now holds config" in line["message"]]
    assert published["stage"] == "apply"
    assert len({line["stage"] for line in lines if line["pass"] == published["pass"]}) == 7
