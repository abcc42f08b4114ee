"""Copied keys under a hostile tenant, a takeover and slow collectors, and Secrets by the hundred."""

from random import Random

import psutil
import pytest

from kube.named_watch import BURST
from kube.watch_pool import MAX_SOCKETS
from monitoring.limits.sizes import STORED_LIMIT
from tests.faults.secret_tenants import HostileTenant, ManySecrets, large, naming
from tests.faults.truth import ALONE, STOCK, converge, failures, files_of, without_parts
from tests.operator.test_collectors import collector_pod, sidecar  # noqa: F401
from tests.support.objects import bearer, operator_config, pod_monitoring, secret
from tests.support.plane import AuditedPlane
from tests.support.world import World, install_crds, until


@pytest.mark.parametrize("in_parts", [False, True], ids=["one Secret", "in parts"])
def test_whatever_a_tenant_does_to_its_secrets_the_changes_of_another_are_published(world, in_parts):
    world.create(*() if in_parts else without_parts())
    world.create(operator_config(), secret("token", token="first"), pod_monitoring(authorization=bearer("token")))
    tenant = HostileTenant(world, Random(1))
    tenant.start()
    world.start(*ALONE)
    assert world.await_status()["monitors"]["rejected"] == (2 if in_parts else 4)
    for number in range(8):
        for _ in range(3):
            tenant.step()
        world.create(secret(f"new-{number}", token="new"))
        world.create(monitor := pod_monitoring(f"new-{number}", authorization=bearer(f"new-{number}")))
        world.await_verdict(monitor, True)
        copied = world.copied()
        assert (copied["secret_shop_token_token"], copied[f"secret_shop_new-{number}_token"]) == ("first", "new")
        assert in_parts or sum(len(key) + len(value) for key, value in copied.items()) <= STORED_LIMIT
    tenant.calm_down()
    converge(world)
    assert failures(world) == []


def test_a_rejected_monitor_gets_no_copy_and_takes_no_place(world):
    def keys(numbers):
        return [("token", f"k{number}") for number in numbers]

    world.create(operator_config(), large("shop", 10), naming("web", "shop", keys(range(10))))
    world.create(large("invalid", 7), invalid := naming("web", "invalid", keys(range(7)), params={"q": ["$(HOME)"]}))
    world.create(large("crowded", 7), naming("a", "crowded", [("token", "k0")] * 10))
    world.create(over_quota := naming("b", "crowded", keys(range(7))))
    world.start(*ALONE, "--max-namespace-jobs=10")
    assert world.await_status()["monitors"] == {"accepted": 2, "rejected": 2, "jobs": 20}
    assert "$(HOME)" in world.verdict(invalid)["message"]
    assert "limit of 10 jobs" in world.verdict(over_quota)["message"]
    assert world.copied().keys() == files_of(world.config_text())
    assert len(world.copied()) == 11


@pytest.mark.parametrize("is_warm", [True, False], ids=["warm standby", "new process"])
def test_a_brief_refusal_after_a_takeover_drops_no_monitor_and_a_lasting_one_does(world, proxy, is_warm):
    monitor = pod_monitoring(authorization=bearer("token"))
    world.create(operator_config(), secret("token", token="a"), monitor)
    leader = world.start(STOCK)
    converge(world)
    if is_warm:
        successor = world.start(STOCK, server=proxy.url)
        until(lambda: proxy.seen("GET", "/shop/secrets.*watch="))
    refusal = proxy.answer("GET", "/shop/secrets", 403, times=2)
    leader.stop()
    if not is_warm:
        successor = world.start(STOCK, server=proxy.url)
    refusal.wait(2)
    until(successor.passes)
    converge(world)
    assert not proxy.seen("PUT|POST|PATCH", "/configmaps|/secrets/collection|/podmonitorings")
    with proxy.answer("GET", "/shop/secrets", 403):
        proxy.drop()
        assert world.await_verdict(monitor, False)["reason"] == "SecretForbidden"
    converge(world)


