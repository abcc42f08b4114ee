"""When a config is spread, what its parts hold, and who gives way at their limits."""

import gzip
from dataclasses import replace
from itertools import count, islice
from random import Random

import pytest

from monitoring.build.builder import Builder
from monitoring.common.monitor import Monitor, compact
from monitoring.common.parts import FORMAT_KEY, PART_BYTES, IncompleteError, assemble, pack
from monitoring.common.shards import Shard, shard_of
from monitoring.credentials.gather import Credentials
from monitoring.credentials.sealing import seal, unseal
from monitoring.outputs.alertmanager.output import AlertmanagerOutput
from monitoring.outputs.nodes.output import NodesOutput
from monitoring.outputs.pages import starts_page
from monitoring.outputs.parts import OBJECTS_PER_PAGE
from monitoring.outputs.rules.documents import files_in
from monitoring.outputs.rules.output import RulesOutput
from tests.monitoring.build import GOOGLE, STOCK, nodes, pods, secret, settle
from tests.monitoring.test_limits import losers, noise, noisy, plain
from tests.routes.objects import routes
from tests.rules.objects import alert, build, rules
from tests.sidecar.jobs import OTEL, jobs_in

TRUSTED = {"sources": {"trustedNamespaces": ["platform"]}}


def builder_of(monitors, config=None, options=STOCK, **flags):
    builder = Builder(NodesOutput, replace(options, **flags))
    builder.update(compact(config or {}), {each.key: each for each in monitors})
    return builder


def stored(*arguments, **flags):
    return builder_of(*arguments, **flags).build_offline({}, {})


def text_of(part):
    return b"".join(gzip.decompress(page.gzipped) for page in part.pages)


@pytest.mark.parametrize(
    ("number", "options", "config", "is_spread"),
    [
        (100, STOCK, {}, False),
        (200, STOCK, {}, True),
        (200, OTEL, {}, True),
        (200, GOOGLE, {}, False),
        (200, OTEL, {"features": {"targetAllocator": {"enabled": True, "endpoint": "http://allocator"}}}, False),
    ],
)
def test_a_stock_collectors_config_is_spread_from_256_kib(number, options, config, is_spread):
    assert bool(stored(plain(number), config, options).parts) == is_spread


@pytest.mark.parametrize("options", [STOCK, OTEL], ids=["prometheus", "otel"])
def test_the_settings_and_the_parts_make_the_same_jobs_as_the_whole(options):
    config = {"collection": {"kubeletScraping": {"interval": "1m"}}}
    result = stored([*plain(100, "aa"), *plain(100, "bb"), pods(namespace=""), nodes()], config, options)
    joined = result.files[0].content() + b"".join(map(text_of, result.parts.by_namespace.values()))
    assert jobs_in(joined) == jobs_in(result.config.jobs_file.text())
    assert list(jobs_in(result.files[0].content())) == ["kubelet/cadvisor", "kubelet/metrics"]


def test_a_part_is_for_every_node_once_one_of_its_jobs_can_have_a_target_in_another_namespace():
    def pod_monitor(namespace, **spec):
        spec = compact({"selector": {}, "podMetricsEndpoints": [{"port": "web"}], **spec})
        return Monitor("PodMonitor", namespace, "pods", spec, trusted=namespace != "tenant")

    everywhere = {"namespaceSelector": {"any": True}}
    monitors = [pod_monitor("tenant", **everywhere), pod_monitor("own"), pod_monitor("all", **everywhere)]
    monitors += [pod_monitor("other", namespaceSelector={"matchNames": ["own"]}), nodes(), *plain(200)]
    local = {name: part.is_local for name, part in stored(monitors).parts.by_namespace.items()}
    assert local == {"tenant": True, "own": True, "plain": True, "all": False, "other": False, "": False}


