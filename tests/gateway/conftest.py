from contextlib import closing

import pytest

from promstage.sandbox.processes import Processes
from tests.support.world import World


@pytest.fixture(scope="module")
def module_world(shared_plane):
    world = World(shared_plane)
    yield world
    world.close()
    world.empty()


@pytest.fixture(scope="module")
def processes():
    with closing(Processes()) as processes:
        yield processes
        log = processes.directory / "promstage-gateway.gateway.log"
        assert "Traceback" not in log.read_text(), log.read_text()[-5000:]
