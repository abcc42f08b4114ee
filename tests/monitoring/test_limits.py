"""Compression, the limits on all monitors together, and who gives way at them."""

import gzip
import zlib
from base64 import b64encode
from itertools import count, islice
from random import Random

import pytest

from monitoring.build.render import render_monitor
from monitoring.limits.sizes import STORED_LIMIT
from monitoring.outputs.cache import RenderCache
from monitoring.outputs.nodes.output import assemble
from monitoring.outputs.pages import starts_page
from monitoring.outputs.stored_config import compress
from tests.monitoring.build import failure, package, pods, rendered, settings, settle, text

EXPORT = {"exports": [{"url": "http://store"}]}


def stored(compression):
    return {"features": {"config": {"compression": compression}}, **EXPORT}


def plain(number, namespace="plain"):
    """Newer than all others, so that age alone would pick these."""
    return [pods(name=f"m{age:04}", namespace=namespace, created=f"9{age:04}") for age in range(number)]


def noise(seed, size):
    return b64encode(Random(seed).randbytes(size)).decode()


def noisy(name, age, *, seed, size):
    return pods({"path": noise(seed, size)}, name=name, namespace="noisy", created=f"1{age:04}")


def losers(result):
    return {key.split("/")[1] for key in result.config.left_out}


@pytest.mark.parametrize(
    ("config", "number", "gzipped"),
    [({}, 100, False), ({}, 200, True), (stored("gzip"), 1, True), (stored("none"), 200, False)],
)
def test_a_config_is_gzipped_when_asked_or_above_256_kib(config, number, gzipped):
    [packed] = package(plain(number), config).files
    assert (packed.gzipped, packed.size) == (gzipped, len(packed.content()))
    assert (gzip.decompress if gzipped else bytes)(packed.content()) == packed.file.text()


def test_five_hundred_and_twenty_monitors_fit_with_compression_unset():
    assert package(plain(520)).config.counts._asdict() == {"accepted": 520, "rejected": 0, "jobs": 520}


def test_without_gzip_the_newest_monitors_give_way_and_no_more_than_must():
    monitors = plain(800)
    result = package(monitors, stored("none"))
    kept = result.config.counts.accepted
    assert sorted(result.config.left_out) == [each.key for each in monitors[kept:]]
    assert 0 <= STORED_LIMIT - result.largest.size < len(rendered(monitors[0]).text)
    assert result.files[0].content() == text(monitors[:kept], stored("none"))
    problem = result.config.rejection(monitors[-1].key)
    assert (str(problem), problem.reason) == (
        "spec: the ConfigMap is full at 1 MiB, and this namespace uses most of it among the tenants; "
        "shrink or delete objects here, or ask the cluster's administrator",
        "LimitExceeded",
    )


def test_incompressible_text_loses_before_many_plain_monitors():
    loud = [noisy(f"n{age}", age, seed=age, size=150_000) for age in range(8)]
    result = package(loud + plain(1500))
    assert sorted(result.config.left_out) == ["PodMonitoring/noisy/n6", "PodMonitoring/noisy/n7"]
    assert result.largest.size <= STORED_LIMIT