def test_an_old_key_stays_until_the_collector_has_loaded_the_config_without_it(world, sidecar):  # noqa: F811
    def load():
        config_hash = world.await_status()["config"]["hash"]
        sidecar.says = sidecar.says | {"written": config_hash, "loaded": config_hash}

    world.create(
        operator_config(), secret("token", old="a", new="b"), pod_monitoring(authorization=bearer("token", "old"))
    )
    collector_pod(world, sidecar.server_port)
    operator = world.start(*ALONE)
    load()
    world.replace_spec(monitor := pod_monitoring(authorization=bearer("token", "new")))
    world.await_verdict(monitor, True)
    passes = operator.passes()
    until(lambda: operator.passes() > passes)
    assert sorted(world.copied()) == ["secret_shop_token_new", "secret_shop_token_old"]
    load()
    until(lambda: list(world.copied()) == ["secret_shop_token_new"])


def test_a_secret_that_changes_without_pause_is_held_back_and_another_is_not(world):
    monitors = [pod_monitoring(name, authorization=bearer(name)) for name in ("restless", "calm")]
    world.create(operator_config(), secret("restless", token="0"), secret("calm", token="0"), *monitors)
    world.start(*ALONE)
    converge(world)
    for number in range(1, BURST + 2):
        world.patch(secret("restless"), stringData={"token": str(number)})
    world.patch(secret("calm"), stringData={"token": "1"})
    until(lambda: world.copied()["secret_shop_calm_token"] == "1")
    assert world.copied()["secret_shop_restless_token"] != str(BURST + 1)
    world.fast_forward(lambda: world.copied()["secret_shop_restless_token"] == str(BURST + 1))


def test_secrets_granted_one_by_one_share_connections_through_goaways_and_a_restart():
    with AuditedPlane(apiserver_args=["--goaway-chance=0.02"]) as plane:
        install_crds(plane)
        world = World(plane)
        many = ManySecrets(world, 300).create()
        many.grant_one_by_one("restricted")
        world.create(operator_config())
        operator = world.start(STOCK, user="restricted")
        until(lambda: many.are_copied(range(300), "first"))
        many.rotate(range(0, 300, 10), "second")
        until(lambda: many.are_copied(range(0, 300, 10), "second"))
        assert psutil.Process(operator.process.pid).num_fds() < 100
        lists = [each for each in world.requests() if each["verb"] == "list" and "/many-" in each["requestURI"]]
        assert len(lists) < 330

        plane.stop_apiserver()
        plane.start_apiserver()
        many.rotate(range(0, 300, 10), "third")
        until(lambda: many.are_copied(range(0, 300, 10), "third"))
        converge(world)
        world.close()


def test_without_http2_the_secrets_past_the_sockets_are_polled(world, proxy):
    count = MAX_SOCKETS + 20
    many = ManySecrets(world, count).create()
    world.create(operator_config())
    world.start(*ALONE, server=proxy.url)
    until(lambda: many.are_copied(range(count), "first"))
    assert len({each.path.partition("&resourceVersion")[0] for each in proxy.seen("GET", "/many-.*watch=")}) < count
    many.rotate(range(count), "second")
    until(lambda: many.are_copied(range(count), "second"))


def test_a_monitor_whose_secret_is_missing_takes_no_room_in_a_full_config(world):
    padding = {"params": {"q": ["x" * 200_000]}}
    lacking = pod_monitoring("lacking", "bank", authorization=bearer("absent"), **padding)
    world.create(operator_config(features={"config": {"compression": "none"}}), lacking, *without_parts())
    world.create(*(pod_monitoring(f"app-{n}", **padding) for n in range(6)))
    world.start(*ALONE)
    until(lambda: world.status().get("monitors") == {"accepted": 5, "rejected": 2, "jobs": 5})
    assert world.await_verdict(lacking, False)["reason"] != "LimitExceeded"
    converge(world)
