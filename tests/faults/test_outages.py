"""The control plane goes away, forgets, or goes back in time."""

import signal
import time

import pytest

from tests.faults import etcd
from tests.faults.truth import ALONE, STOCK, converge, failures, without_parts
from tests.support.objects import OPERATOR_CONFIG, bearer, operator_config, pod_monitoring, secret
from tests.support.plane import AuditedPlane
from tests.support.proxy import FaultProxy
from tests.support.world import World, install_crds, until


@pytest.fixture
def uncached_world():
    """With no watch cache, compacting etcd expires every older version and `continue` token at once."""
    with AuditedPlane(apiserver_args=["--watch-cache=false"]) as plane:
        install_crds(plane)
        world = World(plane)
        yield world
        world.close()


def test_the_api_server_is_down_at_the_start_and_is_killed_later(rough_world):
    world, plane = rough_world, rough_world.plane
    world.create(operator_config(), pod_monitoring(), pod_monitoring("cart"))
    plane.stop_apiserver()
    operator = world.start(STOCK, "--lease-duration=6s")
    until(lambda: f"no reply from the API server at {plane.url}" in (operator.probe("/readyz") or (0, ""))[1])
    assert (operator.probe("/readyz")[0], operator.probe("/healthz")[0]) == (503, 200)
    plane.start_apiserver()
    converge(world)

    plane.stop_apiserver()
    until(lambda: "lost the lease" in operator.log())
    assert operator.probe("/healthz")[0] == 200
    operator.process.send_signal(signal.SIGSTOP)  # So that no watch can bring it the deletion.
    plane.start_apiserver()
    world.delete(pod_monitoring("cart"))
    operator.process.send_signal(signal.SIGCONT)
    converge(world)
    assert operator.probe("/readyz")[0] == 200


def test_etcd_is_restored_to_an_earlier_revision(rough_world):
    world = rough_world
    world.create(operator_config(), pod_monitoring(), pod_monitoring("cart"))
    with FaultProxy(world.plane) as proxy:
        world.start(*ALONE, server=proxy.url)
        converge(world)
        with proxy.answer("PUT", "/configmaps", 500):
            world.patch(OPERATOR_CONFIG, collection={"externalLabels": {"env": "prod"}})
            world.await_failure("apply")
            etcd.back_up(world.plane)
        converge(world)
        with proxy.refuse():  # This restore undoes the operator's own writes alone.
            etcd.restore(world.plane)
            assert world.status()["stageStatus"] == "failed"
        converge(world)

        lost = world.replace_spec(pod_monitoring(path="/lost"))
        world.patch(OPERATOR_CONFIG, collection={"externalLabels": {"env": "lost"}})
        world.delete(pod_monitoring("cart"))
        world.create(pod_monitoring("lost"))
        converge(world)
        with proxy.hold("GET", r"/operatorconfigs\?"):  # It goes on with a generation that the restore takes back.
            with proxy.refuse():
                etcd.restore(world.plane)
                kept = world.replace_spec(pod_monitoring(path="/kept"))
                sent = len(proxy.seen("PATCH", "/operatorconfigs/"))
            until(lambda: any(each.status for each in proxy.seen("PATCH", "/operatorconfigs/")[sent:]))
            config = world.get(OPERATOR_CONFIG)
            assert config["status"]["observedGeneration"] <= config["metadata"]["generation"]
        assert kept["metadata"]["generation"] == lost["metadata"]["generation"]
        converge(world)
    assert world.jobs() == ["PodMonitoring/shop/cart/metrics", "PodMonitoring/shop/web/metrics"]


def test_compaction_expires_a_continue_token_and_then_a_watch(uncached_world):
    world = uncached_world
    world.create(operator_config(), *(pod_monitoring(f"app-{n}") for n in range(505)), *without_parts())
    with FaultProxy(world.plane) as proxy:
        with proxy.hold("GET", "/podmonitorings.*continue=", times=1) as page:
            operator = world.start(*ALONE, server=proxy.url)
            page.wait()
            world.delete(pod_monitoring("app-0"))
            etcd.compact(world.plane)
        world.await_status()
        assert page.hits[0].status == 410
        assert (len(proxy.seen("POST|PUT", "/configmaps")), len(world.jobs())) == (1, 504)

        with proxy.hold("GET", "/podmonitorings.*watch=", times=1) as watch:
            proxy.drop()
            watch.wait()
            world.delete(pod_monitoring("app-1"))
            world.delete(pod_monitoring("app-2"))
            etcd.compact(world.plane)
        world.await_status(lambda status: status["monitors"]["accepted"] == 502)
        converge(world)
    assert operator.metrics()['promstage_watch_restarts_total{kind="PodMonitoring"}'] >= 3


def test_an_outage_causes_no_hot_loop(world, proxy):
    world.create(operator_config(), *(pod_monitoring(f"app-{n}") for n in range(5)))
    operator = world.start(STOCK, server=proxy.url)
    converge(world)
    with proxy.answer(".*", "", 503) as outage:
        world.replace_spec(pod_monitoring("app-0", path="/new"))
        until(lambda: proxy.seen("PUT", "/configmaps"))
        proxy.drop()
        time.sleep(5)
        assert operator.probe("/healthz")[0] == 200
        began = outage.hits[0].time
    paths = [hit.path for hit in outage.hits if hit.time < began + 5]
    assert max(map(paths.count, paths)) <= 10
    converge(world)


def test_the_refusals_of_an_api_server_that_is_starting_take_nothing_out_of_the_config(world, proxy):
    world.create(operator_config(), secret("token", token="a"), pod_monitoring(authorization=bearer("token")))
    world.start(*ALONE, server=proxy.url)
    converge(world)
    before = len(proxy.seen("PUT|POST", "/configmaps|/secrets"))
    refusals = [proxy.answer("GET", path, 403, times=2) for path in ("/shop/secrets", "/podmonitorings")]
    proxy.drop()
    for refusal in refusals:
        refusal.wait(2)
    until(lambda: len(proxy.seen("GET", "/shop/secrets.*watch=")) > 1)
    converge(world)
    assert (len(proxy.seen("PUT|POST", "/configmaps|/secrets")), failures(world)) == (before, [])


def test_a_secret_that_cannot_be_read_is_not_taken_for_a_missing_one(world, proxy):
    monitors = [pod_monitoring(f"app-{n}", authorization=bearer(f"token-{n}")) for n in range(20)]
    world.create(operator_config(), *monitors, *(secret(f"token-{n}", token="a") for n in range(20)))
    with proxy.answer("GET", "/shop/secrets", 500):
        world.start(*ALONE, server=proxy.url)
        assert "cannot read Secret shop/token-" in world.await_failure("credentials secret")["lastMessage"]
        assert not world.config_text()
        assert len({request.path for request in proxy.seen("GET", "/shop/secrets")}) < 20
    converge(world)
