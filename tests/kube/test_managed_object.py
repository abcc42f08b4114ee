"""`ManagedObject`, against a real API server."""

from contextlib import asynccontextmanager
from types import SimpleNamespace

import pytest

from kube.errors import ApiError
from kube.managed_object import SMALL_BYTES, ChangedByOthers, ManagedObject
from kube.repairs import FORGET_SECONDS, IMMEDIATE_REPAIRS
from kube.resources import CONFIG_MAPS
from tests.kube.running import connected, eventually, running
from tests.support.objects import CONFIG_MAP
from tests.support.webhook import mutating_webhook
from tests.support.world import path_of

LARGE = "x" * SMALL_BYTES


@asynccontextmanager
async def managed(world, proxy=None):
    """`drifts` has an entry for each call of `on_drift` after the first list."""
    drifts = []
    async with connected(world, proxy) as client:
        target = ManagedObject(client, CONFIG_MAPS, "gmp-system", "collector", lambda: drifts.append(True))
        async with running(target.watch):
            drifts.clear()
            yield target, drifts


def holding(value):
    return lambda stored: {**(stored or CONFIG_MAP), "data": {"key": value}}


def stored(world):
    return world.get(CONFIG_MAP)["data"]["key"]


async def caught_up(world, target):
    version = (world.get(CONFIG_MAP) or {"metadata": {}})["metadata"].get("resourceVersion")
    await eventually(lambda: (target.watch.one or {}).get("resourceVersion") == version)


async def test_its_own_writes_are_no_drift_and_need_one_read_in_all(world, proxy):
    async with managed(world, proxy) as (target, drifts):
        for value in ("a", "a", "b"):
            await target.update(holding(value))
        await caught_up(world, target)
        assert (stored(world), target.metadata["uid"]) == ("b", world.get(CONFIG_MAP)["metadata"]["uid"])
        await target.update(lambda _: None)
        await caught_up(world, target)
        assert (drifts, target.metadata, world.get(CONFIG_MAP)) == ([], {}, None)
    assert [each.method for each in proxy.requests if "?" not in each.path] == ["GET", "POST", "PUT", "DELETE"]


async def test_anothers_edit_or_deletion_is_a_drift_and_is_repaired(world):
    async with managed(world) as (target, drifts):
        await target.update(holding("ours"))
        for damage in (lambda: world.patch(CONFIG_MAP, data={"key": "theirs"}), lambda: world.delete(CONFIG_MAP)):
            drifts.clear()
            damage()
            await eventually(lambda: drifts)
            await target.update(holding("ours"))
            assert (stored(world), target.conflict) == ("ours", "")


async def test_a_change_that_the_watch_has_not_brought_is_not_overwritten(world, proxy):
    proxy.delay("GET", "watch=", after_head=True)
    async with managed(world, proxy) as (target, _):
        await target.update(holding("a"))
        world.patch(CONFIG_MAP, metadata={"labels": {"team": "x"}})
        await target.update(holding("b"))
    assert (stored(world), world.get(CONFIG_MAP)["metadata"]["labels"]) == ("b", {"team": "x"})


async def test_a_write_whose_reply_is_lost_is_not_repeated(world, proxy):
    async with managed(world, proxy) as (target, _):
        proxy.cut("POST", "/configmaps")
        with pytest.raises(ApiError):
            await target.update(holding("a"))
        await target.update(holding("a"))
    assert (stored(world), len(proxy.seen("POST|PUT"))) == ("a", 1)


async def test_content_that_admission_alters_is_noticed_and_an_added_key_is_not_a_fault(world, monkeypatch):
    def alter(obj):
        return {"key": obj["data"]["key"].replace("bad", "altered"), "added": "1"}

    monkeypatch.setattr("kube.managed_object.READ_BACK_SECONDS", 0.05)
    async with managed(world) as (target, drifts):
        with mutating_webhook(world, alter):
            await target.update(holding("good"))
            for _ in range(2):
                with pytest.raises(
                    ChangedByOthers, match="ConfigMap gmp-system/collector: the API server stored other content"
                ):
                    await target.update(holding("bad"))
            await target.update(holding("good"))
            await caught_up(world, target)
            assert not drifts

            await target.update(holding("bad" + LARGE))  # It is not sent back, so only the later read can tell.
            await eventually(lambda: drifts)
            with pytest.raises(ChangedByOthers):
                await target.update(holding("bad" + LARGE))
        await target.update(holding("bad" + LARGE))
    assert stored(world) == "bad" + LARGE


async def test_repairs_are_spaced_out_when_another_controller_keeps_undoing_them(world, monkeypatch):
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr("kube.repairs.monotonic", lambda: clock.now)

    async def undo_and_repair(value="ours"):
        world.api.json("PATCH", f"{path_of(CONFIG_MAP)}?fieldManager=rival", {"data": {"key": "theirs"}})
        await caught_up(world, target)
        await target.update(holding(value))

    async with managed(world) as (target, _):
        await target.update(holding("ours"))
        for _ in range(IMMEDIATE_REPAIRS):
            assert not target.conflict
            await undo_and_repair()
        for pause in (1, 2, 4, 8, 16, 30, 30):
            with pytest.raises(ChangedByOthers, match=r'field manager "rival"\) keeps undoing') as raised:
                await undo_and_repair()
            assert (raised.value.retry_after, stored(world)) == (pause, "theirs")
            clock.now += pause
            await target.update(holding("ours"))
            assert stored(world) == "ours"
        await undo_and_repair("a new config does not wait")
        assert target.conflict
        clock.now += FORGET_SECONDS
        assert not target.conflict
