"""One cluster serves every test, so they run in an order that installs little.

First come the tests that install for themselves. Then one release runs each collector in turn.
"""

from collections.abc import Generator, Iterator
from dataclasses import fields
from pathlib import Path

import pytest

from e2e.certificates import Authority
from e2e.cluster import Cluster
from e2e.images import Images
from e2e.release import (
    COLLECTORS,
    QUICK_POLLS,
    Release,
    collector_values,
    installed_objects,
    pod_report,
    remove_install,
)
from e2e.shop import NAMESPACE as SHOP_NAMESPACE
from e2e.shop import Shop, start_shop
from e2e.store import EXPORTS, QUICK_EXPORTS, Store, Stores, connect_stores, start_stores
from e2e.store import NAMESPACE as STORE_NAMESPACE
from e2e.tenants import PLATFORM, TEAM, TENANTS

OPERATOR_CONFIG = {
    "collection": {"kubeletScraping": {"interval": "15s", "tlsInsecureSkipVerify": True}},
    "features": {"targetStatus": {"enabled": True}},
}


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--kubeconfig", type=Path, help="the cluster to install into; there is no default on purpose")
    parser.addoption("--disposable", action="store_true", help="remove an existing install, and leave the new one")
    parser.addoption("--helm", action="append", help="a Helm program to test the migration with; may be repeated")
    for image in fields(Images):
        flag = "--image" if image.name == "promstage" else f"--{image.name.replace('_', '-')}-image"
        parser.addoption(flag, dest=f"{image.name}_image", default=image.default, help="default: %(default)s")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", f"collectors(*names): run with each of these, not only prometheus3: {COLLECTORS}"
    )
    config.addinivalue_line("markers", "earlier_releases: needs the images of the first and the last release")


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "collector" in metafunc.fixturenames:
        marker = metafunc.definition.get_closest_marker("collectors")
        metafunc.parametrize("collector", marker.args if marker else ["prometheus3"], indirect=True, scope="session")
    if "helm" in metafunc.fixturenames:
        metafunc.parametrize("helm", metafunc.config.option.helm or ["helm"])


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items: list[pytest.Function]) -> None:
    def position(item: pytest.Function) -> tuple[int, Path, int]:
        turn = COLLECTORS.index(item.callspec.params["collector"]) if "collector" in item.fixturenames else -1
        return turn, item.path, item.location[1]

    items.sort(key=position)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Function) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if report.failed and "cluster" in item.fixturenames and item.config.option.kubeconfig:
        try:
            report.sections.append(("The pods", pod_report(Cluster(item.config.option.kubeconfig))))
        except OSError as error:
            report.sections.append(("No report of the pods", str(error)))
    return report


@pytest.fixture(scope="session")
def cluster(pytestconfig: pytest.Config) -> Iterator[Cluster]:
    options = pytestconfig.option
    if not options.kubeconfig:
        pytest.exit("name a cluster with --kubeconfig, or run `make e2e`", pytest.ExitCode.USAGE_ERROR)
    cluster = Cluster(options.kubeconfig.resolve())
    if options.disposable:
        _remove_everything(cluster)
    elif present := installed_objects(cluster):
        message = f"the tests would replace and then delete {', '.join(present)}; use a cluster without them"
        pytest.exit(message, pytest.ExitCode.USAGE_ERROR)
    yield cluster
    if not options.disposable:
        _remove_everything(cluster)


def _remove_everything(cluster: Cluster) -> None:
    # The stores go last, because a collector that cannot send its last samples is slow to stop.
    remove_install(cluster)
    cluster.kubectl(
        "delete", "namespaces", "--ignore-not-found", SHOP_NAMESPACE, STORE_NAMESPACE, TEAM, PLATFORM, *TENANTS
    )


@pytest.fixture(scope="session")
def images(pytestconfig: pytest.Config) -> Images:
    return Images(**{image.name: pytestconfig.getoption(f"{image.name}_image") for image in fields(Images)})


@pytest.fixture(scope="session")
def authority() -> Authority:
    return Authority()


@pytest.fixture(scope="session")
def shop(cluster: Cluster, authority: Authority, images: Images) -> Shop:
    return start_shop(cluster, authority, images.promstage)


@pytest.fixture(scope="session")
def stores(cluster: Cluster, authority: Authority, images: Images) -> Iterator[Stores]:
    start_stores(cluster, authority, images)
    with connect_stores(cluster, authority) as stores:
        yield stores


@pytest.fixture(scope="session")
def store(stores: Stores) -> Store:
    return stores.prometheus


@pytest.fixture
def empty_cluster(cluster: Cluster) -> Iterator[Cluster]:
    """The cluster without promstage, for a test that installs it in its own way."""
    yield cluster
    remove_install(cluster)


@pytest.fixture(scope="session")
def collector(request: pytest.FixtureRequest) -> str:
    return request.param


@pytest.fixture(scope="session")
def release(cluster: Cluster, images: Images, collector: str, shop: Shop, stores: Stores) -> Release:
    """The chart with this collector, writing to both stores. No monitor or series of another collector is left."""
    release = Release(cluster, collector_values(collector, images) | QUICK_POLLS)
    if release.is_installed():
        shop.delete_monitors()
    else:
        release.install()
    stores.give_credentials()
    release.values["operatorConfig"] = OPERATOR_CONFIG | {"exports": EXPORTS if collector == "otel" else QUICK_EXPORTS}
    release.upgrade()
    release.await_rollout()
    release.await_loaded()
    stores.delete_series()
    return release
