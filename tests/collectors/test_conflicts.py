"""One tenant's bad samples cost no other's, with real collectors and real stores."""

from contextlib import closing
from itertools import count

import pytest

from kube.mutual_tls import Identity
from promstage.sandbox.processes import Processes
from tests.collectors.node import OTEL, PROM3, copied_certificate
from tests.collectors.servers import TEXT, fixed
from tests.collectors.test_export_faults import assert_none_lost, counting, reports
from tests.monitoring.build import text
from tests.sandbox.waiting import until
from tests.store.api import MINUTE, StoreApi, now
from tests.store.pods import PROXY, RECEIVES, StorePods

pytestmark = pytest.mark.programs

ADDRESS = "promstage-store.gmp-system.svc:9090"
WITHOUT_PART = {"metricRelabeling": [{"action": "labeldrop", "regex": "part"}]}


def colliding(series):
    """Without the label `part`, the series `orders` have different values at one time.

    With ketama, Thanos answers 503 only if another series of the request shares one live replica's place with them.
    The ring differs in each run, so there are many other series.
    """
    numbers, lines = count(), b'orders{part="%d"} %d\nstock{item="%d"} 1\n'
    return lambda _: (TEXT, b"".join(lines % (part, next(numbers), part) for part in range(series)))


def two_tenants(cluster, careless_page, endpoint):
    """Returns the careful tenant's target, the monitors, and the careless tenant's namespace."""
    other = cluster.neighbour()
    other.app("careless", careless_page)
    target = cluster.app("careful", counting())
    return target, [cluster.monitor("careful"), other.monitor("careless", endpoint)], other.namespace


def findings(node, reason):
    return [each for each in node.pod.status()["findings"] if each["reason"] == reason]


@pytest.mark.parametrize("program", [PROM3, OTEL], ids=str)
def test_at_a_store_that_rolls_back_a_whole_request(cluster, store, program):
    target, monitors, careless = two_tenants(cluster, fixed("orders 1\n"), {})
    node = cluster.node(program)
    node.publish(monitors, {"exports": [store.remote_write]})
    [series] = until(lambda: store.query(f'orders{{cluster="{node.cluster}"}}'))
    # After this sample, the store takes none of that series for five minutes.
    assert StoreApi(f"http://{store.address}").write([(series["metric"], now() + 5 * MINUTE, 1)]) == 204

    [finding] = until(lambda: findings(node, "SamplesRefused"))
    assert (finding["namespace"], finding["job"], finding["answer"]) == (careless, "careless", "400 Bad Request")
    assert "out of order" in finding["words"]
    last, careful = len(target.requests) + 5, f'cluster="{node.cluster}",job="careful"'
    values = until(lambda: (found := store.samples(f"scrapes{{{careful}}}"))[-1:] >= [last] and found)
    assert_none_lost(store, f"up{{{careful}}}", [0, *values])
    assert (reports(node)[""]["state"], reports(node)[""]["dropped"]) == ("sending", 0)


class KetamaStore(StorePods):
    """Thanos as many run it. While a replica is down, it answers a conflict with 503."""

    def _local(self, pod, argument):
        return super()._local(pod, argument).replace("algorithm=hashmod", "algorithm=ketama")


@pytest.mark.parametrize("thanos", [StorePods, KetamaStore])
def test_at_thanos_also_while_a_replica_is_down(cluster, thanos):
    def await_every_scrape():
        last = len(target.requests) + 3
        until(lambda: {value for _, _, value in pods.api.samples("scrapes")} >= set(range(1, last)))

    with closing(Processes()) as processes:
        pods = thanos(processes)
        pods.install(replicas=3)
        target, monitors, careless = two_tenants(cluster, colliding(50), {"interval": "2s", **WITHOUT_PART})
        # The store refuses two samples of one time only when they come in separate requests.
        export = {"name": "store", "url": f"http://{ADDRESS}/api/v1/write", "queueConfig": {"maxSamplesPerSend": 47}}
        certificate = pods.certificates.volume_of(Identity.COLLECTOR)
        files = {key: (certificate / key).read_bytes() for key in ("ca.crt", "tls.crt", "tls.key")}
        node = cluster.node(PROM3)
        config = text(monitors, {"exports": [export]}, node.options)
        node.publish_text(
            config.replace(ADDRESS.encode(), b"127.0.0.1:%d" % pods.port(PROXY, 9090)), **copied_certificate(files)
        )

        [finding] = until(lambda: findings(node, "SamplesRefused"))
        assert (finding["namespace"], finding["answer"]) == (careless, "409 Conflict")
        pods.kill(RECEIVES[1])
        until(lambda: thanos is StorePods or findings(node, "SamplesHeld"))
        await_every_scrape()
        await_every_scrape()
        assert {each["namespace"] for each in node.pod.status()["findings"]} == {careless}
        assert (reports(node)["store"]["state"], reports(node)["store"]["dropped"]) == ("sending", 0)
