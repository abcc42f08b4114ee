"""Kinds, an output and components that are only registered are watched, rendered, written and reported."""

import base64
import json
import subprocess
import sys
from pathlib import Path

import yaml

from tests.collectors.servers import serving
from tests.rules.objects import alert, rules
from tests.support.invariants import condition
from tests.support.objects import operator_config, pod_monitoring, resource, secret
from tests.support.workloads import ready_collectors
from tests.support.world import IDENTITY, install_crds, until

MADE_UP = [sys.executable, Path(__file__).with_name("made_up.py")]
BOARD = resource("v1", "ConfigMap", "gmp-system", "board")
BOARD_KEYS = resource("v1", "Secret", "gmp-system", "board-keys")


def note(name, text, kind="Notes", **spec):
    return resource("example.com/v1", kind, "shop", name, spec={"text": text, **spec})


def apply(world, *objects):
    world.kubectl("apply", "--server-side", "-f", "-", stdin=yaml.dump_all(objects))


def install_made_up_crds(world):
    crds = yaml.safe_load_all(subprocess.check_output([*MADE_UP, "crds"]))
    install_crds(world.plane, [each for each in crds if each["spec"]["group"] == "example.com"])


def run_stateful_set(world, name, port):
    """Creates one with a ready pod, whose port `http` is `port` on loopback. Returns both."""
    labels = {"app.kubernetes.io/name": name}
    spec = {"containers": [{"name": name, "image": name, "ports": [{"name": "http", "containerPort": port}]}]}
    template = {"metadata": {"labels": labels}, "spec": spec}
    workload = resource("apps/v1", "StatefulSet", "gmp-system", name)
    [owner] = world.create(workload | {"spec": {"selector": {"matchLabels": labels}, "template": template}})
    pod = resource("v1", "Pod", "gmp-system", f"{name}-0", spec=spec)
    reference = {"apiVersion": "apps/v1", "kind": "StatefulSet", "name": name, "uid": owner["metadata"]["uid"]}
    pod["metadata"] |= {"labels": labels, "ownerReferences": [reference]}
    world.create(pod)
    world.patch(pod, "status", status={"podIP": "127.0.0.1", "conditions": [{"type": "Ready", "status": "True"}]})
    world.patch(workload, "status", status={"replicas": 1, "readyReplicas": 1})
    return workload, pod


def await_condition(world, type, reason):
    return world.fast_forward(
        lambda: (found := condition(world.status(), type) or {}).get("reason") == reason and found
    )


def test_a_made_up_component_that_reads_no_output_has_its_condition_while_it_is_installed(world):
    world.modules.append("tests.seams.made_up")
    world.create(operator_config())
    world.start(fresh=True)
    assert condition(world.await_status(lambda status: "collectors" in status), "ArchiveReady") is None
    with serving(lambda _: (None, b"{}")) as server:
        workload, _ = run_stateful_set(world, "archive", server.port)
        ready = await_condition(world, "ArchiveReady", "ArchivesRunning")
        assert (ready["status"], ready["message"]) == ("True", "1 of 1 archives are ready")
    assert (
        "1 of 1 archives have an error; archive-0: " in await_condition(world, "ArchiveReady", "ProbeFailed")["message"]
    )
    world.patch(workload, "status", status={"readyReplicas": 0})
    assert await_condition(world, "ArchiveReady", "ArchivesNotReady")["status"] == "False"
    world.delete(workload)
    world.await_status(lambda status: condition(status, "ArchiveReady") is None)


