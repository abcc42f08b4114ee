"""`Watch`, against a real API server."""

import asyncio
from dataclasses import replace

import pytest

from kube.resources import CONFIG_MAPS, Resource
from kube.watch import Watch, restarts
from kube.watch_health import OPERATOR_TIMING
from tests.kube.running import connected, eventually, running
from tests.support.objects import resource
from tests.support.world import install_crds

WIDGETS = Resource("example.com/v1", "Widget", "widgets")
WIDGET_CRD = resource("apiextensions.k8s.io/v1", "CustomResourceDefinition", "", "widgets.example.com")
WIDGET_CRD["spec"] = {
    "group": "example.com",
    "scope": "Namespaced",
    "names": {"kind": "Widget", "plural": "widgets"},
    "versions": [{"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": {"type": "object"}}}],
}


def config_map(name, value="1", **metadata):
    obj = resource("v1", "ConfigMap", "shop", name, data={"value": value})
    obj["metadata"] |= metadata
    return obj


def values(client, **options):
    return Watch(client, CONFIG_MAPS, lambda obj: obj["data"]["value"], namespace="shop", **options)


@pytest.fixture(autouse=True)
def short_backoff(monkeypatch):
    monkeypatch.setattr("kube.backoff.Backoff.next", lambda self, at_least=0: 0.02)


@pytest.fixture
def skip(monkeypatch):
    """The clock that times failures stands still, until this function moves it."""
    skipped = []
    monkeypatch.setattr("kube.watch_health.monotonic", lambda: sum(skipped))
    return skipped.append


async def test_it_lists_in_pages_and_reports_only_changes_to_what_is_kept(world, monkeypatch):
    monkeypatch.setattr("kube.client.PAGE_SIZE", 2)
    world.create(*(config_map(name, name) for name in "abc"))
    changes = []
    async with (
        connected(world) as client,
        running(values(client, on_change=lambda *pair: changes.append(pair))) as watch,
    ):
        assert (watch.synced.is_set(), watch.items) == (True, {"shop/a": "a", "shop/b": "b", "shop/c": "c"})
        world.patch(config_map("a"), metadata={"labels": {"not": "kept"}})
        world.patch(config_map("b"), data={"value": "new"})
        world.delete(config_map("c"))
        await eventually(lambda: "shop/c" not in watch.items)
    assert changes == [(None, "a"), (None, "b"), (None, "c"), ("b", "new"), ("c", None)]


async def test_a_watch_by_name_can_take_the_metadata_alone_and_drops_the_bulky_fields(world):
    annotations = {"kubectl.kubernetes.io/last-applied-configuration": "{}", "note": "a"}
    world.create(config_map("a", annotations=annotations), config_map("b"))
    async with (
        connected(world) as client,
        running(Watch(client, CONFIG_MAPS, dict, namespace="shop", name="a", metadata_only=True)) as watch,
    ):
        world.patch(config_map("a"), metadata={"annotations": {"note": "b"}})
        await eventually(lambda: watch.one["metadata"]["annotations"] == {"note": "b"})
        assert (list(watch.items), "data" in watch.one) == (["shop/a"], False)
        assert "managedFields" not in watch.one["metadata"]


async def test_an_object_enters_and_leaves_with_its_label(world):
    world.create(config_map("a", labels={"team": "x"}), config_map("b"))
    async with connected(world) as client, running(values(client, label_selector="team in (x, y)")) as watch:
        assert list(watch.items) == ["shop/a"]
        world.create(config_map("c"))
        world.patch(config_map("b"), metadata={"labels": {"team": "y"}})
        world.patch(config_map("a"), metadata={"labels": {"team": "z"}})
        await eventually(lambda: list(watch.items) == ["shop/b"])


async def test_what_changed_while_it_was_disconnected_comes_with_the_next_list(world, proxy):
    world.create(config_map("a"), config_map("b"))
    async with connected(world, proxy) as client, running(values(client)) as watch:
        before = restarts["ConfigMap"]
        with proxy.refuse():
            world.delete(config_map("a"))
            world.patch(config_map("b"), data={"value": "2"})
            await eventually(lambda: restarts["ConfigMap"] > before + 2)
            assert (watch.items, watch.error) == ({"shop/a": "1", "shop/b": "1"}, None)
        await eventually(lambda: watch.items == {"shop/b": "2"})


async def test_a_failure_is_reported_once_it_has_lasted_and_a_403_outlives_an_outage(world, proxy, skip):
    world.create(config_map("a"))
    async with connected(world, proxy) as client, running(values(client)) as watch:
        with proxy.answer("GET", "", 403) as refusal:
            proxy.drop()
            await eventually(lambda: len(refusal.hits) > 2)
            assert watch.error is None
            skip(3600)
            await eventually(lambda: watch.error)
            outage = proxy.answer("GET", "", 500)
        with outage:
            await eventually(lambda: len(outage.hits) > 2)
            assert (watch.error.status, watch.items) == (403, {"shop/a": "1"})
        await eventually(lambda: watch.error is None)


async def test_a_list_that_may_not_be_watched_is_not_used(world, proxy):
    world.create(config_map("a"))
    proxy.answer("GET", "watch=", 403)
    async with connected(world, proxy) as client, running(values(client)) as watch:
        assert (watch.items, watch.synced.is_set(), watch.error.status) == ({}, False, 403)


async def test_a_stream_that_the_server_ends_on_time_is_continued_without_a_list(world, proxy, monkeypatch):
    monkeypatch.setattr("kube.watch.STREAM_SECONDS", (1, 1))
    world.namespace("shop")
    async with connected(world, proxy) as client, running(values(client)) as watch:
        await eventually(lambda: len(proxy.seen("GET", "watch=")) > 1)
        world.create(config_map("a"))
        await eventually(lambda: watch.items)
    assert len(proxy.seen("GET", "limit=")) == 1


async def test_after_restart_it_is_not_synced_until_it_has_listed_again(world, proxy):
    world.namespace("shop")
    proxy.delay("GET", "watch=", times=1, after_head=True)
    async with connected(world, proxy) as client, running(values(client)) as watch:
        world.create(config_map("a"))
        watch.restart()
        assert not watch.synced.is_set()
        await asyncio.wait_for(watch.synced.wait(), 60)
        assert watch.items == {"shop/a": "1"}


async def test_a_kind_that_may_be_absent_comes_and_goes_with_its_crd(world, monkeypatch):
    monkeypatch.setattr("kube.watch.OPERATOR_TIMING", replace(OPERATOR_TIMING, ignore_refusal_for=0))
    async with (
        connected(world) as client,
        running(Watch(client, WIDGETS, dict, may_be_absent=True)) as optional,
        running(Watch(client, WIDGETS, dict)) as required,
    ):
        assert (optional.is_absent, optional.synced.is_set(), optional.error) == (True, True, None)
        assert not required.synced.is_set()
        assert "its CRD is not installed" in str(required.error)
        install_crds(world.plane, [WIDGET_CRD])
        try:
            world.create(resource(WIDGETS.api_version, "Widget", "shop", "a"))
            await eventually(lambda: optional.items and required.items)
            assert (optional.is_absent, required.error) == (False, None)
        finally:
            world.delete(WIDGET_CRD)
        await eventually(lambda: optional.is_absent and required.error)
        assert (optional.items, optional.error) == ({}, None)


async def test_a_kind_that_may_be_absent_still_reports_a_403(world, proxy):
    proxy.answer("GET", "", 403)
    async with connected(world, proxy) as client, running(Watch(client, WIDGETS, dict, may_be_absent=True)) as watch:
        assert (watch.is_absent, watch.error.status) == (False, 403)
