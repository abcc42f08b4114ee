"""The last release's store and Alertmanager, with their volumes, through an upgrade and a rollback."""

import json
import ssl
from base64 import b64decode
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlencode

import pytest
import urllib3

from e2e.cluster import Cluster, Object, condition
from e2e.gateway import forwarded_gateway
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


@dataclass(frozen=True)
class ThroughGateway(StoreApi):
    headers: dict[str, str] = field(default_factory=dict)

    def write(self, samples: list) -> int:
        return super().write(samples, self.headers)

    def ask(self, expression: str) -> Object:
        status, text = page(f"{self.url}/api/v1/query?{urlencode({'query': expression})}", headers=self.headers)
        return json.loads(text) if status else {"status": "error", "error": text}


def has_gateway(cluster: Cluster) -> bool:
    """The last release has none. Its store and its Alertmanager answer everyone."""
    return cluster.exists(SYSTEM, "service/promstage-gateway")


def ask_store(cluster: Cluster, ask: Callable[[StoreApi], object]) -> object:
    def answer() -> object:
        if has_gateway(cluster):
            with forwarded_gateway(cluster) as gateway:
                return ask(ThroughGateway(gateway.url, headers=gateway.headers))
        with forwarded(cluster, "service/promstage-store", 9090) as url:
            return ask(StoreApi(url))

    return eventually(answer)


def ask_alertmanager(cluster: Cluster, body: object = None) -> object:
    def answer() -> object:
        if has_gateway(cluster):
            with forwarded_gateway(cluster) as gateway:
                return gateway.call("/alertmanager/api/v2/silences", body)
        pod = cluster.pods(SYSTEM, "app.kubernetes.io/name=rule-evaluator")[0]
        assert pod["status"]["phase"] == "Running"
        with forwarded(cluster, f"pod/{pod['metadata']['name']}", 9093) as url:
            status, text = page(
                f"{url}/api/v2/silences", body and json.dumps(body), {"Content-Type": "application/json"}
            )
        assert status == 200, text
        return json.loads(text)

    return eventually(answer)


def active_silences(cluster: Cluster) -> list[str]:
    return [each["id"] for each in ask_alertmanager(cluster) if each["status"]["state"] == "active"]


def as_the_stores_proxy(cluster: Cluster, folder: Path) -> ssl.SSLContext:
    """Receive takes writes only with a certificate of the install."""
    for name, value in cluster.get(SYSTEM, "secret/promstage-tls-store")["data"].items():
        (folder / name).write_bytes(b64decode(value))
    tls = ssl.create_default_context(cafile=folder / "ca.crt")
    tls.check_hostname = False
    tls.load_cert_chain(folder / "tls.crt", folder / "tls.key")
    return tls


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
    silence = ask_alertmanager(cluster, SILENCE)["silenceID"]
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
    assert active_silences(cluster) == [silence]

    def the_store_is_ready() -> None:
        assert condition(release.config(), "StoreReady")["status"] == "True"

    eventually(the_store_is_ready)
    with cluster.forwarded(SYSTEM, "pod/promstage-receive-0", 19291) as port:
        headers, body = WRITE_HEADERS | {"THANOS-TENANT": "other"}, write_request([("other", now(), 1)])
        tls = as_the_stores_proxy(cluster, tmp_path)
        with urllib3.HTTPSConnectionPool("127.0.0.1", port(), ssl_context=tls, assert_hostname=False) as pool:
            reply = pool.request("POST", "/api/v1/receive", body, headers=headers, retries=False)
    assert (reply.status, b"read-only file system" in reply.data) == (503, True), reply.data

    written |= write_samples(cluster, "written_after")
    stored = ask_store(cluster, everything)

    release.helm("rollback", "1")
    cluster.await_rollout(SYSTEM, "deployment/promstage-store")

    assert written <= stored <= ask_store(cluster, everything)
    assert active_silences(cluster) == [silence]
