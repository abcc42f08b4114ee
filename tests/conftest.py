import signal

import pytest

pytest.register_assert_rewrite("tests.support", "tests.kube.comparing")

from promstage.sandbox.programs import INSTALLED, PROGRAMS, program  # noqa: E402
from tests.kube.identities import Authority  # noqa: E402
from tests.support.plane import AuditedPlane  # noqa: E402
from tests.support.programs import PROMETHEUS_3, RELEASES  # noqa: E402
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


@pytest.fixture(scope="module", params=[2, pytest.param(3, marks=pytest.mark.programs)], ids="prometheus{}".format)
def sandbox_flags(request, tmp_path_factory):
    """The operator's flags for the sandbox's collector: first the demo's Prometheus 2, and then the chart's 3."""
    with pytest.MonkeyPatch.context() as patch:
        if request.param == 3:
            folder = tmp_path_factory.mktemp("bin")
            for name in PROGRAMS:
                (folder / name).symlink_to(PROMETHEUS_3.server if name == "prometheus" else program(name))
            patch.setenv(INSTALLED, str(folder))
        yield "--collector=prometheus", f"--prometheus-version={request.param}"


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


@pytest.fixture
def service_account(world, tmp_path, monkeypatch):
    """The folder with which a sidecar's code reaches the API server, with every permission."""
    (tmp_path / "token").write_text(world.plane.token("admin"))
    (tmp_path / "ca.crt").write_bytes(world.plane.ca_file.read_bytes())
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", world.api.url.rpartition(":")[2])
    return tmp_path
