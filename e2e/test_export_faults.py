"""Every fault of a store at once, each on an export of its own. The export `steady` has none, and is the measure."""

import time
from collections.abc import Callable, Iterator
from urllib.request import ProxyHandler, build_opener

import pytest

from e2e.cluster import MANIFESTS, Cluster, Object, condition
from e2e.images import Images
from e2e.release import PUBLIC, Release
from e2e.shop import Shop
from e2e.store import NAMESPACE, QUICK_EXPORTS, Store, Stores
from e2e.waiting import eventually

SERVICE_OF = dict.fromkeys(["steady", "limited", "busy", "denied"], "gateway") | {"down": "down", "moved": "moved"}
REFUSALS = {"limited": 429, "busy": 503, "denied": 401}
# The outage lasts for this many scrapes or more, and their samples are more than the queue holds in memory.
SCRAPES, QUEUE = 30, {"maxShards": 1, "capacity": 100, "maxSamplesPerSend": 100, "batchSendDeadline": "1s"}

SetFault = Callable[[str, int], None]


def service(name: str, app: str = "gateway") -> Object:
    spec = {"selector": {"app": app}, "ports": [{"name": "web", "port": 80, "targetPort": 8080}]}
    return {"apiVersion": "v1", "kind": "Service", "metadata": {"namespace": NAMESPACE, "name": name}, "spec": spec}


def export(name: str) -> Object:
    reference = {"namespace": NAMESPACE, "name": SERVICE_OF[name], "port": "web", "path": name}
    return {"name": name, "serviceRef": reference, "queueConfig": QUEUE}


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


def test_no_sample_is_lost_to_a_passing_fault_and_the_status_names_each(
    release: Release, shop: Shop, stores: Stores, set_fault: SetFault
) -> None:
    cluster, store, nodes = release.cluster, stores.victoria_metrics, len(shop.agents())

    with release.changed({"operatorConfig.exports": [*QUICK_EXPORTS, *map(export, SERVICE_OF)]}):
        release.await_loaded()
        shop.monitor("faults", {"port": "metrics", "interval": "1s"}, app="agent")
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
            "denied": ("dropping", nodes, "401 Unauthorized"),
            "down": ("delayed", nodes, "connection refused"),
            "moved": ("delayed", nodes, "unknown host"),
        }
        message = await_health(release, "False", faults)["message"]
        assert f"export denied: {nodes} of {nodes} collectors drop samples; a test write gets 401" in message
        shop.monitor("meanwhile", {"port": "metrics"})
        shop.await_accepted("meanwhile")

        cluster.apply(service("moved"))
        assert cluster.get(NAMESPACE, "service/moved")["spec"]["clusterIP"] != old_address
        for name in REFUSALS:
            set_fault(name, 0)
        end = max(began + SCRAPES, int(time.time()))
        await_on_every_node(store, nodes, f'timestamp(up{{job="faults", export="steady"}}) > {end}')
        cluster.apply(service("down"))

        steady = samples("steady", end)
        await_on_every_node(store, nodes, f"{steady} >= {SCRAPES}")
        backlog = f'sum by (pod) (count_over_time({{job="faults", export="steady"}}[{end - began}s] @ {end}))'
        await_on_every_node(store, nodes, f"{backlog} > {QUEUE['capacity'] + QUEUE['maxSamplesPerSend']}")
        for name in ("limited", "busy", "moved", "down"):
            await_on_every_node(store, nodes, f"{samples(name, end)} == ignoring(export) {steady}")
        assert len(store.query(f"{samples('denied', end)} < ignoring(export) {steady}")) == nodes
        await_health(release, "True", {})
        events = cluster.kubectl("events", "--namespace", PUBLIC, "--for=operatorconfig/config")
        assert "ExportFailing" in events
        assert "ExportRecovered" in events
