from contextlib import ExitStack, closing
from uuid import uuid4

import pytest

from promstage.sandbox.processes import Processes
from promstage.sandbox.sample import create_pod
from tests.collectors.chart_pod import ChartPod, collectors_access
from tests.collectors.node import NODE, Node, Store
from tests.collectors.servers import serving
from tests.monitoring.build import pods


class Cluster:
    """Applications in a namespace of their own, and collectors that scrape them. Everything ends with `stack`."""

    def __init__(self, stack, plane):
        self._stack = stack
        self._plane = plane
        self.namespace = f"apps-{uuid4().hex[:8]}"
        plane.api.json("POST", "/api/v1/namespaces", {"metadata": {"name": self.namespace}})
        stack.callback(self.delete_apps)

    def neighbour(self):
        """Another namespace."""
        return Cluster(self._stack, self._plane)

    def delete_apps(self):
        self._plane.api.json("DELETE", f"/api/v1/namespaces/{self.namespace}/pods")

    def server(self, answer, status=200):
        return self._stack.enter_context(serving(answer, status))

    def app(self, name, answer, node=NODE):
        server = self.server(answer)
        create_pod(self._plane, server.port, name=name, node=node, labels={"app": name}, namespace=self.namespace)
        return server

    def monitor(self, app, endpoint=None, **spec):
        endpoint = {"interval": "1s", **(endpoint or {})}
        return pods(endpoint, name=app, namespace=self.namespace, selector={"matchLabels": {"app": app}}, **spec)

    def node(self, program):
        processes = self._stack.enter_context(closing(Processes()))
        return Node(processes, self._plane, program, cluster=f"{program.name}-{uuid4().hex[:8]}")


@pytest.fixture(scope="session")
def store():
    with closing(Processes()) as processes:
        yield Store(processes)


@pytest.fixture
def cluster(shared_plane):
    with ExitStack() as stack:
        yield Cluster(stack, shared_plane)


@pytest.fixture(scope="module")
def module_cluster(shared_plane):
    with ExitStack() as stack:
        yield Cluster(stack, shared_plane)


@pytest.fixture
def chart_pod(world):
    """Makes one pod of the chart, which has yet to be started."""
    with ExitStack() as stack:

        def make(program, workload, *settings):
            stack.enter_context(collectors_access(world.plane, program))
            processes = stack.enter_context(closing(Processes()))
            stack.callback(lambda: print(*(log.read_text()[-2000:] for log in processes.directory.glob("*.log"))))
            return ChartPod(processes, world.plane, program, workload, *settings)

        yield make
