"""From each earlier release to this checkout, and back."""

import json
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest

from e2e.cluster import Cluster, CommandError, restarts, secret_key
from e2e.history import FIRST_RELEASE, LAST_RELEASE, chart_of
from e2e.images import Images, image_value
from e2e.release import CHART, PUBLIC, SYSTEM, Release, collector_values
from e2e.shop import NAMESPACE, Shop
from e2e.store import EXPORTS, QUICK_EXPORTS, Store, Stores
from e2e.waiting import eventually

pytestmark = pytest.mark.earlier_releases

Series = set[frozenset[tuple[str, str]]]


@pytest.fixture
def install(empty_cluster: Cluster, images: Images, stores: Stores, tmp_path: Path) -> Callable[[str, str], Release]:
    def install(name: str, image: str) -> Release:
        """Install a release from its own chart. The values name an image of Prometheus 2, and no version."""
        values = collector_values("prometheus2", images) | {"image": image_value(image)}
        values["operatorConfig"] = {"exports": EXPORTS if name == FIRST_RELEASE else QUICK_EXPORTS}
        release = Release(empty_cluster, values, chart_of(name, tmp_path))
        empty_cluster.kubectl("create", "namespace", PUBLIC)
        stores.give_credentials()
        release.install()
        return release

    return install


def upgrade(release: Release, images: dict[str, str], *more_flags: str) -> str:
    """Run the commands of docs/install.md with new images, each named by its path in the values. Returns the notes."""
    crds = release.cluster.run("promstage", "crds")
    release.cluster.kubectl("apply", "--server-side", "--force-conflicts", "-f", "-", stdin=crds)
    flags = [f"--set-json={path}={json.dumps(image_value(image))}" for path, image in images.items()]
    return release.helm("upgrade", str(CHART), "--wait", "--reset-then-reuse-values", *flags, *more_flags)


def running_images(release: Release, name: str) -> set[str]:
    """The images of the operator's container, or of the collectors' sidecar."""
    containers = [container for pod in release.pods(name) for container in pod["spec"]["containers"]]
    return {container["image"] for container in containers if container["name"] in ("operator", "sidecar")}


@contextmanager
def operator_replaced_first(release: Release, image: str, command: Callable[[], object]) -> Iterator[None]:
    """Run a Helm command, and keep the collectors' old pods until the block ends."""

    def set_update_strategy(strategy: str) -> None:
        patch = json.dumps({"spec": {"updateStrategy": {"type": strategy}}})
        release.cluster.kubectl("patch", "daemonset/collector", "--namespace", SYSTEM, "--patch", patch)

    def the_operator_is_replaced() -> None:
        if helm.done():
            helm.result()
        assert running_images(release, "promstage") == {image}
        release.leader()

    old_sidecars = running_images(release, "collector")
    set_update_strategy("OnDelete")
    with ThreadPoolExecutor() as pool:
        helm = pool.submit(command)
        try:
            eventually(the_operator_is_replaced)
            yield
            assert running_images(release, "collector") == old_sidecars != {image}
        finally:
            set_update_strategy("RollingUpdate")
        helm.result()
    release.await_rollout()
    assert running_images(release, "collector") == {image}


def check_a_change_reaches_every_collector(release: Release, shop: Shop, store: Store, name: str) -> None:
    """A new monitor with a new Secret changes both outputs."""
    shop.share_secret(name, {"token": "second-token-value"})
    shop.monitor(name, {"port": "guarded", "authorization": {"credentials": secret_key(name, "token")}}, app="agent")
    nodes = len(shop.agents())
    store.await_series(f'count(shop_caller{{job="{name}", name="second"}}) == {nodes}')
    assert release.await_loaded()["collectors"]["loaded"] == nodes


def await_series_of_the_present_collectors(release: Release, store: Store, job: str) -> Series:
    """Every series that the job has ever had, once each collector that runs now has sent its own.

    `shop_scrapes` is left out, because it has the collector's address as a label.
    """
    for pod in release.pods("collector"):
        store.await_series(f'shop_scrapes{{job="{job}", client="{pod["status"]["podIP"]}"}} >= 2')
    series = store.query(f'last_over_time({{job="{job}", __name__!="shop_scrapes"}}[1h])')
    return {frozenset(labels.items()) for labels in series}


def with_the_buckets_of_prometheus_3(series: Series) -> Series:
    respelled = {each - {("le", "1")} | {("le", "1.0")} for each in series if ("le", "1") in each}
    assert respelled
    return series | respelled


