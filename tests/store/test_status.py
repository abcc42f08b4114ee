"""The condition StoreReady, from the real operator and the store's real programs."""

import signal

import psutil
import pytest

from promstage.sandbox.processes import end
from tests.store.api import DAY, now
from tests.store.pods import COMPACTOR, PROXY, QUERY, RECEIVES, pod_names
from tests.store.prometheus import block_files, create_blocks
from tests.support.certificates import secrets
from tests.support.invariants import condition
from tests.support.objects import operator_config, resource

pytestmark = pytest.mark.programs


def create_workloads(world, pods):
    """Do what the controllers and the kubelet do. Returns the workloads by name."""
    workloads = {}
    for workload in pods.workloads:
        [owner] = world.create(workload | {"spec": workload["spec"] | {"replicas": len(pod_names(workload))}})
        template, name = workload["spec"]["template"], workload["metadata"]["name"]
        reference = {"apiVersion": "apps/v1", "kind": "StatefulSet", "name": name, "uid": owner["metadata"]["uid"]}
        if workload["kind"] == "Deployment":
            reference |= {"kind": "ReplicaSet", "name": f"{name}-1"}
        for pod_name in pod_names(workload):
            ports = template["spec"]["containers"][0]["ports"]
            ports = [each | {"containerPort": pods.port(pod_name, each["containerPort"])} for each in ports]
            spec = {"containers": [{"name": "main", "image": "main", "ports": ports}]}
            pod = resource("v1", "Pod", "gmp-system", pod_name, spec=spec)
            pod["metadata"] |= {"labels": template["metadata"]["labels"], "ownerReferences": [reference]}
            world.create(pod)
            world.patch(
                pod, "status", status={"podIP": "127.0.0.1", "conditions": [{"type": "Ready", "status": "True"}]}
            )
        world.patch(workload, "status", status=dict.fromkeys(("replicas", "readyReplicas"), len(pod_names(workload))))
        workloads[name] = workload
    return workloads


def await_store(world, status, text="", type="StoreReady"):
    def arrived():
        found = condition(world.status(), type) or {}
        return found.get("status") == status and text in found["message"] and found

    try:
        return world.fast_forward(arrived, step=5)
    except AssertionError:
        raise AssertionError(f"waited for {status}: {text}; it is {condition(world.status(), type)}") from None


def test_it_follows_the_pods_and_is_absent_without_a_store(world, pods):
    world.create(operator_config(), *secrets())
    world.start()
    assert condition(world.await_status(lambda status: "collectors" in status), "StoreReady") is None

    pods.install(replicas=3)
    workloads = create_workloads(world, pods)
    await_store(world, "True")

    world.patch(workloads["promstage-receive-extra"], "status", status={"readyReplicas": 1})
    await_store(world, "False", "2 of 3 Receive pods are ready")
    world.patch(workloads["promstage-receive-extra"], "status", status={"readyReplicas": 2})

    # The kubelet of a node that hangs reports nothing, so its pod stays ready.
    pods.children(PROXY)[0].send_signal(signal.SIGSTOP)
    await_store(world, "Unknown", "1 of 1 proxy pods sent no report")
    pods.children(PROXY)[0].send_signal(signal.SIGCONT)
    await_store(world, "True")

    end(pods.children(QUERY)[1])
    await_store(world, "False", "queries fail")
    world.delete(workloads.pop(QUERY))
    await_store(world, "False", "promstage-gateway does not exist")

    world.delete(workloads.pop(PROXY))
    await_store(world, "False", "promstage-store does not exist")

    for workload in workloads.values():
        world.delete(workload)
    world.await_status(lambda status: condition(status, "StoreReady") is None)


def test_it_names_a_full_volume_failing_uploads_and_a_halted_compactor(world, pods, s3):
    receive, volume, yesterday = RECEIVES[0], pods.volume(RECEIVES[0]), now() - DAY
    s3.create_bucket("status")
    pods.bucket_config.write_text(s3.config("status"))
    pods.install(objectStorage={"secret": "bucket"}, compactor={"extraArgs": ["--consistency-delay=0s"]})
    world.create(operator_config(), *secrets())
    workload = create_workloads(world, pods)["promstage-receive"]
    world.start()
    await_store(world, "True")
    world.patch(workload, "status", status={"readyReplicas": 0})
    await_store(world, "False", "check that it reaches object storage")
    world.patch(workload, "status", status={"readyReplicas": 1})

    process = psutil.Process(pods.children(receive)[0].pid)
    limits = process.rlimit(psutil.RLIMIT_FSIZE)
    process.rlimit(psutil.RLIMIT_FSIZE, (0, limits[1]))
    assert pods.api.write([("refused", now(), 1)]) == 503
    await_store(world, "False", f"{receive}: it cannot write to its volume")

    # Two blocks overlap, so the compactor must read both, and one has a damaged chunk.
    pods.kill(receive)
    for value in 1, 2:
        create_blocks(volume, [("damaged", yesterday, value)])
    chunks = block_files(volume)[0].with_name("chunks") / "000001"
    chunks.write_bytes(chunks.read_bytes()[:-4] + bytes(4))
    pods.bucket_config.write_text(s3.config("status", secret_key="wrong"))
    pods.start(receive)
    await_store(world, "False", f"{receive}: uploads to object storage fail")

    pods.bucket_config.write_text(s3.config("status"))
    for pod in receive, COMPACTOR:
        pods.kill(pod)
        pods.start(pod)
    await_store(world, "False", f"{COMPACTOR}: it has halted")
