"""The 1 MiB that outputs and tenants share, the quota of Secrets, and when an old key may go."""

from collections import deque

import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitoring.build.builder import Builder
from monitoring.credentials import quotas
from monitoring.credentials.gather import MAX_VALUE_BYTES, Credentials, check, gather, stored_size
from monitoring.credentials.references import SecretRef, SecretUse, SecretUser, Source
from monitoring.credentials.retention import LONGEST_WAIT_SECONDS, KeysInUse
from monitoring.credentials.space import SecretSpace, refreshed
from monitoring.limits.sizes import STORED_LIMIT
from monitoring.outputs.nodes.output import NodesOutput
from tests.monitoring import strategies as any_
from tests.monitoring.build import STOCK, pods, secret

LARGEST = b"x" * MAX_VALUE_BYTES
EXPORT = SecretUse(SecretRef("gmp-public", "token", "value"), ())


def user(namespace, number, *keys):
    uses = tuple(SecretUse(SecretRef(namespace, "token", key), ()) for key in keys)
    return SecretUser(pods(name=f"m{number}", namespace=namespace, created=f"{number:02}"), uses)


def claim(space, output, users, secrets):
    space.claim(output, gather([], [check(each, secrets) for each in users], secrets), users)


def test_a_full_secret_costs_the_largest_namespace_its_newest_monitors_whichever_output_has_them():
    large = [user("shop", age, f"k{age}") for age in range(17)]
    sharing = [user("small", number, "value") for number in range(30)]
    secrets = {
        Source("shop", "token"): {f"k{age}": LARGEST for age in range(17)},
        Source("small", "token"): {"value": LARGEST},
    }
    outputs = {"nodes": large[::2], "cluster": large[1::2] + sharing}
    for order in (["nodes", "cluster"], ["cluster", "nodes"]):
        space = SecretSpace()
        for output in order:
            claim(space, output, outputs[output], secrets)
        assert sorted(space.rejected("nodes")) == ["PodMonitoring/shop/m14", "PodMonitoring/shop/m16"]
        assert list(space.rejected("cluster")) == ["PodMonitoring/shop/m15"]
        assert len(space.granted("nodes") | space.granted("cluster")) == 15
    assert space.rejected("cluster")["PodMonitoring/shop/m15"].cause.startswith(
        "the Secret of the copied keys is full at 1 MiB"
    )


_KEYS = st.sampled_from([f"{number}".ljust(length, "k") for number in range(12) for length in (2, 235, 253)])
_STEP = st.tuples(
    st.sampled_from(["nodes", "cluster"]),
    st.lists(st.lists(_KEYS, min_size=1, max_size=12), max_size=8),
    st.lists(st.sampled_from([1, 30_000, 60_000, MAX_VALUE_BYTES]), min_size=1, max_size=3),
    st.sampled_from(["credentials secret", "config render", "apply", "apply"]),
)


@any_.examples(200)
@given(st.lists(_STEP, min_size=1, max_size=12))
def test_whatever_one_namespace_does_the_keys_of_the_others_are_copied_and_stay(steps):
    """Each step is a pass of one output, which may fail after any stage. No old key is ever given up freely."""
    space, stored, published, read = SecretSpace(), {}, {}, {}
    for round_, (output, monitors, sizes, last_stage) in enumerate(steps):
        victim = user(f"victim-{output}", 0, f"key-{round_}")
        users = [victim, *(user("shop", number, *keys) for number, keys in enumerate(monitors))]
        named = sorted({key for keys in monitors for key in keys})
        secrets = {
            Source("shop", "token"): {key: b"x" * sizes[index % len(sizes)] for index, key in enumerate(named)},
            victim.secrets[0].ref.source: {f"key-{round_}": b"v" * 2000},
            EXPORT.ref.source: {"value": b"e" * 2000},
        }
        credentials = gather([EXPORT], [check(each, secrets) for each in users], secrets)
        stored = refreshed(stored, credentials)
        assert stored_size(stored) <= STORED_LIMIT
        if last_stage != "credentials secret":
            space.claim(output, credentials, users)
            assert victim.monitor.key not in space.rejected(output)
        if last_stage == "apply":
            read_by_others = {key for name, keys in read.items() if name != output for key in keys}
            read[output] = space.granted(output)
            stored = space.with_keys(stored, output, read[output], read_by_others)
            accepted = (each for each in users if each.monitor.key not in space.rejected(output))
            assert all(check(each, secrets).values.items() <= stored.items() for each in accepted)
            published[output] = {victim.secrets[0].ref.copied_key, EXPORT.ref.copied_key}
        assert stored_size(stored) <= STORED_LIMIT
        assert all(keys <= stored.keys() for keys in published.values())


