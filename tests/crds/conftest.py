import pytest
from typer.testing import CliRunner

from promstage.cli.main import app
from tests.support.plane import AuditedPlane


@pytest.fixture(scope="session")
def crd_plane():
    """A plane with what `promstage crds` prints and no operator."""
    with AuditedPlane() as plane:
        plane.kubectl("apply", "--server-side", "-f", "-", stdin=CliRunner().invoke(app, ["crds"]).stdout)
        plane.kubectl("wait", "--for=condition=Established", "crds", "--all", "--timeout=120s")
        yield plane
