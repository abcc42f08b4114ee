import pytest

from tests.support.plane import AuditedPlane


@pytest.fixture(scope="session")
def bare_plane():
    """A plane with nothing installed, shared by the tests of this folder."""
    with AuditedPlane() as plane:
        yield plane