@pytest.mark.parametrize("case", ["replaced", "replaced, with a hashed name", "outgrown"])
def test_a_key_that_the_other_output_still_reads_outlasts_those_of_a_namespace_over_its_places(case):
    def copied(namespace, key):
        return SecretRef(namespace, "token", key).copied_key

    small = "k" * 253 if "hashed" in case else "small"
    filling = {f"k{number}": LARGEST for number in range(15)} | {"last": b"x" * 62_000}
    secrets = {Source("shop", "token"): filling | {small: b"x"}, Source("bank", "token"): {"new": b"v" * 2000}}
    space = SecretSpace()
    claim(space, "nodes", [user("shop", 0, *filling)], secrets)
    claim(
        space, "cluster", [user("bank", 0, "new"), *([user("shop", 1, small)] if case == "outgrown" else [])], secrets
    )
    read = {copied("bank", "old"): b"v" * 2000, copied("shop", small): b"x" * 1500}

    new = space.with_keys(read, "nodes", space.granted("nodes"), read.keys())
    assert space.rejected("nodes") == space.rejected("cluster") == {}
    assert new.keys() - space.granted("nodes").keys() == {copied("bank", "old")}


def test_a_value_that_grows_past_the_limit_waits_while_the_others_are_refreshed():
    stored = {f"k{number}": LARGEST for number in range(15)} | {"grows": b"a", "rotates": b"a"}
    new = refreshed(stored, Credentials({"grows": LARGEST, "rotates": b"bb", "not copied yet": b"c"}))
    assert new == stored | {"rotates": b"bb"}


def test_keys_of_the_operator_config_that_cannot_fit_are_its_problem():
    uses = [SecretUse(SecretRef("gmp-public", "token", f"k{number}"), ()) for number in range(16)]
    found = gather(uses, [], {EXPORT.ref.source: {use.ref.key: LARGEST for use in uses}})
    assert str(found.problem) == "the keys that the OperatorConfig names are over 1 MiB together; name fewer"


def test_past_the_total_quota_the_largest_namespace_loses_and_an_invalid_monitor_takes_no_place(monkeypatch):
    def naming(namespace, number, **fields):
        endpoint = {"authorization": {"credentials": secret(f"s{number}")}, **fields}
        return pods(endpoint, name=f"m{number}", namespace=namespace, created=str(number))

    def rejected(*monitors):
        builder.update(b"{}", {each.key: each for each in monitors})
        deque(builder.read_references(), maxlen=0)
        assert len(builder.references.request.names) <= 5
        return {key: problem.cause for key, problem in builder.references.request.over_quota.items()}

    monkeypatch.setattr(quotas, "MAX_SECRETS", 5)
    builder = Builder(NodesOutput, STOCK)
    large = [naming("large", number) for number in range(4)]
    assert rejected(*large, *(naming("small", number, timeout="1h") for number in range(2))) == {}
    [(key, cause)] = rejected(*(naming("small", number) for number in range(2))).items()
    assert key == "PodMonitoring/large/m3"
    assert cause.startswith("the cluster's quota of 5 Secrets is full, and this namespace uses most of it")


def test_an_old_key_is_in_use_until_every_collector_has_loaded_a_later_config():
    in_use = KeysInUse()
    in_use.published({"old"}, "a", ["a", "a"], 0)
    in_use.published({"new"}, "b", ["a", "a"], 1)
    in_use.published({"new"}, "c", ["a", "b"], 2)
    assert ("old" in in_use, "new" in in_use, "stray" in in_use) == (True, True, False)
    in_use.published({"new"}, "d", ["c", "b"], 3)
    assert ("old" in in_use, "new" in in_use) == (False, True)


def test_a_collector_that_never_loads_keeps_an_old_key_only_for_the_longest_wait():
    in_use = KeysInUse()
    in_use.published({"old"}, "a", ["a"], 0)
    for now in (1, LONGEST_WAIT_SECONDS):
        in_use.published(set(), "b", ["b", ""], now)
        assert "old" in in_use
    in_use.published(set(), "b", ["b", ""], LONGEST_WAIT_SECONDS + 2)
    assert "old" not in in_use


def test_a_new_leader_keeps_every_key_until_the_collectors_have_loaded_its_config():
    in_use = KeysInUse()
    assert "unknown" in in_use
    in_use.published(set(), "b", ["a"], 0)
    assert "unknown" in in_use
    in_use.published(set(), "b", ["b"], 1)
    assert "unknown" not in in_use
