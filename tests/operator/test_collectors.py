"""The daemonset check, `status.collectors`, the pod annotation and target status. e2e/ has them on real pods."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from promstage.sandbox.collector import Collector
from promstage.sandbox.ports import free_port
from promstage.sandbox.sample import create_pod
from tests.support.invariants import condition
from tests.support.objects import OPERATOR_CONFIG, bearer, daemonset, operator_config, pod_monitoring, resource, secret
from tests.support.proxy import FaultProxy
from tests.support.sample import SampleServer
from tests.support.world import until

STOCK = "--collector=prometheus"


@pytest.fixture
def sidecar():
    """Says what a test tells it to, so that a collector can be held at an old config."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(server.says).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.says = {"written": None, "loaded": None, "version": "2.53.3", "error": None}
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.shutdown()


def collector_pod(world, sidecar_port):
    world.create(daemonset("prometheus"))
    counts = {"desiredNumberScheduled": 1, "currentNumberScheduled": 1, "numberReady": 1}
    world.patch(daemonset(), "status", status=counts)
    return add_collector(world, "collector-a", sidecar_port)


def add_collector(world, name, sidecar_port, node="node-a", ready="True"):
    container = {"name": "sidecar", "image": "promstage", "ports": [{"name": "sidecar", "containerPort": sidecar_port}]}
    spec = {"containers": [container], "nodeName": node, "terminationGracePeriodSeconds": 0}
    pod, uid = resource("v1", "Pod", "gmp-system", name, spec=spec), world.get(daemonset())["metadata"]["uid"]
    pod["metadata"]["ownerReferences"] = [
        {"apiVersion": "apps/v1", "kind": "DaemonSet", "name": "collector", "uid": uid}
    ]
    world.create(pod)
    world.patch(pod, "status", status={"podIP": "127.0.0.1", "conditions": [{"type": "Ready", "status": ready}]})
    return pod


def end_pod(world, pod, message=""):
    """As a kubelet ends it."""
    state = {"terminated": {"exitCode": 0, "message": message}}
    container = {"name": "sidecar", "image": "a", "imageID": "", "ready": False, "restartCount": 0, "state": state}
    world.patch(pod, "status", status={"phase": "Succeeded", "containerStatuses": [container]})
    world.delete(pod)


def annotation(world, pod):
    return world.get(pod)["metadata"].get("annotations", {}).get("promstage/outputs", "")


def await_collectors(world, reason):
    return world.await_status(lambda status: (condition(status, "CollectorsReady") or {}).get("reason") == reason)


def test_all_that_is_wrong_with_the_daemonset_only_warns(world):
    def check_says(words):
        return world.await_status(lambda status: words in status["stages"][1]["message"])["stages"][1]["result"]

    world.create(operator_config())
    world.start(STOCK)
    assert check_says("DaemonSet gmp-system/collector does not exist") == "warning"
    assert condition(await_collectors(world, "DaemonSetMissing"), "Ready")["status"] == "True"
    world.create(daemonset())
    assert check_says("has no promstage-sidecar") == "warning"
    for spec, words in (
        (daemonset("otel"), "runs a collector for --collector=otel, not prometheus"),
        (daemonset("prometheus", mounts=False), "does not mount ConfigMap collector"),
        (daemonset("prometheus"), "0 of 0 collectors ready"),
    ):
        world.replace_spec(spec)
        assert check_says(words) == "warning"
    world.patch(daemonset(), "status", status={"desiredNumberScheduled": 3, "numberReady": 2})
    assert check_says("2 of 3 collectors ready") == "warning"
    await_collectors(world, "CollectorsNotReady")
    world.patch(daemonset(), "status", status={"numberReady": 3})
    assert check_says("3 of 3 collectors ready") == "success"


def test_for_googles_collector_nothing_is_claimed_about_what_is_loaded(world):
    world.create(operator_config(), daemonset())
    world.patch(daemonset(), "status", status={"desiredNumberScheduled": 2, "numberReady": 2})
    world.start()
    assert await_collectors(world, "CollectorsRunning")["collectors"] == {"desired": 2, "ready": 2}


