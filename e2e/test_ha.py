"""An install from values-ha.yaml loses each of its pods in turn, while a neighbour sends samples that collide."""

import time
from collections.abc import Iterator
from datetime import datetime
from itertools import zip_longest

import pytest

from e2e.cluster import Cluster, condition
from e2e.gateway import built_in_store
from e2e.images import Images
from e2e.release import CHART, SYSTEM, Release
from e2e.tenants import TENANTS, complete_values, notified, start_tenants
from e2e.waiting import eventually

HOLD_SECONDS = 120
# The rule's interval, the query offset and the collector's wait for a batch, with time to spare for a busy machine.
SLACK_SECONDS = 15
# The nodes' spools may still hold samples of an earlier install, in which another job has this metric.
COUNTER = 'app_scrapes_total{job="counted"}'
REPLICAS = {"promstage-receive": 3, "rule-evaluator": 2, "promstage-alertmanager": 3}


@pytest.fixture
def ha(empty_cluster: Cluster, images: Images) -> Iterator[Release]:
    release = Release(empty_cluster, complete_values(images) | {"clusterMetrics": {"enabled": False}})
    start_tenants(empty_cluster, images)
    try:
        files = (f"--values={CHART}/values-{name}.yaml" for name in ("complete", "ha"))
        release.install("--timeout=10m", *files, "--set=nodeExporter.enabled=false,kubeStateMetrics.enabled=false")
        yield release
    finally:
        empty_cluster.kubectl("delete", "namespaces", "--wait=false", *TENANTS)


def await_healthy(release: Release) -> None:
    def is_healthy() -> None:
        config = release.config()
        assert condition(config, "Healthy")["status"] == "True", config["status"]["conditions"]

    eventually(is_healthy, pause=2)


def kill(release: Release, names: list[str]) -> None:
    """Returns when each pod has a successor that is ready."""
    cluster = release.cluster
    killed = {cluster.get(SYSTEM, f"pod/{name}")["metadata"]["uid"] for name in names}
    cluster.kubectl("delete", "pod", "-n", SYSTEM, "--grace-period=1", "--wait=false", *names)

    def are_replaced() -> None:
        for pod in (cluster.get(SYSTEM, f"pod/{name}") for name in names):
            assert pod["metadata"]["uid"] not in killed
            assert condition(pod, "Ready")["status"] == "True", pod["status"]

    eventually(are_replaced, pause=2)


def test_no_sample_is_lost_and_the_alert_arrives_once_and_on_time(ha: Release, images: Images) -> None:
    cluster = ha.cluster
    pods = [[pod["metadata"]["name"] for pod in ha.pods(name)] for name in REPLICAS]
    assert list(map(len, pods)) == list(REPLICAS.values())
    cluster.apply_manifest("colliding.yaml", image=images.promstage, hold=f"{HOLD_SECONDS}s")

    with built_in_store(cluster) as store:

        def await_sample(selector: str, after: float) -> float:
            return eventually(lambda: [at for at, _ in store.samples(f"{selector}[1h]") if at > after][0], pause=2)  # noqa: RUF015

        active_at = eventually(lambda: store.samples('ALERTS_FOR_STATE{alertname="Counting"}[1h]')[0][1])
        refusals = 'promstage_store_requests_total{kind="write",code="409"}'
        store.await_series(refusals)
        started, stopped_for = time.time(), []
        for names in zip_longest(*pods):
            killed_at = time.time()
            kill(ha, [name for name in names if name])
            if evaluator := names[1]:
                state = f'ALERTS_FOR_STATE{{alertname="Counting",promstage_replica="{evaluator}"}}'
                stopped_for.append(await_sample(state, time.time()) - killed_at)
            await_sample(COUNTER, time.time())
        ended = time.time()

        alert = eventually(lambda: notified(cluster, "Counting")[0], pause=2)
        late_by = datetime.fromisoformat(alert["startsAt"]).timestamp() - active_at - HOLD_SECONDS
        print(f"kills: {ended - started:.0f} s; evaluators down: {stopped_for}; alert late by {late_by:.0f} s")
        # As in Prometheus, the time for which an evaluator was down does not count towards `for`.
        assert -1 < late_by < min(stopped_for) + SLACK_SECONDS

        # The last replica of Alertmanager waits 30 s for the others before it would notify.
        await_sample(COUNTER, time.time() + 35)
        assert [each["status"] for each in notified(cluster, "Counting")] == ["firing"]
        counts = [value for _, value in eventually(lambda: store.samples(f"{COUNTER}[1h]"))]
        failed_scrapes = [value for _, value in eventually(lambda: store.samples('up{job="counted"}[1h]'))].count(0)
        assert counts == sorted(set(counts))
        assert counts[-1] + 1 - len(counts) <= failed_scrapes < len(counts) / 10
        assert store.query(f"increase({refusals}[{int(time.time() - started)}s]) > 10")
    await_healthy(ha)
