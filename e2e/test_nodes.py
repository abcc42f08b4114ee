"""Each node loads only its own jobs, and no target is lost by that."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager

import pytest

from e2e.cluster import Cluster, Object, condition, secret_key
from e2e.images import Images
from e2e.release import SYSTEM, Release
from e2e.shop import NAMESPACE, Shop, by_node
from e2e.store import Store
from e2e.waiting import eventually

MANIFESTS = "/etc/kubernetes/manifests"
# The kubelet would let the API server serve its open watches for another 30 s. Earlier containers have no task to kill.
KILL_API_SERVER = """ctr -n k8s.io containers list --quiet 'labels."io.kubernetes.container.name"==kube-apiserver' |
  xargs -n1 ctr -n k8s.io tasks kill --signal KILL || true"""

OLD_SIDECAR_FLAGS = ("--collector", "--source", "--output", "--once", "--listen", "--wait-for-collector")


def start_pod(shop: Shop, name: str, app: str, node: str) -> None:
    """A pod like the shop's own, bound to this node."""
    spec = shop.pod()["spec"] | {"nodeName": node, "restartPolicy": "Never"}
    metadata = {"namespace": NAMESPACE, "name": name, "labels": {"app": app}}
    shop.cluster.apply({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec})


def await_scraped(store: Store, job: str, pod: str) -> None:
    store.await_series(f'shop_orders_total{{job="{job}", pod="{pod}"}}')


def collectors(release: Release) -> dict[str, Object]:
    return by_node(release.pods("collector"))


def sidecar_status(cluster: Cluster, pod: Object) -> Object:
    path = f"/api/v1/namespaces/{SYSTEM}/pods/{pod['metadata']['name']}:19091/proxy/status"
    return json.loads(cluster.kubectl("get", "--raw", path))


def sidecar_log(cluster: Cluster, pod: Object) -> str:
    return cluster.kubectl("logs", "-n", SYSTEM, pod["metadata"]["name"], "--container=sidecar")


def has_job(cluster: Cluster, pod: Object, monitor: str) -> bool:
    read = "print(open('/var/run/promstage/config.yaml').read())"
    text = cluster.kubectl("exec", "-n", SYSTEM, pod["metadata"]["name"], "-c", "sidecar", "--", "python3", "-c", read)
    return f'"PodMonitoring/{NAMESPACE}/{monitor}/' in text


def nodes_with_job(release: Release, monitor: str) -> set[str]:
    return {node for node, pod in collectors(release).items() if has_job(release.cluster, pod, monitor)}


def add_monitors(release: Release, shop: Shop, *apps: str) -> None:
    for app in apps:
        shop.monitor(app, {"port": "metrics"}, app=app)
        shop.await_accepted(app)
    release.await_loaded()


@pytest.fixture(autouse=True)
def without_leftovers(shop: Shop) -> Iterator[None]:
    yield
    shop.cluster.kubectl("delete", "pods", "-n", NAMESPACE, "--selector=app notin (web, agent)")


@pytest.mark.collectors("prometheus3", "otel")
def test_jobs_follow_pods_that_are_created_relabelled_moved_and_finished(
    release: Release, shop: Shop, store: Store
) -> None:
    cluster, (first, second, *_) = release.cluster, sorted(collectors(release))
    add_monitors(release, shop, "cart", "search")
    assert nodes_with_job(release, "cart") == set()

    start_pod(shop, "created", "cart", first)
    await_scraped(store, "cart", "created")
    assert nodes_with_job(release, "cart") == {first}

    cluster.kubectl("label", "pod", "created", "-n", NAMESPACE, "app=search", "--overwrite")
    await_scraped(store, "search", "created")
    assert nodes_with_job(release, "search") == {first}

    cluster.kubectl("delete", "pod", "created", "-n", NAMESPACE)
    start_pod(shop, "moved", "search", second)
    await_scraped(store, "search", "moved")
    assert nodes_with_job(release, "search") == {first, second}

    def is_no_longer_scraped() -> None:
        assert cluster.get(NAMESPACE, "pod/moved")["status"]["phase"] == "Failed"
        assert not store.query('timestamp(up{job="search", pod="moved"}) > time() - 10')

    cluster.kubectl("patch", "pod", "moved", "-n", NAMESPACE, '--patch={"spec": {"activeDeadlineSeconds": 1}}')
    eventually(is_no_longer_scraped)
    release.await_loaded()