def test_an_edit_makes_one_new_page_in_one_part_and_the_hash_of_a_fresh_build():
    monitors, edited = plain(300, "aa") + plain(300, "bb"), pods({"path": "/edited"}, name="m0007", namespace="aa")
    builder = builder_of(monitors)
    before = builder.build_offline({}, {})
    builder.update(b"{}", {edited.key: edited})
    after = builder.build_offline({}, {})

    old, new = before.parts.by_namespace, after.parts.by_namespace
    assert new["bb"] is old["bb"]
    assert (len(new["aa"].pages) > 3, sum(page not in old["aa"].pages for page in new["aa"].pages)) == (True, 1)
    assert before.hash != after.hash == stored([*reversed(monitors), edited]).hash


def test_a_tenant_past_its_limit_loses_its_newest_and_a_trusted_namespace_has_no_such_limit():
    loud = [noisy(f"n{age}", age, seed=age, size=150_000) for age in range(20)]
    result = stored([*loud, *(replace(each, namespace="platform") for each in loud), *plain(300)], TRUSTED)

    assert sorted(result.config.left_out) == sorted(each.key for each in loud[13:])
    assert "has reached its limit of 2 MiB as stored" in result.config.rejection(loud[-1].key).cause
    assert (
        result.parts.by_namespace["platform"].gzipped_size > 2 * 2**20 > result.parts.by_namespace["noisy"].gzipped_size
    )


def test_names_that_each_begin_a_page_do_not_get_a_tenant_past_its_limit():
    keys = ((f"n{number}", f"PodMonitoring/noisy/n{number}/") for number in count())
    names = islice((name for name, key in keys if starts_page(key, OBJECTS_PER_PAGE)), 60)
    result = stored(
        [noisy(name, age, seed=0, size=18_000) for age, name in enumerate(names)], max_namespace_bytes=10**5
    )
    assert 80_000 < result.parts.size <= 10**5


def test_when_all_parts_are_full_the_largest_tenant_gives_way_and_no_trusted_object():
    loud = [noisy(f"n{age}", age, seed=age, size=100_000) for age in range(5)]
    monitors = [*loud, *(replace(each, namespace="platform") for each in loud), *plain(300)]
    result = stored(monitors, TRUSTED, max_stored_bytes=800_000)
    assert (losers(result), result.config.counts.rejected, result.sizes.stored <= 800_000) == ({"noisy"}, 3, True)


def test_a_monitor_that_no_config_map_can_hold_is_rejected_alone():
    huge = replace(noisy("huge", 0, seed=0, size=1_100_000), namespace="platform")
    result = stored([huge, *plain(2, "platform")], TRUSTED, max_monitor_bytes=2**21)
    assert {key: each.cause[:22] for key, each in result.config.left_out.items()} == {
        huge.key: "is stored in more than"
    }


def test_keys_spread_a_small_config_and_count_against_their_own_namespace():
    def reader(name, namespace):
        return pods({"authorization": {"credentials": secret(name)}}, name=name, namespace=namespace, created=name)

    monitors = [*(reader(f"k{number:02}", "hoard") for number in range(40)), reader("k99", "shop")]
    builder = builder_of(monitors)
    settle(builder.cache, {}, builder.output.context)
    values = {f"secret_{each.namespace}_{each.name}_value": bytes(60_000) for each in monitors}
    result = builder.output.compress(builder.assemble({}, {}).spread_if_large(Credentials(values)))

    assert sorted(result.config.left_out) == [each.key for each in monitors[34:40]]
    assert result.parts.by_namespace["shop"].keys == {"secret_shop_k99_value"}
    assert len(result.parts.by_namespace["hoard"].keys) == 34


def test_rule_files_come_out_of_their_parts_with_the_names_and_texts_that_they_have_in_one_config_map():
    def large(number):
        text = f"\n---\n# Rules/a/b\n#\n{noise(number, 3000)}"
        return rules(alert(annotations={"a": text}), name=f"n{number}", namespace=f"team-{number % 3}")

    empty = rules(name="empty") | {"spec": {"groups": []}}
    result = build(*map(large, range(100)), rules(kind="ClusterRules"), rules(name="x" * 250), empty)
    whole = {each.template.key: each.text() for each in result.config.files if "__" in each.template.key}
    texts = [page.gzipped for part in result.parts.by_namespace.values() for page in part.pages]
    assert (files_in(texts), len(whole)) == (whole, 103)


