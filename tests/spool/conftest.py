from contextlib import ExitStack

import pytest

from tests.collectors.servers import serving
from tests.sidecar.conftest import pod  # noqa: F401
from tests.spool.rig import FakeStore, SpoolRig


@pytest.fixture
def rig(pod):  # noqa: F811
    return SpoolRig(pod)


@pytest.fixture
def new_store():
    with ExitStack() as stack:

        def make(status=None):
            store = FakeStore()
            server = stack.enter_context(serving(store.answer, lambda request: request.status))
            store.status, store.url, store.requests = status, server.url, server.requests
            return store

        yield make
