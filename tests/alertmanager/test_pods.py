"""Alertmanager with its checker and its sidecar, as the chart runs them."""

import json
import shutil
from pathlib import Path

import pytest

from promstage.sandbox.mirror import project
from promstage.sandbox.processes import end
from tests.alertmanager.objects import OUTPUT, delivered, edit, source, volume
from tests.alertmanager.pod import Pod
from tests.support.objects import operator_config
from tests.support.waiting import until

pytestmark = pytest.mark.programs


def config(webhook, receiver="hook", **integrations):
    route = {"receiver": receiver, "group_wait": "0s", "group_interval": "1s", "group_by": ["..."]}
    receivers = [{"name": "hook", **(integrations or {"webhook_configs": [{"url": webhook.url}]})}]
    return json.dumps({"route": route, "receivers": receivers, "templates": ["*.tmpl"]}, indent=1)


def publish(pod, text):
    """Gives the pod a Secret as release a80bc66 wrote it, with no candidate."""
    project(pod.volume("source"), {"config.yaml": text.encode()})
    return pod


def names(webhook):
    return [each["groupLabels"]["alertname"] for each in webhook.received if "groupLabels" in each]


def follower(world, pod):
    """Gives a function like `until` that does the kubelet's work meanwhile, and skips the operator's idle time."""
    projected = None

    def step(probe):
        nonlocal projected
        if (keys := volume(world)) != projected:
            project(pod.volume("source"), projected := keys)
        operator = world.operators[-1]
        return probe() or (operator.process.poll() is None and operator.run_for(1) and None)

    return lambda probe: until(lambda: step(probe))


def test_a_new_pod_runs_the_last_good_config_and_its_templates_while_the_operator_is_down(world, processes, webhook):
    slack = [{"api_url": webhook.url, "title": '{{ template "own" . }}'}]
    files = {"own.tmpl": '{{ define "own" }}about {{ .CommonLabels.alertname }}{{ end }}'}
    pod = Pod(processes)
    pod.install(world)
    world.create(operator_config(), source(config(webhook, slack_configs=slack), **files))
    operator, eventually = world.start("--collector=prometheus"), follower(world, pod)
    pod.start()
    eventually(lambda: delivered(world, "NoReceiverFails"))

    edit(world, config(webhook, "nobody"))

    refused = eventually(lambda: delivered(world, "ConfigRefused"))
    assert 'line 3, route.receiver: undefined receiver "nobody" used in route' in refused["message"]

    end(operator.process)
    pod.kill()
    pod.start().send("Down")

    assert until(lambda: webhook.received)[0]["attachments"][0]["title"] == "about Down"


def test_a_bad_config_of_the_last_release_stops_no_pod_and_a_dead_receiver_is_named(world, processes, webhook):
    bad, pod = config(webhook, "nobody"), Pod(processes)
    pod.install(world)
    old = OUTPUT | {"stringData": {"config.yaml": bad}}
    old["metadata"] = old["metadata"] | {"annotations": {"promstage/source": "Secret gmp-public/alertmanager"}}
    world.create(operator_config(), source(bad), old)
    publish(pod, bad).start().send("Down")
    world.start("--collector=prometheus")
    eventually = follower(world, pod)

    assert "every alert is discarded" in eventually(lambda: delivered(world, "ConfigRefused"))["message"]

    webhook.status = 404
    edit(world, config(webhook))

    assert '"hook" (webhook)' in eventually(lambda: delivered(world, "ReceiverFailing"))["message"]

    webhook.status = 200

    eventually(lambda: delivered(world, "NoReceiverFails"))
    assert names(webhook) == ["Down"]


def test_a_published_config_that_loads_runs_though_the_same_candidate_is_refused(processes, webhook):
    text = config(
        webhook, webhook_configs=[{"url": webhook.url}], slack_configs=[{"api_url": webhook.url, "text": "{{"}]
    )
    pod = Pod(processes)
    keys = {"config.yaml": text.encode(), "candidate.config.yaml": text.encode(), "candidate.version": b"1"}
    project(pod.volume("source"), keys)

    pod.start().send("Down")

    assert "unclosed action" in pod.status()["refusal"]["cause"]
    until(lambda: names(webhook) == ["Down"])


def test_a_notification_that_waits_for_its_answer_is_not_taken_for_a_skipped_one(processes, webhook):
    pod = publish(Pod(processes), config(webhook)).start()
    webhook.is_answering.clear()

    pod.send("Down")

    assert until(lambda: pod.status()["deliveries"])[0]["is_retrying"]
    webhook.is_answering.set()
    assert not until(lambda: [each for each in pod.status()["deliveries"] if each["delivered_at"]])[0]["is_retrying"]


def test_a_silence_outlives_a_kill(processes):
    pod = Pod(processes).start()
    pod.silence("Noisy")
    snapshot = pod.volume("data") / "silences"
    until(lambda: snapshot.exists() and b"Noisy" in snapshot.read_bytes())

    pod.kill()

    assert pod.start().silences() == ["Noisy"]


def test_replicas_share_what_the_last_release_stored_and_notify_once(processes, webhook):
    """Alertmanager 0.28.1 wrote the folder `stored`: a silence of Noisy until 2099, and that it has sent Old."""
    flags = ["--cluster.peer-timeout=2s"]
    first = Pod(processes, extra_args=flags)
    pods = [first, *(Pod(processes, replica, [first], flags) for replica in (1, 2))]
    shutil.copytree(Path(__file__).with_name("stored"), first.volume("data"), dirs_exist_ok=True)
    text = json.loads(config(webhook))
    text["route"]["repeat_interval"] = "100y"
    for pod in reversed(pods):
        publish(pod, json.dumps(text)).prepare()

    def send_to_all(*alerts):
        """The last alert is new. Returns once every replica has decided about it twice."""
        for pod in pods:
            for name in alerts:
                pod.send(name)
        until(lambda: alerts[-1] in names(webhook))
        before = [queries(pod) for pod in pods]
        until(lambda: all(queries(pod) >= count + 2 * len(alerts) for pod, count in zip(pods, before, strict=True)))

    first.start_containers()
    assert "waits for another" in (processes.directory / f"{pods[1].name}-prepare.log").read_text()
    for pod in pods[1:]:
        pod.start_containers()

    assert [pod.silences() for pod in pods] == [["Noisy"]] * 3
    send_to_all("Noisy", "Old", "New")
    assert names(webhook) == ["New"]

    first.kill()
    shutil.rmtree(first.volume("data"))
    first.peers = pods[1:]
    first.start()

    assert first.silences() == ["Noisy"]
    send_to_all("Noisy", "Old", "New", "Newer")
    assert names(webhook) == ["New", "Newer"]


def queries(pod):
    """How often the replica has looked a notification up in its log."""
    lines = pod.sidecar._send("GET", "/metrics", None).decode().splitlines()
    return next(float(each.split()[1]) for each in lines if each.startswith("alertmanager_nflog_queries_total "))
