"""Every fault of a store at once, each on an export of its own. The export `steady` has none, and is the measure."""

import json
import time
from collections.abc import Callable, Iterator
from itertools import pairwise
from urllib.request import ProxyHandler, build_opener

import pytest

from e2e.cluster import MANIFESTS, Cluster, Object, condition
from e2e.images import Images
from e2e.release import PUBLIC, SYSTEM, Release
from e2e.shop import Shop, by_node
from e2e.store import EXPORTS, NAMESPACE, Store, Stores
from e2e.waiting import eventually

SERVICE_OF = dict.fromkeys(["steady", "limited", "busy", "denied"], "gateway") | {"down": "down", "moved": "moved"}
REFUSALS = {"limited": 429, "busy": 503, "denied": 401}
OUTAGE_SECONDS = 180
KILL = """import os, pathlib
for file in pathlib.Path("/proc").glob("[0-9]*/comm"):
    if file.read_text() == "prometheus\\n":
        os.kill(int(file.parent.name), 9)"""

SetFault = Callable[[str, int], None]


def service(name: str, app: str = "gateway") -> Object:
    spec = {"selector": {"app": app}, "ports": [{"name": "web", "port": 80, "targetPort": 8080}]}
    return {"apiVersion": "v1", "kind": "Service", "metadata": {"namespace": NAMESPACE, "name": name}, "spec": spec}


def export(name: str) -> Object:
    reference = {"namespace": NAMESPACE, "name": SERVICE_OF[name], "port": "web", "path": name}
    return {"name": name, "serviceRef": reference}


@pytest.fixture
def set_fault(cluster: Cluster, images: Images, stores: Stores) -> Iterator[SetFault]:
    cluster.kubectl("create", "configmap", "gateway", "-n", NAMESPACE, f"--from-file={MANIFESTS / 'gateway.py'}")
    cluster.apply_manifest("gateway.yaml", image=images.promstage)
    cluster.apply(*map(service, set(SERVICE_OF.values())))
    cluster.await_rollout(NAMESPACE, "deployment/gateway")
    with cluster.forwarded(NAMESPACE, "deployment/gateway", 8080) as port:
        opener = build_opener(ProxyHandler({}))
        yield lambda name, status: eventually(lambda: opener.open(f"http://127.0.0.1:{port()}/{name}/{status}").close())
    cluster.kubectl("delete", "-n", NAMESPACE, "deployment/gateway", "configmap/gateway")


def samples(name: str, end: int) -> str:
    return f'count_over_time(up{{job="faults", export="{name}"}}[30m] @ {end})'


def await_on_every_node(store: Store, nodes: int, promql: str) -> None:
    def holds() -> None:
        assert len(store.query(promql)) == nodes, promql

    eventually(holds, pause=1)


def await_health(release: Release, status: str, faults: dict[str, tuple[str, int, str]]) -> Object:
    def reported() -> Object:
        config = release.config()
        failing = (each for each in config["status"]["exportHealth"] if each["state"] != "sending")
        assert {each["name"]: (each["state"], each["affected"], each.get("answer")) for each in failing} == faults
        assert (condition(config, "Ready")["status"], condition(config, "ExportsHealthy")["status"]) == ("True", status)
        return condition(config, "ExportsHealthy")

    return eventually(reported, pause=1)


def await_message(release: Release, words: str) -> None:
    def reported() -> None:
        assert words in condition(release.config(), "ExportsHealthy")["message"]

    eventually(reported, pause=1)