def test_a_collector_is_annotated_until_it_has_the_config_and_then_counts_as_loaded(world, sidecar):
    pod = collector_pod(world, sidecar.server_port)
    world.create(operator_config(), pod_monitoring(authorization=bearer("token")), secret("token", token="one"))
    world.start(STOCK)
    status = await_collectors(world, "ConfigNotLoaded")
    assert status["collectors"] == {"desired": 1, "ready": 1, "loaded": 0, "version": "2.53.3"}
    world.fast_forward(lambda: "+" in annotation(world, pod))

    sidecar.says |= {"written": status["config"]["hash"], "error": "the reload was refused"}
    until(lambda: "collector-a: the reload was refused" in condition(world.status(), "CollectorsReady")["message"])
    sidecar.says |= {"loaded": status["config"]["hash"], "error": None}
    assert await_collectors(world, "ConfigLoaded")["collectors"]["loaded"] == 1

    token = annotation(world, pod).partition("+")[0]
    world.patch(secret("token"), stringData={"token": "two"})
    until(lambda: annotation(world, pod).partition("+")[0] != token)
    world.replace_spec(pod_monitoring(path="/other"))
    new = world.await_status(lambda now: now["config"]["hash"] != status["config"]["hash"])
    assert new["collectors"]["loaded"] == 0
    until(lambda: annotation(world, pod).startswith(new["config"]["hash"][:12]))


def test_a_restart_annotates_no_pod_and_neither_does_an_operator_told_not_to(world, sidecar):
    pod = collector_pod(world, sidecar.server_port)
    world.create(operator_config())
    first = world.start(STOCK, "--no-annotate-collectors")
    sidecar.says |= dict.fromkeys(("written", "loaded"), world.await_status()["config"]["hash"])
    await_collectors(world, "ConfigLoaded")
    writes = world.await_quiet()
    first.stop()
    until(world.start(STOCK, fresh=True).passes)
    assert (world.await_quiet(), annotation(world, pod)) == (writes, "")


def test_a_sidecar_that_watches_is_annotated_only_for_the_secret_or_once_it_cannot_watch(world, sidecar):
    def edit(path):
        old = world.status()["config"]["hash"]
        world.replace_spec(pod_monitoring(path=path, authorization=bearer("token")))
        return world.await_status(lambda now: now["config"]["hash"] != old)["config"]["hash"]

    def has(config_hash):
        sidecar.says |= {"written": config_hash, "loaded": config_hash}
        return await_collectors(world, "ConfigLoaded")

    sidecar.says |= {"watching": True, "jobs": 7}
    pod = collector_pod(world, sidecar.server_port)
    world.create(operator_config(), pod_monitoring(authorization=bearer("token")), secret("token", token="one"))
    world.start(STOCK)
    assert has(world.await_status()["config"]["hash"])["collectors"]["mostJobs"] == 7
    token = until(lambda: annotation(world, pod))
    has(edit("/other"))
    world.await_quiet()
    assert annotation(world, pod) == token
    world.patch(secret("token"), stringData={"token": "two"})
    until(lambda: annotation(world, pod) != token)

    sidecar.says |= {"watching": False, "unfiltered": "it may not list pods"}
    config_hash = edit("/third")
    until(lambda: annotation(world, pod).startswith(config_hash[:12]))
    status = has(config_hash)
    assert status["collectors"]["unfiltered"] == 1
    message = condition(status, "CollectorsReady")["message"]
    assert message.endswith("1 fell back to loading every job; collector-a: it may not list pods")


def test_no_pod_is_annotated_after_the_status_says_paused(world):
    def annotated():
        pods = world.api.json("GET", "/api/v1/namespaces/gmp-system/pods")["items"]
        return sum("annotations" in pod["metadata"] for pod in pods)

    [owner] = world.create(daemonset("prometheus"))
    reference = {"apiVersion": "apps/v1", "kind": "DaemonSet", "name": "collector", "uid": owner["metadata"]["uid"]}
    spec = {"containers": [{"name": "prometheus", "image": "prometheus"}]}
    pods = [resource("v1", "Pod", "gmp-system", f"collector-{n}", spec=spec) for n in range(20)]
    for pod in pods:
        pod["metadata"]["ownerReferences"] = [reference]
    world.create(operator_config(), *pods)
    with FaultProxy(world.plane) as proxy:
        held = proxy.hold("PATCH", "/pods/")
        world.start(STOCK, server=proxy.url)
        held.wait(5)
        world.patch(OPERATOR_CONFIG, metadata={"annotations": {"promstage/paused": "true"}})
        until(lambda: world.status().get("stage") == "paused")
        held.release()
        until(lambda: annotated() >= 5)
        world.await_quiet()
        assert annotated() == 5
        world.patch(OPERATOR_CONFIG, metadata={"annotations": None})
        until(lambda: annotated() == 20)


