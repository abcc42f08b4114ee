from contextlib import closing

import pytest

from promstage.sandbox.processes import Processes
from tests.store.bucket import S3Server
from tests.store.pods import StorePods


@pytest.fixture
def pods():
    with closing(Processes()) as processes:
        pods = StorePods(processes)
        yield pods
        for name, text in pods.logs().items():
            print(name, text)  # pytest shows it for a failed test.


@pytest.fixture(scope="session")
def s3():
    with closing(Processes()) as processes:
        yield S3Server(processes)