@pytest.mark.collectors("prometheus3", "otel")
def test_an_edit_patches_no_pod_and_reloads_only_the_nodes_that_it_concerns(
    release: Release, shop: Shop, store: Store
) -> None:
    def observed() -> dict[str, tuple[int, Object]]:
        return {
            node: (sidecar_log(release.cluster, pod).count("wrote the config"), pod["metadata"].get("annotations"))
            for node, pod in collectors(release).items()
        }

    node = min(collectors(release))
    start_pod(shop, "edited", "edited", node)
    add_monitors(release, shop, "edited")
    await_scraped(store, "edited", "edited")
    before = observed()

    shop.monitor("edited", {"port": "metrics", "interval": "3s"}, app="edited")
    shop.await_accepted("edited")

    def all_have_the_edit() -> None:
        config_hash = release.cluster.get(SYSTEM, "configmap/collector")["metadata"]["annotations"][
            "promstage/config-hash"
        ]
        assert release.await_loaded()["config"]["hash"] == config_hash

    eventually(all_have_the_edit)
    writes, annotations = before[node]
    assert observed() == before | {node: (writes + 1, annotations)}


@pytest.mark.collectors("prometheus3", "otel")
def test_a_job_and_its_key_arrive_in_parts_and_stay_when_the_config_is_small_again(
    release: Release, shop: Shop, store: Store
) -> None:
    def await_caller(name: str) -> None:
        recent = f'timestamp(shop_caller{{job="in-parts", name="{name}"}}) > {time.time()}'
        store.await_series(f"count({recent}) == {len(shop.agents())}")

    cluster, authorization = release.cluster, {"credentials": secret_key("in-parts", "token")}
    with shop.with_large_config():
        shop.share_secret("in-parts", {"token": "first-token-value"})
        shop.monitor("in-parts", {"port": "guarded", "authorization": authorization}, app="agent")
        await_caller("first")
        assert release.await_loaded()["config"]["parts"] >= 1
        assert f"secret_{NAMESPACE}_in-parts_token" not in cluster.get(SYSTEM, "secret/collection")["data"]
        shop.put_secret("in-parts", {"token": "second-token-value"})
        await_caller("second")

    def is_in_one_config_map() -> None:
        assert "parts" not in release.await_loaded()["config"]
        assert not release.parts()

    eventually(is_in_one_config_map)
    await_caller("second")


def test_the_series_of_a_deleted_monitor_end_soon_and_with_no_failed_scrape(
    release: Release, shop: Shop, store: Store
) -> None:
    def has_ended() -> None:
        assert not store.query('{job="deleted"}')

    shop.share_secret("deleted", {"token": "first-token-value"})
    authorization = {"credentials": secret_key("deleted", "token")}
    shop.monitor("deleted", {"port": "guarded", "authorization": authorization}, app="agent")
    store.await_series(f'count(shop_caller{{job="deleted"}}) == {len(shop.agents())}')
    release.cluster.kubectl("delete", "podmonitoring", "deleted", "-n", NAMESPACE)
    # Without a staleness marker, the store would show them for five minutes, which is longer than this waits.
    eventually(has_ended)
    assert len(store.query('last_over_time(up{job="deleted"}[5m]) == 1')) == len(shop.agents())


def test_with_its_permission_taken_away_a_new_pod_has_the_jobs_of_the_last_and_the_status_says_so(
    release: Release, shop: Shop, store: Store
) -> None:
    cluster, (node, pod) = release.cluster, min(collectors(release).items())

    def reports_the_refusal() -> None:
        ready = condition(release.config(), "CollectorsReady")
        assert (ready["reason"], "403: pods is forbidden" in ready["message"]) == ("PodsNotWatched", True)

    add_monitors(release, shop, "forbidden")
    shop.monitor("known", {"port": "metrics"}, app="agent")
    with (
        deleted(cluster, "clusterrolebinding/promstage-collector"),
        deleted(cluster, "rolebinding/promstage-collector"),
    ):
        # The API server checks a watch only when it begins, so the pod is replaced.
        cluster.kubectl("delete", "pod", "-n", SYSTEM, pod["metadata"]["name"])
        eventually(reports_the_refusal)
        pod = collectors(release)[node]
        assert (has_job(cluster, pod, "known"), has_job(cluster, pod, "forbidden")) == (True, False)
    release.await_loaded()
    start_pod(shop, "allowed", "forbidden", node)
    await_scraped(store, "forbidden", "allowed")