def test_names_that_keep_alike_texts_apart_do_not_shift_the_cost_to_others():
    loud = [noisy(f"n{age % 30:02}-{age // 30}", age, seed=age // 30, size=18_000) for age in range(60)]
    assert losers(package(loud + plain(1900))) == {"noisy"}


def test_names_that_each_begin_a_page_do_not_shift_the_cost_to_others():
    names = islice((name for number in count() if starts_page(f"PodMonitoring/noisy/{(name := f'n{number}')}/")), 60)
    loud = [noisy(name, age, seed=0, size=18_000) for age, name in enumerate(names)]
    assert losers(package(loud + plain(1900))) == {"noisy"}


def test_a_namespace_is_measured_again_when_its_old_monitors_leant_on_its_new_ones():
    old = [noisy(f"n{age:03}-b", age, seed=age, size=18_000) for age in range(110)]
    new = [noisy(f"n{age:03}-a", 1000 + age, seed=age, size=18_000) for age in range(110)]
    assert losers(package(old + new + plain(1900))) == {"noisy"}


def test_a_change_in_a_namespace_far_over_the_limit_does_not_gzip_all_of_it(monkeypatch):
    read, catalog, fed = settings(), RenderCache(render_monitor), []
    loud = [noisy(f"n{age}", age, seed=age, size=150_000) for age in range(100)]
    settle(catalog, {each.key: each for each in loud + plain(10)}, read.context)
    compress(assemble(catalog, read, {}, {}))
    gzipped, compressobj = gzip.compress, zlib.compressobj
    monkeypatch.setattr(gzip, "compress", lambda data, **how: fed.append(len(data)) or gzipped(data, **how))
    monkeypatch.setattr(zlib, "compressobj", lambda **how: fed.append(200_000) or compressobj(**how))

    settle(catalog, {loud[0].key: noisy("n0", 0, seed=100, size=150_000)}, read.context)
    result = compress(assemble(catalog, read, {}, {}))

    assert sorted(result.config.left_out) == sorted(each.key for each in loud[6:])
    assert sum(fed) < 10_000_000


def test_within_the_limits_a_change_does_not_walk_the_other_monitors():
    class Unwalkable(dict):
        def _walk(self):
            yield pytest.fail("every monitor was walked")

        __iter__ = items = keys = values = _walk

    read, catalog, monitors = settings(), RenderCache(render_monitor), plain(300)
    settle(catalog, {each.key: each for each in monitors}, read.context)
    catalog.rendered = Unwalkable(catalog.rendered)

    settle(catalog, {monitors[0].key: pods({"path": "/edited"}, name="m0000", namespace="plain")}, read.context)
    result = compress(assemble(catalog, read, {}, {}))

    assert b"/edited" in gzip.decompress(result.files[0].content())
    assert result.config.counts._asdict() == {"accepted": 300, "rejected": 0, "jobs": 300}


def test_a_trusted_namespace_gives_way_only_once_no_tenant_has_anything_left():
    config, trusted = {"sources": {"trustedNamespaces": ["platform"]}}, plain(10, "platform")
    monitors = trusted + plain(2, "aa") + plain(1, "bb")

    def left_out(kept):
        limit = len(text(kept, config)) + 10
        return sorted(package(monitors, config, max_config_bytes=limit).config.left_out)

    assert left_out(trusted + plain(1, "aa") + plain(1, "bb")) == ["PodMonitoring/aa/m0001"]
    assert left_out(trusted[:9]) == sorted(each.key for each in monitors[9:])


def test_the_largest_namespaces_give_way_in_turn_and_alike_in_any_order():
    monitors = plain(10, "aa") + plain(8, "bb") + plain(2, "cc")
    limit = len(text(plain(6, "aa") + plain(6, "bb") + plain(2, "cc"))) + 10
    expected = [each.key for each in plain(10, "aa")[6:] + plain(8, "bb")[6:]]
    for seed in range(5):
        Random(seed).shuffle(monitors)
        draft = package(monitors, max_config_bytes=limit).config
        assert sorted(draft.left_out) == expected
    assert draft.rejection(expected[0]).cause.startswith("the config is full at ")


def test_a_namespace_keeps_its_oldest_jobs_up_to_the_quota():
    pair = pods({"port": 1}, {"port": 2}, name="z-oldest", namespace="plain", created="0")
    draft = package([*plain(3), pair, *plain(3, "other")], max_namespace_jobs=3).config
    cause = (
        "spec.endpoints: this namespace has reached its limit of 3 jobs, one for each endpoint; delete or "
        "merge monitors"
    )
    assert {key: str(problem) for key, problem in draft.left_out.items()} == {
        "PodMonitoring/plain/m0001": cause,
        "PodMonitoring/plain/m0002": cause,
    }
    assert draft.counts._asdict() == {"accepted": 5, "rejected": 2, "jobs": 6}


@pytest.mark.parametrize(("number", "warnings"), [(7, []), (8, ["plain is near or at its limit of 10 jobs"])])
def test_a_namespace_is_warned_at_80_percent_of_its_jobs(number, warnings):
    assert [*map(str, package(plain(number), EXPORT, max_namespace_jobs=10).config.warnings)] == warnings


def test_the_unpacked_size_is_warned_of_at_80_percent():
    limit = len(text(plain(4), EXPORT)) * 5 // 4
    [warning] = package(plain(4), EXPORT, max_config_bytes=limit).config.warnings
    assert warning.cause.startswith("the unpacked config is at 80% of its limit of ")
    assert package(plain(4), EXPORT, max_config_bytes=limit + 1).config.warnings == []


def test_an_operator_config_that_alone_is_too_large_allows_no_config():
    assert str(failure(stored("none") | {"collection": {"externalLabels": {"a": "x" * 2**21}}})) == (
        "features.config.compression: with no monitor at all the config takes 2 MiB, and a ConfigMap holds 1 MiB; "
        "use gzip, or shorten the OperatorConfig"
    )
