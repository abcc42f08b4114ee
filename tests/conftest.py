import signal

import pytest

pytest.register_assert_rewrite("tests.support", "tests.kube.comparing")

from tests.kube.identities import Authority  # noqa: E402
from tests.support.plane import AuditedPlane  # noqa: E402
from tests.support.programs import RELEASES  # noqa: E402
from tests.support.world import World, install_crds  # noqa: E402


@pytest.fixture(scope="session", autouse=True)
def default_sigint():
    """A shell starts background jobs with SIGINT ignored, and the programs that tests start would inherit that."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def client_authority():
    return Authority()


@pytest.fixture(scope="session")
def shared_plane(client_authority, tmp_path_factory):
    authority = tmp_path_factory.mktemp("client-ca") / "ca.crt"
    authority.write_text(client_authority.pem)
    with AuditedPlane(apiserver_args=[f"--client-ca-file={authority}"]) as plane:
        install_crds(plane)
        yield plane


@pytest.fixture
def world(shared_plane):
    """An empty cluster with the CRDs. A test that stops the API server or changes a CRD takes `rough_world`."""
    world = World(shared_plane)
    yield world
    try:
        world.close()
    finally:
        world.empty()


@pytest.fixture(params=[pytest.param(each, id=each.name, marks=pytest.mark.programs) for each in RELEASES])
def prometheus_release(request):
    """Runs a test once on each supported version of Prometheus."""
    return request.param


@pytest.fixture
def rough_world(world):
    """As `world`, and the API server and the CRDs are put back afterwards."""
    yield world
    if not world.api.answers("/livez/ping"):
        world.plane.start_apiserver()
    install_crds(world.plane)


@pytest.fixture
def own_world():
    """A new control plane, which costs about ten seconds of CPU."""
    with AuditedPlane() as plane:
        install_crds(plane)
        world = World(plane)
        yield world
        world.close()