@pytest.mark.earlier_releases
def test_a_sidecar_of_the_last_release_works_beside_new_ones(
    release: Release, shop: Shop, store: Store, images: Images
) -> None:
    cluster, (old_node, template), new_node = (
        release.cluster,
        min(collectors(release).items()),
        max(collectors(release)),
    )
    elsewhere = {"matchFields": [{"key": "metadata.name", "operator": "NotIn", "values": [old_node]}]}
    affinity = {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [elsewhere]}}}
    with release.changed({"daemonSet.affinity": affinity}):
        release.await_rollout()
        old = old_collector(template, images.last_release)
        cluster.apply(old)
        try:
            cluster.kubectl("wait", "-n", SYSTEM, "pod/collector-old", "--for=condition=Ready", "--timeout=3m")
            start_pod(shop, "beside-old", "mixed", old_node)
            start_pod(shop, "beside-new", "mixed", new_node)
            add_monitors(release, shop, "idle", "mixed")
            await_scraped(store, "mixed", "beside-old")
            await_scraped(store, "mixed", "beside-new")

            def all_have_loaded_one_config() -> None:
                pods = [old, *release.pods("collector")]
                hashes = {sidecar_status(cluster, pod)["loaded"] for pod in pods}
                assert hashes == {release.config()["status"]["config"]["hash"]}

            eventually(all_have_loaded_one_config)
            assert (has_job(cluster, old, "idle"), nodes_with_job(release, "idle")) == (True, set())
            assert "promstage/outputs" in cluster.get(SYSTEM, "pod/collector-old")["metadata"]["annotations"]
        finally:
            cluster.kubectl("delete", "pod", "-n", SYSTEM, "collector-old")
    release.await_rollout()


def test_during_an_api_server_outage_a_node_keeps_its_jobs_and_afterwards_finds_new_pods(
    release: Release, shop: Shop, store: Store
) -> None:
    cluster = release.cluster
    node = "promstage-e2e-control-plane"
    if node not in collectors(release):
        pytest.skip("the API server is stopped only in the kind cluster of e2e/kind.sh")
    start_pod(shop, "steady", "steady", node)
    add_monitors(release, shop, "steady", "later")
    await_scraped(store, "steady", "steady")
    pod = collectors(release)[node]
    log_files = f"/var/log/pods/{SYSTEM}_{pod['metadata']['name']}_*/sidecar/*.log"
    before = sidecar_log(cluster, pod)

    def on_node(command: str) -> str:
        return cluster.run("docker", "exec", node, "sh", "-c", command)

    def has_noticed() -> None:
        assert "cannot watch this node's pods" in on_node(f"cat {log_files}")

    assert "cannot watch this node's pods" not in before
    on_node(f"mv {MANIFESTS}/kube-apiserver.yaml /root/")
    try:
        on_node(KILL_API_SERVER)
        eventually(has_noticed)
    finally:
        on_node(f"mv /root/kube-apiserver.yaml {MANIFESTS}/")
    eventually(lambda: start_pod(shop, "later", "later", node))
    await_scraped(store, "later", "later")
    eventually(release.await_rollout)
    release.await_loaded()
    since = sidecar_log(cluster, pod).removeprefix(before)
    assert (since.count("wrote the config"), "every job" in since) == (1, False)
    store.await_series('timestamp(up{job="steady"}) > time() - 10')
    cluster.kubectl(
        "wait", "-n", "kube-system", "pods", "--selector=tier=control-plane", "--for=condition=Ready", "--timeout=5m"
    )


@contextmanager
def deleted(cluster: Cluster, name: str) -> Iterator[None]:
    saved = cluster.get(SYSTEM, name)
    cluster.kubectl("delete", "-n", SYSTEM, name)
    try:
        yield
    finally:
        del saved["metadata"]["resourceVersion"], saved["metadata"]["uid"]
        cluster.kubectl("create", "--filename=-", stdin=json.dumps(saved))


def old_collector(template: Object, image: str) -> Object:
    """A collector with `ownJobsOnly` off. The operator knows it by its owner, and the DaemonSet ignores it."""
    spec = template["spec"]
    prometheus, sidecar = spec["containers"]
    spec["initContainers"] = [each for each in spec["initContainers"] if each["name"] == "first-config"]
    for container in (*spec["initContainers"], sidecar):
        arguments = [each for each in container["args"] if each.partition("=")[0] in OLD_SIDECAR_FLAGS]
        container.update(image=image, args=arguments)
    del sidecar["readinessProbe"]
    sidecar["ports"] = [each for each in sidecar["ports"] if each["name"] == "sidecar"]
    next(each for each in prometheus["volumeMounts"] if each["name"] == "keys")["name"] = "outputs"
    arguments = [each for each in prometheus["args"] if not each.startswith("--web.")]
    prometheus["args"] = [*arguments, "--web.listen-address=:19090"]
    owner = template["metadata"]["ownerReferences"][0] | {"controller": False}
    metadata = {"namespace": SYSTEM, "name": "collector-old", "ownerReferences": [owner]}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}