def test_no_sample_is_lost_to_three_minutes_of_faults_a_kill_and_a_new_pod_and_the_status_names_each(
    release: Release, shop: Shop, stores: Stores, set_fault: SetFault
) -> None:
    cluster, store, nodes = release.cluster, stores.victoria_metrics, len(shop.agents())

    with release.changed({"operatorConfig.exports": [*EXPORTS, *map(export, SERVICE_OF)]}):
        release.await_loaded()
        shop.monitor("faults", {"port": "metrics", "path": "/numbered", "interval": "1s"}, app="agent")
        for name in SERVICE_OF:
            await_on_every_node(store, nodes, f'up{{job="faults", export="{name}"}}')

        old_address = cluster.get(NAMESPACE, "service/moved")["spec"]["clusterIP"]
        cluster.kubectl("delete", "service/moved", "--namespace", NAMESPACE)
        cluster.apply(service("down", app="nothing"))
        for name, status in REFUSALS.items():
            set_fault(name, status)
        began = int(time.time())

        faults = {
            "limited": ("delayed", nodes, "429 Too Many Requests"),
            "busy": ("delayed", nodes, "503 Service Unavailable"),
            "denied": ("delayed", nodes, "401 Unauthorized"),
            "down": ("delayed", nodes, "connection refused"),
            "moved": ("delayed", nodes, "unknown host"),
        }
        message = await_health(release, "False", faults)["message"]
        assert f"export denied: {nodes} of {nodes} collectors delay samples; a write gets 401" in message
        shop.monitor("meanwhile", {"port": "metrics"})
        shop.await_accepted("meanwhile")

        node, pod = min(by_node(release.pods("collector")).items())
        cluster.kubectl("exec", "-n", SYSTEM, pod["metadata"]["name"], "-c", "sidecar", "--", "python3", "-c", KILL)
        killed_at = time.time()
        await_message(release, "are lost, as a collector has restarted")
        cluster.kubectl("delete", "pod", "-n", SYSTEM, pod["metadata"]["name"])
        release.await_rollout()

        cluster.apply(service("moved"))
        assert cluster.get(NAMESPACE, "service/moved")["spec"]["clusterIP"] != old_address
        for name in REFUSALS:
            set_fault(name, 0)
        end = max(began + OUTAGE_SECONDS, int(time.time()))
        await_on_every_node(store, nodes, f'timestamp(up{{job="faults", export="steady"}}) > {end}')
        cluster.apply(service("down"))

        steady = samples("steady", end)
        for name in SERVICE_OF.keys() - {"steady"}:
            await_on_every_node(store, nodes, f"{samples(name, end)} == ignoring(export) {steady}")
        for its_node, agent in shop.agents().items():
            numbers = store.samples(f'shop_number{{export="down", pod="{agent["metadata"]["name"]}"}}[30m]')
            gaps = [
                (at, int(later - number) - 1) for (at, number), (_, later) in pairwise(numbers) if later != number + 1
            ]
            print(f"{its_node}: {len(numbers)} scrapes, and {sum(count for _, count in gaps)} missing")
            assert (numbers[0][1], numbers[-1][0] >= end) == (1, True)
            assert len(gaps) <= (its_node == node)
            assert all(killed_at - 6 < at < killed_at and count <= 5 for at, count in gaps), gaps
        await_health(release, "True", {})
        events = cluster.kubectl("events", "--namespace", PUBLIC, "--for=operatorconfig/config")
        assert "ExportFailing" in events
        assert "ExportRecovered" in events


def test_a_rollout_leaves_healthy_true_and_without_a_host_path_a_pods_backlog_is_counted(
    release: Release, shop: Shop
) -> None:
    def is_healthy() -> None:
        assert condition(release.config(), "Healthy")["status"] == "True"

    cluster = release.cluster
    shop.monitor("backlog", {"port": "metrics", "interval": "1s"}, app="agent")
    eventually(is_healthy)
    try:
        with release.labelled("pod-security.kubernetes.io/enforce", "restricted"):
            with cluster.recorded(PUBLIC, "operatorconfig/config") as events:
                release.upgrade("--set=daemonSet.terminationGracePeriodSeconds=6")
                release.await_rollout()
                release.await_loaded()
                seen = [
                    {each["type"]: each["status"] for each in event["object"]["status"]["conditions"]}
                    for event in events()
                ]
            assert {(each["CollectorsReady"], each["Healthy"]) for each in seen} == {
                ("True", "True"),
                ("False", "True"),
            }
            assert "hostPath" not in str([pod["spec"]["volumes"] for pod in release.pods("collector")])

            exports = [*EXPORTS, {"name": "nowhere", "url": "http://127.0.0.1:1"}]
            release.upgrade(
                "--set=daemonSet.terminationGracePeriodSeconds=6",
                f"--set-json=operatorConfig.exports={json.dumps(exports)}",
            )
            await_message(release, "connection refused")
            cluster.kubectl("delete", "pod", "-n", SYSTEM, release.pods("collector")[0]["metadata"]["name"])
            await_message(release, "are lost, as a pod ended whose spool has no host path")
    finally:
        release.upgrade()
        release.await_rollout()
