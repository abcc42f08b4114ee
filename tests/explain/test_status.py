"""`status`, against a real API server and operator."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

from promstage.sandbox.programs import program
from tests.explain.commands import answer, grant, monitor, run
from tests.support.objects import OPERATOR_CONFIG, operator_config
from tests.support.workloads import ready_collectors
from tests.support.world import PROMSTAGE, until

INVALID = {"metricRelabeling": [{"action": "drop", "sourceLabels": ["a"], "regex": "(?!\x1b[2J)"}]}


def test_a_healthy_operator_with_rejected_monitors(world):
    world.create(operator_config(), monitor(), monitor("bad", **INVALID), monitor("worse", "infra", **INVALID))
    operator, kubeconfig = world.start(), world.plane.kubeconfig()
    world.await_status(lambda status: "collectors" in status)
    unhealthy = run("status", kubeconfig=kubeconfig)
    assert unhealthy.exit_code == 1
    assert unhealthy.stdout.startswith("OperatorConfig gmp-public/config: ready, but CollectorsReady is false\n")
    assert "CollectorsReady False DaemonSet gmp-system/collector does not exist" in " ".join(unhealthy.stdout.split())

    ready_collectors(world)
    config = world.await_healthy()["config"]
    shown = answer("status", kubeconfig=kubeconfig)
    assert (shown["exit"], shown["ready"], shown["healthy"], shown["failing"]) == (0, True, True, [])
    assert (shown["stage"], len(shown["stages"])) == ("complete", 6)
    assert shown["config"] == config | {"limitBytes": 2**20, "freeBytes": 2**20 - config["storedBytes"]}
    assert [each["monitor"] for each in shown["rejected"]] == ["PodMonitoring/infra/worse", "PodMonitoring/shop/bad"]
    assert answer("status", "-n", "shop", kubeconfig=kubeconfig)["rejected"] == shown["rejected"][1:]

    env = {"PATH": str(Path(sys.executable).parent), "KUBECONFIG": str(kubeconfig), "KUBERC": "off"}
    text = subprocess.check_output([program("kubectl"), "promstage", "status"], env=os.environ | env, text=True)
    rows = [" ".join(line.split()) for line in text.splitlines()]
    assert rows[0] == "OperatorConfig gmp-public/config: ready and healthy"
    assert "config render success 1 monitor accepted, 2 rejected" in rows
    assert any(row.startswith("CollectorsReady True 1 of 1 collectors are ready") for row in rows)
    assert rows[-2] == "PodMonitoring/shop/bad (ScrapeConfigError)"
    assert rows[-1].startswith(r'spec.endpoints[0].metricRelabeling[0].regex: "(?!\x1b[2J)" is not a regex')
    assert "(99% free)" in text

    grant(world, "shop", "podmonitorings")
    tenant = answer("status", "-n", "shop", kubeconfig=world.plane.kubeconfig("restricted"))
    assert (tenant["ready"], tenant["rejected"]) == (None, shown["rejected"][1:])
    assert tenant["unseen"] == ["OperatorConfig gmp-public/config: you may not get it"]

    operator.stop()
    stale = run("status", kubeconfig=kubeconfig)
    assert stale.exit_code == 1
    assert "warning: no operator has held the lease since" in stale.stdout


def test_watch_follows_a_failing_stage_to_its_recovery(world):
    world.create(operator_config(collection={"externalLabels": {"bad-name": "x"}}))
    world.start()
    world.await_failure("config render")
    failing = run("status", kubeconfig=world.plane.kubeconfig())
    assert failing.exit_code == 1
    assert failing.stdout.startswith("OperatorConfig gmp-public/config: not ready, config render: failed (attempt ")

    process = world.plane.spawn("watch", [*PROMSTAGE, "status", "--watch", "-o", "json"])
    log = world.plane.directory / "watch.log"

    def states():
        return [json.loads(line)["ready"] for line in log.read_text().split("\n")[:-1]]

    try:
        assert until(states)[0] is False
        world.patch(OPERATOR_CONFIG, collection=None)
        until(lambda: states()[-1])
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130
    finally:
        process.kill()
    assert "Traceback" not in log.read_text()


def test_a_cluster_in_which_no_operator_has_run(world):
    assert "there is no OperatorConfig" in run("status", kubeconfig=world.plane.kubeconfig()).stdout
    world.create(operator_config())
    result = run("status", kubeconfig=world.plane.kubeconfig())
    assert result.exit_code == 1
    assert "promstage has not reported on the OperatorConfig" in result.stdout
