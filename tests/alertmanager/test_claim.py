"""The first replica waits for the pod that had its claim before."""

from concurrent.futures import ThreadPoolExecutor

from promstage.sidecar.alertmanager.claim import await_sole_use
from tests.support.objects import resource
from tests.support.waiting import until


def run_pod(world, name, claim):
    volumes = [{"name": "data", "persistentVolumeClaim": {"claimName": claim}}]
    pod = resource("v1", "Pod", "shop", name, spec={"containers": [{"name": "a", "image": "a"}], "volumes": volumes})
    world.create(pod)
    world.patch(pod, "status", status={"phase": "Running"})
    return pod


def test_it_waits_until_the_other_pod_has_stopped(world, service_account, capfd):
    old = run_pod(world, "old", "silences")
    run_pod(world, "new", "silences")
    run_pod(world, "store", "samples")

    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(await_sole_use, service_account, "shop", "silences", "new")
        until(lambda: "waiting for old to stop" in capfd.readouterr().err)
        assert not waiting.done()
        world.patch(old, "status", status={"phase": "Succeeded"})
        waiting.result(60)


def test_it_goes_on_without_the_api_server(tmp_path, capfd):
    await_sole_use(tmp_path, "shop", "silences", "new")

    assert "cannot tell whether another pod uses the claim silences" in capfd.readouterr().err