@contextmanager
def steady_monitor(release: Release, shop: Shop, store: Store, job: str) -> Iterator[Series]:
    """Add a monitor with a Secret, give its series, and check that both outputs hold it throughout the block."""
    shop.share_secret(job, {"token": "first-token-value"})
    authorization = {"credentials": secret_key(job, "token")}
    shop.monitor(job, {"port": "guarded", "path": f"/{job}", "authorization": authorization}, app="agent")
    series = await_series_of_the_present_collectors(release, store, job)
    with (
        release.cluster.recorded(SYSTEM, "configmap/collector") as config_events,
        release.cluster.recorded(SYSTEM, "secret/collection") as secret_events,
    ):
        yield series
        configs, secrets = config_events(), secret_events()
    assert {event["type"] for event in configs + secrets} == {"ADDED", "MODIFIED"}
    assert all(f"PodMonitoring/{NAMESPACE}/{job}/" in event["object"]["data"]["config.yaml"] for event in configs)
    assert all(f"secret_{NAMESPACE}_{job}_token" in event["object"]["data"] for event in secrets)


def check_the_move_to_prometheus_3(release: Release, images: Images) -> None:
    notes = upgrade(release, {"image": images.promstage, "prometheus.image": images.prometheus3})
    release.await_rollout()

    assert "The collectors move from Prometheus 2 to 3" in notes
    assert release.await_loaded()["collectors"]["version"].startswith("3.")
    assert set(restarts(release.pods("collector")).values()) == {0}


def test_an_upgrade_from_the_last_release_and_a_rollback_keep_the_config_and_the_series(
    install: Callable[[str, str], Release], shop: Shop, store: Store, images: Images
) -> None:
    release = install(LAST_RELEASE, images.last_release)

    with steady_monitor(release, shop, store, "from-last") as series:
        with operator_replaced_first(release, images.promstage, lambda: upgrade(release, {"image": images.promstage})):
            check_a_change_reaches_every_collector(release, shop, store, "new-operator")
        assert await_series_of_the_present_collectors(release, store, "from-last") == series

        check_the_move_to_prometheus_3(release, images)
        series = with_the_buckets_of_prometheus_3(series)
        assert await_series_of_the_present_collectors(release, store, "from-last") == series

        with operator_replaced_first(release, images.last_release, lambda: release.helm("rollback", "1", "--wait")):
            check_a_change_reaches_every_collector(release, shop, store, "new-sidecars")
        assert await_series_of_the_present_collectors(release, store, "from-last") == series


def test_a_large_config_is_spread_only_once_no_pod_of_the_last_release_is_left(
    install: Callable[[str, str], Release], shop: Shop, store: Store, images: Images
) -> None:
    def is_spread() -> None:
        assert release.await_loaded()["config"]["parts"] >= 1

    release = install(LAST_RELEASE, images.last_release)
    shop.monitor("large", {"port": "metrics", "path": "/large"}, app="agent")
    with shop.with_large_config():
        series = await_series_of_the_present_collectors(release, store, "large")
        with operator_replaced_first(release, images.promstage, lambda: upgrade(release, {"image": images.promstage})):
            check_a_change_reaches_every_collector(release, shop, store, "large-old-pods")
            assert not release.parts()
        eventually(is_spread)
        check_a_change_reaches_every_collector(release, shop, store, "large-new-pods")
        assert await_series_of_the_present_collectors(release, store, "large") == series
        for pod in release.pods("collector"):
            log = release.cluster.kubectl("logs", "-n", SYSTEM, pod["metadata"]["name"], "--container=sidecar")
            assert all(json.loads(line).get("jobs", 1) for line in log.splitlines()), log

        release.helm("rollback", "1", "--wait")
        release.await_rollout()
        check_a_change_reaches_every_collector(release, shop, store, "large-rolled-back")
        assert await_series_of_the_present_collectors(release, store, "large") == series


def test_the_resources_outputs_and_values_of_the_first_release_open(
    install: Callable[[str, str], Release], shop: Shop, store: Store, images: Images
) -> None:
    release = install(FIRST_RELEASE, images.first_release)

    with pytest.raises(CommandError, match=r"missing propert.*store"):
        release.helm("upgrade", str(CHART), "--reuse-values")
    assert len(json.loads(release.helm("history", "--output=json"))) == 1

    with steady_monitor(release, shop, store, "from-first") as series:
        check_the_move_to_prometheus_3(release, images)
        shop.await_accepted("from-first")
        series = with_the_buckets_of_prometheus_3(series)
        assert await_series_of_the_present_collectors(release, store, "from-first") == series

        # Prometheus 2 exits at the config of version 3, so it restarts until the old operator has replaced that.
        release.helm("rollback", "--wait")
        release.await_rollout()
        assert await_series_of_the_present_collectors(release, store, "from-first") == series