@pytest.mark.parametrize("seed", range(10))
def test_any_namespace_is_packed_into_parts_that_fit_and_assembled_again(seed):
    random = Random(seed)
    texts = [random.randbytes(random.randrange(1, PART_BYTES // (1 + seed))) for _ in range(random.randrange(1, 8))]
    sealed = {f"secret_a_b_{number}": random.randbytes(60_000) for number in range(random.randrange(4 * seed + 1))}
    parts = pack("out.ns-a", "a", "prometheus", texts, sealed)
    config_maps = {"out": {FORMAT_KEY: b"prometheus"}, "out.ns-a.stale": {"config.yaml": b"unlisted"}, **parts}

    content = assemble("out", config_maps)
    assert (b"".join(content.texts), content.sealed) == (b"".join(texts), sealed)
    assert max(sum(map(len, each.values())) for each in parts.values()) < 2**20
    assert parts.keys() & pack("out.ns-a", "ALL", "prometheus", texts, sealed).keys() == {"out.ns-a"}


def test_a_missing_part_or_one_for_another_collector_gives_no_config():
    parts = {"out": {FORMAT_KEY: b"otel"}} | pack("out.ns-a", "a", "otel", [bytes(PART_BYTES), b"x"], {})
    with pytest.raises(IncompleteError, match="format of another collector"):
        assemble("out", parts | {"out": {FORMAT_KEY: b"prometheus"}})
    del parts[max(parts)]
    with pytest.raises(IncompleteError, match="lacks a part"):
        assemble("out", parts)


def test_a_sealed_key_opens_only_with_its_key_and_name_and_hides_a_short_length():
    key, other = bytes(range(64)), bytes(range(1, 65))
    sealed = seal(key, "a", b"hunter2")
    assert [unseal(*each, sealed) for each in ((key, "a"), (key, "b"), (other, "a"))] == [b"hunter2", None, None]
    assert (len(seal(key, "a", b"")), unseal(key, "a", seal(key, "a", b""))) == (len(sealed), b"")


def test_a_new_shard_takes_its_share_and_nothing_moves_between_the_others():
    names = [f"team-{number}" for number in range(900)]
    moved = [name for name in names if shard_of(name, 2) != shard_of(name, 3)]
    assert ({shard_of(name, 3) for name in moved}, 250 < len(moved) < 350) == ({2}, True)
    assert [Shard.of_ordinal(f"rule-evaluator-{each}", 2, 2).number for each in range(4)] == [0, 0, 1, 1]


@pytest.mark.parametrize("make", [rules, routes], ids=["rules", "routes"])
def test_an_edit_of_a_rule_object_or_a_route_walks_no_other_namespace(make):
    class Unwalkable(dict):
        def _walk(self):
            yield pytest.fail("the objects of another namespace were walked")

        __iter__ = items = keys = values = _walk

    def monitor(number, generation=1):
        obj = make(name=f"n{number}", namespace=f"team-{number % 40}")
        return replace(Monitor.of(obj["kind"], obj), generation=generation)

    builder = Builder(RulesOutput if make is rules else AlertmanagerOutput, STOCK)
    builder.update(b"{}", {each.key: each for each in map(monitor, range(1500 if make is rules else 200))})
    before = builder.build_offline({}, {}).config.counts
    for holder in (builder.cache, builder.cache.namespaces["team-1"]):
        holder.rendered = Unwalkable(holder.rendered)

    builder.update(b"{}", {monitor(0).key: monitor(0, generation=2)})
    after = builder.build_offline({}, {})
    assert (after.config.counts, before.rejected, bool(after.parts)) == (before, 0, make is rules)
