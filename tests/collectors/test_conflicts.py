"""One tenant's colliding samples are no fault of the export to the built-in store."""

from contextlib import closing
from itertools import count

import pytest

from kube.mutual_tls import Identity
from promstage.sandbox.processes import Processes
from promstage.sidecar.tls import PodCertificate
from tests.collectors.node import OTEL, PROM3, copied_certificate
from tests.collectors.servers import TEXT, serving
from tests.collectors.test_export_faults import EMPTY, await_states, counting, reports
from tests.monitoring.build import text
from tests.store.pods import PROXY, StorePods

pytestmark = pytest.mark.programs

ADDRESS = "promstage-store.gmp-system.svc:9090"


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
        export = {"name": "store", "url": f"http://{ADDRESS}/api/v1/write", "queueConfig": {"maxSamplesPerSend": 1}}
        certificate = store.certificates.volume_of(Identity.COLLECTOR)
        files = {key: (certificate / key).read_bytes() for key in ("ca.crt", "tls.crt", "tls.key")}
        tls = PodCertificate(store.certificates.volume_of(Identity.STORE)).server()
        with serving(EMPTY, 409, tls) as refusing:
            stores = {cluster.node(PROM3): store.port(PROXY, 9090), cluster.node(OTEL): refusing.port}
            for node, port in stores.items():
                config = text(monitors, {"exports": [export]}, node.options)
                on_loopback = config.replace(ADDRESS.encode(), b"127.0.0.1:%d" % port)
                node.publish_text(on_loopback, **copied_certificate(files))
            for node in stores:
                await_states(node, {"store": ("sending", "409 Conflict")})
                assert reports(node)["store"]["dropped"] == 0
        assert len(store.api.samples("scrapes")) > 1
