"""What one tenant can do to a collector, on the chart's pod with its memory limits, and with the operator."""

import gzip
import json
import signal
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count, pairwise
from math import isnan
from threading import Thread

import psutil
import pytest

from promstage.sandbox.processes import end
from tests.collectors.chart_pod import CLUSTER
from tests.collectors.node import NODE, OTEL, PROM2, PROM3
from tests.collectors.servers import fixed
from tests.collectors.test_export_faults import counting
from tests.collectors.test_readers import start_collector
from tests.coreos.cluster_files import config
from tests.coreos.test_operator import CLUSTER_CONFIG, install_crds
from tests.explain.commands import answer, links, monitor, pod, run, start_pod
from tests.explain.pod_proxy import PodProxy
from tests.sandbox.waiting import until
from tests.sidecar.pod import peak_memory
from tests.spool.rig import decoded
from tests.support.certificates import secrets
from tests.support.invariants import condition
from tests.support.objects import daemonset, operator_config, resource

pytestmark = pytest.mark.programs


def page(series, name=b"orders"):
    return b"".join(b'%b{customer="customer-%d",region="north"} 1\n' % (name, number) for number in range(series))


@pytest.fixture
def gzipped():
    """Starts a target that always answers with gzip, as it may whatever the collector asks for."""
    servers = []

    def start(next_page, pause=0):
        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                body = next_page()
                self.send_response(200)
                self.send_header("Content-Type", "text/plain; version=0.0.4")
                self.send_header("Content-Encoding", "gzip")
                self.end_headers()
                self.wfile.write(body)
                time.sleep(pause)

            def log_message(self, *_):
                pass

        servers.append(server := ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        server.handle_error = lambda *_: None  # The collector hangs up at a limit.
        Thread(target=server.serve_forever, daemon=True).start()
        return server.server_port

    yield start
    for server in servers:
        server.shutdown()


class Neighbourhood:
    """The tenant `bank` has a counting target beside the targets that a test gives the tenant `shop`."""

    def __init__(self, world, chart_pod, cluster):
        self.world, self._chart_pod, self.scrapes = world, chart_pod, []
        self._store, self._bank = cluster.server(self._receive), cluster.server(counting())

    def start(self, program, ports, *settings, interval="5s", limits=None):
        world, options = self.world, program.options
        exports, features = [{"url": self._store.url}], {"targetStatus": {"enabled": True}}
        settings_of_operator = operator_config(exports=exports, features=features, collection={"limits": limits or {}})
        world.create(
            *secrets(), settings_of_operator, daemonset(options.collector), monitor("bank", "bank", interval="2s")
        )
        world.patch(daemonset(), "status", status={"desiredNumberScheduled": 1, "numberReady": 1})
        start_pod(world, pod("bank-0", self._bank.port, "bank", NODE))
        for name, port in ports.items():
            world.create(monitor(name, interval=interval))
            start_pod(world, pod(f"{name}-0", port, node=NODE))
        flags = [f"--collector={options.collector}", f"--prometheus-version={options.prometheus_version}"]
        world.start(*flags, "--target-poll-interval=1s")
        world.await_status(lambda status: status["monitors"]["accepted"] == len(ports) + 1)
        self.collector = start_collector(world, self._chart_pod, program, *settings)

    def assert_unhurt(self):
        """The next scrapes arrive, none before is missing or late, and no container has reached its limit."""
        last = len(self._bank.requests) + 2
        until(lambda: last in dict(self.scrapes))
        assert [number for number, _ in self.scrapes] == list(range(1, len(self.scrapes) + 1))
        assert max(later - earlier for (_, earlier), (_, later) in pairwise(self.scrapes)) < 4000
        for name, process in self.collector.running.items():
            assert peak_memory(process) < self.collector.memory_limit(name)
            print(name, "peaked at", peak_memory(process) >> 20, "MiB")

    def _receive(self, request):
        self._store.requests.clear()
        samples = decoded(request.body, only=b"\x07scrapes")
        self.scrapes += [(int(value), at) for _, at, value in samples if not isnan(value)]  # NaN means stale.
        return None, b""


@pytest.fixture
def node(world, chart_pod, cluster):
    return Neighbourhood(world, chart_pod, cluster)


def endpoint(world, name):
    return (world.get(monitor(name))["status"].get("endpointStatuses") or [{}])[0]


def finding(world, name):
    return condition(world.get(monitor(name))["status"], "CollectionSuccess")


def test_a_page_that_unpacks_to_gigabytes_and_millions_of_series_fail_alone_and_200000_series_pass(
    world, node, gzipped
):
    bomb, real = gzip.compress(b"# " * 2**23), gzip.compress(page(200_000), 1)
    # Members of a gzip file follow each other, so 300 of the first unpack to 5 GB.
    short = gzip.compress(b"".join(b'a{b="%d"} 1\n' % number for number in range(3_000_000)), 1)
    ports = {"bomb": gzipped(lambda: bomb * 300), "millions": gzipped(lambda: short), "real": gzipped(lambda: real)}
    node.start(PROM3, ports, interval="10s")

    for name, unit, setting in (("bomb", "bytes in a page", "maxBodyBytes"), ("millions", "samples", "maxSamples")):
        message = until(lambda name=name: "limit" in (said := endpoint(world, name).get("message", "")) and said)
        assert f"past the limit on {unit}" in message
        assert message.endswith(f"collection.limits.namespaces.shop.{setting} in the OperatorConfig")
    until(lambda: world.get(monitor("real"))["status"].get("targets") == {"active": 1, "unhealthy": 0})
    node.assert_unhurt()
    assert finding(world, "real") is None


@pytest.mark.parametrize("program", [PROM2, PROM3], ids=str)
def test_series_that_are_new_at_each_scrape_pause_their_namespace_alone(world, node, gzipped, program):
    numbers = count()
    # At the chart's 2 GiB this takes 18 scrapes. Prometheus 2 gets a quarter of that, to save time.
    series, settings = (60_000, []) if program is PROM3 else (20_000, ["prometheus.resources.limits.memory=512Mi"])
    churn = gzipped(lambda: gzip.compress(page(series, b"orders_%d" % next(numbers)), 1))
    node.start(program, {"churn": churn}, *settings, interval="2s")

    paused = until(lambda: finding(world, "churn"), seconds=150)
    assert (paused["status"], paused["reason"]) == ("False", "ScrapesPaused")
    assert f"the jobs of shop are paused on {NODE}, and will be tried again" in paused["message"]
    assert until(lambda: world.events("CollectionFailed"))[0]["involvedObject"]["name"] == "churn"
    scrapes = next(numbers)
    node.assert_unhurt()
    assert next(numbers) == scrapes + 1
    assert condition(world.get(monitor("bank", "bank"))["status"], "CollectionSuccess") is None

    with PodProxy(world.plane) as proxy:
        proxy.ports = {f"https:collector-a:{node.collector.ports['reports']}": node.collector.ports["reports"]}
        shop, bank = answer("top", kubeconfig=proxy.kubeconfig)["budgets"]
        assert (shop["namespace"], shop["paused"], shop["series"] >= shop["budget"]) == ("shop", True, True)
        assert (bank["namespace"], bank["paused"], bank["series"]) == ("bank", False, 36)
        assert "%, paused" in run("top", kubeconfig=proxy.kubeconfig).stdout
        explanation = answer("explain", "podmonitoring/churn", "-n", "shop", kubeconfig=proxy.kubeconfig)
        assert "are paused" in links(explanation)["samples"]["details"][0]


@pytest.mark.parametrize("program", [PROM3, OTEL], ids=str)
def test_a_budget_pauses_a_namespace_until_it_is_raised(world, node, cluster, program):
    target = cluster.server(fixed(page(500).decode()))
    node.start(program, {"web": target.port}, interval="1s", limits={"maxSeries": 100})
    message = until(lambda: finding(world, "web"))["message"]
    assert "past its budget of 100" in message
    assert "collection.limits.namespaces.shop.maxSeries" in message
    assert "PodMonitoring/shop/" not in (node.collector.volume("config") / "config.yaml").read_text()

    scrapes = len(target.requests)
    world.patch(operator_config(), collection={"limits": {"namespaces": {"shop": {"maxSeries": 1000}}}})
    key = "collector.yaml" if program is OTEL else "config.yaml"
    node.collector.publish(until(lambda: '"shop": 1000' in (text := world.config_text(key)) and text).encode())
    until(lambda: len(target.requests) > scrapes + 1)
    world.fast_forward(lambda: not finding(world, "web") and world.events("CollectionRecovered"))


def test_a_tenant_that_gets_the_collector_killed_with_many_pages_at_once_is_paused_before_it_restarts(
    world, node, gzipped
):
    def is_killed():
        """As the kernel would at the container's limit."""
        if psutil.Process(prometheus.pid).memory_info().rss > node.collector.memory_limit("prometheus"):
            end(prometheus)
        return prometheus.poll() is not None

    # Each page stays under the limit, and never ends.
    large = gzip.compress(b"# " * 2**23) * 6
    port = gzipped(lambda: large, pause=5)
    node.start(PROM3, {})
    until(lambda: node.scrapes)
    world.create(monitor("bombs", interval="5s"))
    for number in range(40):
        start_pod(world, pod(f"bombs-{number}", port, node=NODE))
    until(lambda: "/bombs/" in world.config_text())
    node.collector.publish(world.config_text().encode())
    prometheus = node.collector.running["prometheus"]
    until(is_killed)

    assert "the collector ran out of memory with few series" in until(lambda: finding(world, "bombs"))["message"]
    node.collector.restart("prometheus")
    arrived = len(node.scrapes)
    until(lambda: len(node.scrapes) > arrived + 2)
    assert peak_memory(node.collector.running["prometheus"]) < node.collector.memory_limit("prometheus") / 4


def test_the_sidecar_reports_a_collector_that_hangs_or_dies(node):
    def fault():
        return json.loads(node.collector.report("/status")[1])["fault"]

    node.start(PROM3, {})
    until(lambda: node.scrapes)
    prometheus = node.collector.running["prometheus"]
    prometheus.send_signal(signal.SIGSTOP)
    assert until(fault) == "the collector does not answer"
    prometheus.send_signal(signal.SIGCONT)
    until(lambda: not fault())
    end(prometheus)
    assert until(fault) == "the collector does not answer"


def test_static_targets_past_a_namespaces_limit_never_reach_the_cluster_collector(rough_world, chart_pod, cluster):
    def scrape_config(name, targets):
        spec = {"staticConfigs": [{"targets": [f"127.{name[-1]}.{n >> 8}.{n & 255}:1" for n in range(targets)]}]}
        return resource("monitoring.coreos.com/v1alpha1", "ScrapeConfig", "shop", name, spec=spec)

    world = rough_world
    install_crds(world)
    world.create(config(), scrape_config("a-5", 4000), *(scrape_config(f"many-{n}", 12_000) for n in range(1, 5)))
    world.start("--collector=prometheus")
    rejected = until(lambda: world.status().get("rejectedObjects"))
    assert [each["object"] for each in rejected] == [f"ScrapeConfig/shop/many-{n}" for n in range(1, 5)]
    assert "limit of 4096 static targets; an administrator can raise it with" in rejected[0]["message"]

    collector = chart_pod(PROM3, CLUSTER)
    collector.publish(world.config_text(config_map=CLUSTER_CONFIG).encode())
    collector.start()
    until(lambda: [each["series"] for each in json.loads(collector.report("/budgets")[1])] == [4000 * 35])
    assert peak_memory(collector.running["prometheus"]) < collector.memory_limit("prometheus") / 3