def test_a_made_up_component_is_checked_against_its_outputs_probed_and_annotated(own_world):
    world, paper = own_world, {"sheets": 1}

    def status_command():
        argv = [*MADE_UP, "status", "-o", "json", f"--kubeconfig={world.plane.kubeconfig('admin')}"]
        done = subprocess.run(argv, capture_output=True)
        return done.returncode, json.loads(done.stdout)["failing"]

    def annotation():
        return world.get(pod)["metadata"].get("annotations", {}).get("promstage/outputs", "")

    world.modules.append("tests.seams.made_up")
    install_made_up_crds(world)
    world.create(operator_config(), pod_monitoring())
    ready_collectors(world)
    apply(world, note("a", "hello"))
    world.start(fresh=True)
    assert "so nothing is printed" in await_condition(world, "BoardReady", "ConfigPublished")["message"]
    assert condition(world.status(), "PrinterReady") is None
    with serving(lambda _: (None, json.dumps(paper).encode())) as server:
        _, pod = run_stateful_set(world, "printer", server.port)
        assert await_condition(world, "PrinterReady", "PrintersRunning")["status"] == "True"
        until(lambda: "printer does not mount ConfigMap board" in condition(world.status(), "BoardReady")["message"])
        await_condition(world, "Healthy", "ComponentsWork")
        assert status_command() == (0, [])

        # A change of either output makes the kubelet refresh the pod's volumes.
        for change in (lambda: apply(world, note("a", "changed")), lambda: world.create(rules(alert()))):
            world.await_quiet()
            before = annotation()
            change()
            until(lambda before=before: annotation() != before)

        paper["sheets"] = 0
        assert await_condition(world, "PrinterReady", "ProbeFailed")["message"].endswith("printer-0: out of paper")
        assert status_command() == (1, ["PrinterReady"])


def test_a_made_up_kind_and_output(own_world):
    world = own_world
    world.modules.append("tests.seams.made_up")

    def verdict(name):
        stored = world.api.json("GET", f"/apis/example.com/v1/namespaces/shop/notes/{name}")
        return condition(stored.get("status", {}), "ConfigurationCreateSuccess")

    def board():
        return world.config_text("board.txt", BOARD)

    # Without its CRDs, the new output leaves no trace and holds nothing up.
    world.create(operator_config(), pod_monitoring(), secret("key", token="one"))
    world.start(fresh=True)
    status = world.await_status()
    assert (world.jobs(), world.get(BOARD)) == (["PodMonitoring/shop/web/metrics"], None)
    assert condition(status, "BoardReady") is None

    install_made_up_crds(world)
    objects = [note("a", "hello", token="key"), note("b", "two\nlines"), note("c", "two\nlines", "Memo")]
    apply(world, *objects)
    counts = {"accepted": 1, "rejected": 2, "jobs": 1}
    status = world.await_status(lambda status: [each["monitors"] for each in status.get("outputs", [])] == [counts])
    assert board() == "Notes\n#\nNotes/shop/a: hello\n"
    assert world.get(BOARD_KEYS)["data"] == {"secret_shop_key_token": base64.b64encode(b"one").decode()}
    assert "Deployment gmp-system/board does not exist" in condition(status, "BoardReady")["message"]
    assert (until(lambda: verdict("a"))["status"], until(lambda: verdict("b"))["status"]) == ("True", "False")
    rejection = {"object": "Memo/shop/c", "reason": "ScrapeConfigError", "message": "spec.text: is not one line"}
    assert status["rejectedObjects"] == [rejection]
    until(lambda: {each["involvedObject"]["kind"] for each in world.events("MonitorRejected")} == {"Notes", "Memo"})
    printed = subprocess.run(
        [*MADE_UP, "render", "--for=board", *IDENTITY, "-"],
        input=yaml.dump_all(objects),
        text=True,
        capture_output=True,
    )
    assert (printed.returncode, printed.stdout) == (1, board())

    # A fault in the main output does not hold the new one back.
    world.patch(operator_config(), collection={"externalLabels": {"bad-name": "x"}})
    world.await_failure("config render")
    apply(world, note("a", "still here"))
    until(lambda: "still here" in board())

    # Nor the reverse.
    world.patch(BOARD, immutable=True)
    apply(world, note("a", "refused"))
    world.patch(operator_config(), collection=None)
    world.replace_spec(pod_monitoring(port=9090))
    until(lambda: world.jobs() == ["PodMonitoring/shop/web/9090"])
    status = world.await_status(lambda status: condition(status, "BoardReady")["status"] == "False")
    assert condition(status, "BoardReady")["message"].startswith("apply: ")
    assert condition(status, "Ready")["status"] == "True"