def test_the_kubelet_jobs_are_reported_with_target_status_off(world, sidecar):
    def kubelets_are(health, error=""):
        target = {"health": health, "lastError": error, "lastScrapeDuration": 0.1, "labels": {"node": "node-a"}}
        sidecar.says["data"] = {"activeTargets": [target | {"scrapePool": job} for job in jobs]}

    def await_kubelets(reason):
        return world.await_status(lambda status: (condition(status, "KubeletsScraped") or {}).get("reason") == reason)

    jobs, error = ["kubelet/cadvisor", "kubelet/metrics"], "x509: certificate signed by unknown authority"
    kubelets_are("down", error)
    world.create(operator_config(collection={"kubeletScraping": {"interval": "30s"}}))
    world.start(STOCK, f"--collector-url=http://127.0.0.1:{sidecar.server_port}", "--target-poll-interval=0.2s")
    status = await_kubelets("ScrapeFailed")
    failing = {"activeTargets": 1, "unhealthyTargets": 1, "node": "node-a", "lastError": error}
    assert status["kubeletTargets"] == [{"name": job, **failing} for job in jobs]
    assert "kubeletScraping.tlsInsecureSkipVerify" in condition(status, "KubeletsScraped")["message"]
    kubelets_are("up")
    await_kubelets("Scraped")
    world.patch(OPERATOR_CONFIG, collection=None)
    assert not condition(world.await_status(lambda status: "kubeletTargets" not in status), "KubeletsScraped")


def test_target_status_follows_a_real_prometheus(world, sandbox_flags):
    def endpoints(monitor):
        return world.get(monitor).get("status", {}).get("endpointStatuses", [])

    web, lonely = pod_monitoring(interval="1s"), pod_monitoring("lonely")
    web["spec"]["endpoints"].append({"port": (closed := free_port()), "interval": "1s"})
    world.create(operator_config(features={"targetStatus": {"enabled": True}}), web, lonely)
    with SampleServer() as sample, Collector(world.plane, "node-1") as collector:
        create_pod(world.plane, sample.port, name="web-0", namespace="shop", node="node-1", labels={"app": "web"})
        dead = f"http://127.0.0.1:{free_port()}"
        world.start(
            *sandbox_flags, f"--collector-url={collector.url}", f"--collector-url={dead}", "--target-poll-interval=0.2s"
        )
        status = await_collectors(world, "CollectorsNotReady")
        assert status["stages"][1]["message"].startswith(f"1 of 2 collectors ready; {dead} is not ready")

        def healths():
            groups = (group for each in endpoints(web) for group in each.get("sampleGroups", []))
            return [group["sampleTargets"][0]["health"] for group in groups]

        until(lambda: healths() == ["down", "up"])
        down, up = endpoints(web)
        assert (down["name"], down["activeTargets"], down["unhealthyTargets"]) == (
            f"PodMonitoring/shop/web/{closed}",
            1,
            1,
        )
        assert "connection refused" in down["sampleGroups"][0]["sampleTargets"][0]["lastError"]
        assert (up["unhealthyTargets"], up["collectorsFraction"]) == (0, "0.5")
        assert up["sampleGroups"][0]["sampleTargets"][0]["labels"]["instance"] == "web-0:metrics"
        assert endpoints(lonely)[0]["message"] == "no target; promstage explain tells why"
        row = world.kubectl("-n", "shop", "get", "podmonitoring", "web").splitlines()[1]
        assert row.split()[:4] == ["web", "True", "2", "1"]

        writes, scrapes = world.await_quiet(seconds=3), len(sample.requests)
        until(lambda: len(sample.requests) > scrapes + 2)
        assert world.writes() == writes

        world.patch(OPERATOR_CONFIG, features=None)
        until(lambda: world.get(web)["status"].keys() == {"conditions", "observedGeneration"})


def test_a_collector_that_cannot_renew_the_token_for_scrapes_is_reported(world, sidecar):
    world.create(operator_config())
    collector_pod(world, sidecar.server_port)
    world.start(STOCK)
    published = world.await_status()["config"]["hash"]
    error = "cannot get the token for scrapes, that of ServiceAccount gmp-system/promstage-scraper: forbidden"
    sidecar.says |= {"written": published, "loaded": published, "error": error}

    assert error in condition(await_collectors(world, "ScrapeTokenMissing"), "CollectorsReady")["message"]
