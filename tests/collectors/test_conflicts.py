"""One tenant's colliding samples are no fault of the export to the built-in store."""

from contextlib import closing
from itertools import count

import pytest

from promstage.sandbox.processes import Processes
from tests.collectors.node import OTEL, PROM3
from tests.collectors.servers import TEXT
from tests.collectors.test_export_faults import EMPTY, await_states, counting, reports
from tests.store.pods import StorePods

pytestmark = pytest.mark.programs

ADDRESS = "http://promstage-store.gmp-system.svc:9090"


def colliding():
    """Without the label `part`, the two series have different values at one time."""
    numbers = count()
    return lambda _: (TEXT, b'orders{part="a"} %d\norders{part="b"} %d\n' % (next(numbers), next(numbers)))


def test_the_export_keeps_sending_and_says_that_samples_conflict(cluster):
    with closing(Processes()) as processes:
        store = StorePods(processes)
        store.install()
        cluster.app("careless", colliding())
        cluster.app("careful", counting())
        monitors = [cluster.monitor("careless", {"metricRelabeling": [{"action": "labeldrop", "regex": "part"}]})]
        monitors.append(cluster.monitor("careful"))
        # The store answers 409 only when the two samples come in separate requests. The OpenTelemetry Collector has
        # no setting that makes them, so its store answers 409 to everything.
        export = {"name": "store", "url": f"{ADDRESS}/api/v1/write", "queueConfig": {"maxSamplesPerSend": 1}}
        stores = {cluster.node(PROM3): store.api.url, cluster.node(OTEL): cluster.server(EMPTY, 409).url}
        for node, url in stores.items():
            # As an HTTP proxy, the store gets the requests for a name that only a cluster resolves.
            node.publish(monitors, {"exports": [export | {"proxyUrl": url}]})
        for node in stores:
            await_states(node, {"store": ("sending", "409 Conflict")})
            assert reports(node)["store"]["dropped"] == 0
        assert len(store.api.samples("scrapes")) > 1
