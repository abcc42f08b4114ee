"""The last release's store and Alertmanager, with their volumes, through an upgrade and a rollback."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from pathlib import Path

import pytest

from e2e.cluster import Cluster, condition
from e2e.history import LAST_RELEASE, chart_of
from e2e.images import Images, image_value
from e2e.release import SYSTEM, Release, collector_values
from e2e.shop import Shop
from e2e.test_upgrade import upgrade
from e2e.waiting import eventually
from tests.store.api import HOUR, SECOND, WRITE_HEADERS, Histogram, StoreApi, as_stored, now, page, write_request

pytestmark = pytest.mark.earlier_releases

SILENCE = {
    "matchers": [{"name": "alertname", "value": "Noisy", "isRegex": False}],
    "startsAt": "2020-01-01T00:00:00Z",
    "endsAt": "2100-01-01T00:00:00Z",
    "createdBy": "e2e",
    "comment": "It must outlive an upgrade.",
}


def install_last_release(cluster: Cluster, images: Images, folder: Path) -> Release:
    """vmalert is no longer built. Another image stands in for it, so its pod is never ready, but Alertmanager runs."""
    values = collector_values("prometheus3", images) | {"image": image_value(images.last_release)}
    values["prometheus"] |= {"version": 3, "extraArgs": ["--scrape.discovery-reload-interval=1s"]}
    values["operator"] = {"replicas": 1}
    for name, image in (
        ("store", images.prometheus3),
        ("evaluator", images.thanos),
        ("alertmanager", images.alertmanager),
    ):
        values[name] = {"enabled": True, "image": image_value(image)}
    release = Release(cluster, values, chart_of(LAST_RELEASE, folder))
    release.helm("install", str(release.chart), "--values=-", stdin=json.dumps(values))
    cluster.await_rollout(SYSTEM, "deployment/promstage-store")
    return release


@contextmanager
def forwarded(cluster: Cluster, target: str, port: int) -> Iterator[str]:
    with cluster.forwarded(SYSTEM, target, port) as local_port:
        yield f"http://127.0.0.1:{local_port()}"


def ask_store(cluster: Cluster, ask: Callable[[StoreApi], object]) -> object:
    def answer() -> object:
        with forwarded(cluster, "service/promstage-store", 9090) as url:
            return ask(StoreApi(url))

    return eventually(answer)


def ask_alertmanager(cluster: Cluster, pod_name: str, body: object = None) -> object:
    def answer() -> object:
        pod = cluster.pods(SYSTEM, f"app.kubernetes.io/name={pod_name}")[0]
        assert pod["status"]["phase"] == "Running"
        with forwarded(cluster, f"pod/{pod['metadata']['name']}", 9093) as url:
            status, text = page(
                f"{url}/api/v2/silences", body and json.dumps(body), {"Content-Type": "application/json"}
            )
        assert status == 200, text
        return json.loads(text)

    return eventually(answer)


def active_silences(cluster: Cluster, pod_name: str) -> list[str]:
    return [each["id"] for each in ask_alertmanager(cluster, pod_name) if each["status"]["state"] == "active"]


def write_samples(cluster: Cluster, name: str) -> set:
    """The late samples go to the out-of-order log, and none reaches a block before the pod stops."""
    at = now()
    samples = [(name, at, 1), (f"{name}_latency", at, Histogram(2))]
    samples += [(name, at - HOUR + SECOND, 3), (f"{name}_latency", at - HOUR + SECOND, Histogram(4))]

    def write(store: StoreApi) -> None:
        assert all(store.write([each]) in (200, 204) for each in samples)

    ask_store(cluster, write)
    return as_stored(samples)


def await_every_scrape(release: Release) -> None:
    """The target counts each collector's scrapes, so a lost sample leaves a gap. So does a scrape that times out."""

    def check(store: StoreApi) -> None:
        counts = defaultdict(set)
        for labels, _, count in store.samples('shop_scrapes{job="kept"}'):
            counts[dict(labels)["client"]].add(int(count))
        failed_scrapes = sum(value == 0 for _, _, value in store.samples('up{job="kept"}'))
        assert all(len(counts[pod["status"]["podIP"]]) > 1 for pod in release.pods("collector"))
        assert sum(max(each) - len(each) for each in counts.values()) <= failed_scrapes, counts

    ask_store(release.cluster, check)


def with_one_alertmanager_at_a_time(cluster: Cluster, command: Callable[[], object]) -> None:
    """Run the command, and check meanwhile that no two Alertmanagers run. The store's volume has a lock."""
    with ThreadPoolExecutor() as pool:
        running = pool.submit(command)
        while not wait([running], timeout=0.5).done:
            pods = cluster.get(SYSTEM, "pods")["items"]
            containers = [each for pod in pods for each in pod["status"].get("containerStatuses", [])]
            assert sum(each["name"] == "alertmanager" and "running" in each["state"] for each in containers) <= 1
        running.result()


def test_samples_and_silences_survive_an_upgrade_and_a_rollback(
    empty_cluster: Cluster, images: Images, shop: Shop, tmp_path: Path
) -> None:
    cluster, release = empty_cluster, install_last_release(empty_cluster, images, tmp_path)
    shop.monitor("kept", {"port": "metrics", "path": "/kept"}, app="agent")
    silence = ask_alertmanager(cluster, "rule-evaluator", SILENCE)["silenceID"]
    release.await_rollout()
    await_every_scrape(release)
    written = write_samples(cluster, "written_before")

    def everything(store: StoreApi) -> set:
        return store.samples('{__name__=~"written_.+|shop_scrapes"}')

    # Naming the class that a claim has by default must not stop the rollback to values without it.
    storage_class = cluster.get(SYSTEM, "pvc/promstage-store")["spec"]["storageClassName"]
    flags = [f"--set={name}.persistence.storageClass={storage_class}" for name in ("store", "alertmanager")]
    new_images = {"image": images.promstage, "store.image": images.thanos, "evaluator.image": images.thanos}
    with_one_alertmanager_at_a_time(cluster, lambda: upgrade(release, new_images, *flags))
    release.await_rollout()

    await_every_scrape(release)
    assert written <= ask_store(cluster, everything)
    assert active_silences(cluster, "promstage-alertmanager") == [silence]

    def the_store_is_ready() -> None:
        assert condition(release.config(), "StoreReady")["status"] == "True"

    eventually(the_store_is_ready)
    with forwarded(cluster, "pod/promstage-receive-0", 19291) as url:
        headers = WRITE_HEADERS | {"THANOS-TENANT": "other"}
        status, text = page(f"{url}/api/v1/receive", write_request([("other", now(), 1)]), headers)
    assert (status, "read-only file system" in text) == (503, True), text

    written |= write_samples(cluster, "written_after")
    stored = ask_store(cluster, everything)

    release.helm("rollback", "1")
    cluster.await_rollout(SYSTEM, "deployment/promstage-store")

    assert written <= stored <= ask_store(cluster, everything)
    assert active_silences(cluster, "rule-evaluator") == [silence]
