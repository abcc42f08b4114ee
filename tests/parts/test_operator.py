"""The operator's writes of parts, against a real API server."""

import json
import re
from base64 import b64decode, b64encode
from collections import Counter

from monitoring.common.parts import SEALING_KEY, files_of
from monitoring.credentials.sealing import unseal
from monitoring.outputs.rules.documents import files_in
from tests.explain.commands import run
from tests.faults.truth import failures
from tests.monitoring.test_limits import noise
from tests.parts.objects import STOCK, ballast, large, names, reading_daemonset, text_of
from tests.rules.objects import alert, rules
from tests.support.objects import (
    COLLECTION,
    CONFIG_MAP,
    bearer,
    daemonset,
    operator_config,
    pod_monitoring,
    resource,
    secret,
)
from tests.support.waiting import until

CONFIG_MAPS = "/api/v1/namespaces/gmp-system/configmaps"
SPREAD = ["collector", "collector.ns-ballast", "collector.ns-shop", "collector.version"]


def part(name):
    return resource("v1", "ConfigMap", "gmp-system", name)


def await_jobs(world, number):
    return world.await_status(lambda status: status["monitors"]["jobs"] == number)


def states_since(world, version):
    """Every state that the ConfigMaps have had. There were none at `version`."""
    state, path = {}, f"{CONFIG_MAPS}?watch=1&timeoutSeconds=5&resourceVersion={version}"
    for event in map(json.loads, world.kubectl("get", "--raw", path).splitlines()):
        state[event["object"]["metadata"]["name"]] = {} if event["type"] == "DELETED" else event["object"]
        yield {name: each for name, each in state.items() if each}


def test_an_edit_writes_its_namespaces_part_and_the_version_and_a_restart_writes_nothing(world):
    world.create(operator_config(), reading_daemonset(), pod_monitoring(), *ballast())
    operator = world.start(*STOCK)
    first = await_jobs(world, 4)["config"]
    assert (names(world), first["parts"], first["limitBytes"]) == (SPREAD, 2, 32 * 2**20)
    owners = {each["metadata"].get("ownerReferences", [each["metadata"]])[0]["uid"] for each in world.parts()}
    assert owners == {world.get(CONFIG_MAP)["metadata"]["uid"]}

    before = len(world.await_quiet())
    world.replace_spec(pod_monitoring(path="/edited"))
    second = world.await_status(lambda status: status["config"]["hash"] != first["hash"])["config"]
    written = [
        each.rpartition("/")[2].partition("?")[0] for each in world.await_quiet()[before:] if "configmaps" in each
    ]
    assert written == ["collector.ns-shop", "collector.version"]
    assert world.get(part("collector.version"))["data"]["hash"] == second["hash"]

    operator.stop()
    before, operator = len(world.writes()), world.start(*STOCK)
    until(operator.passes)
    assert [each for each in world.await_quiet()[before:] if "configmaps" in each] == []


def test_no_state_of_the_config_maps_drops_or_doubles_a_job_even_if_the_operator_dies_after_any_write(world, tmp_path):
    """A namespace grows past one ConfigMap, changes, and shrinks until the whole config is in one again."""

    def publish_one_write_at_a_time(jobs):
        for _ in range(20):
            before, operator = world.api.json("GET", CONFIG_MAPS)["items"], world.start(*STOCK)
            operator.process.wait(60)
            if world.api.json("GET", CONFIG_MAPS)["items"] == before:
                break
        assert len(world.jobs()) == jobs

    orders, version = tmp_path / "orders", world.api.json("GET", CONFIG_MAPS)["metadata"]["resourceVersion"]
    orders.write_text("kill apply")
    world.modules, world.env = ["tests.faults.saboteur"], {"TEST_ORDERS": str(orders)}
    steady, grown = [pod_monitoring(), pod_monitoring(namespace="bank")], [large(f"n{n}", "shop") for n in range(12)]
    world.create(*steady)
    publish_one_write_at_a_time(2)
    world.create(*grown)
    publish_one_write_at_a_time(14)
    assert len([name for name in names(world) if name.startswith("collector.ns-shop.")]) == 2
    for each in (large("n0", "shop", seed=1), large("n9", "shop", seed=1)):
        world.replace_spec(each)
    publish_one_write_at_a_time(14)
    assert len(names(world)) == 6
    for each in grown:
        world.delete(each)
    publish_one_write_at_a_time(2)
    assert names(world) == []

    jobs = [Counter(re.findall(r"(?m)^- job_name: (.*)$", text_of(each))) for each in states_since(world, version)]
    assert len(jobs) > 15
    assert {(len(each), max(each.values())) for each in jobs} == {(2, 1), (14, 1)}


def test_a_part_that_others_change_or_delete_is_repaired_and_one_that_nothing_needs_is_deleted(world):
    labels = {"promstage/output": "collector", "app.kubernetes.io/managed-by": "promstage"}
    leftover = part("collector.ns-gone") | {"data": {"format": "prometheus", "config.yaml": '- job_name: "stale"\n'}}
    leftover["metadata"]["labels"] = labels
    world.create(operator_config(), leftover, pod_monitoring(), *ballast())
    world.start(*STOCK)
    await_jobs(world, 4)
    assert names(world) == SPREAD

    whole, shop = world.config_text(), part("collector.ns-shop")
    for harm in (
        lambda: world.delete(shop),
        lambda: world.patch(shop, binaryData=None),
        lambda: world.patch(shop, metadata={"labels": {"promstage/output": None}}),
        lambda: world.delete(CONFIG_MAP),
    ):
        harm()
        until(lambda: world.config_text() == whole)
    world.delete(pod_monitoring())
    until(lambda: "collector.ns-shop" not in names(world))


def test_a_controller_that_keeps_undoing_a_part_is_named_and_not_fought_at_full_speed(world):
    world.create(operator_config(), pod_monitoring(), *ballast())
    world.start(*STOCK)
    await_jobs(world, 4)

    def undo():
        if world.get(part("collector.ns-shop")):
            world.delete(part("collector.ns-shop"))
        return failures(world)

    first = until(undo)[0]
    assert (first["stage"], "keeps undoing what promstage writes" in first["lastMessage"]) == ("apply", True)


def test_a_config_stays_in_one_config_map_while_any_pod_could_not_read_parts(world):
    [owner] = world.create(reading_daemonset())
    old = resource("v1", "Pod", "gmp-system", "old", spec=daemonset("prometheus")["spec"]["template"]["spec"])
    old["metadata"]["ownerReferences"] = [
        {"apiVersion": "apps/v1", "kind": "DaemonSet", "name": "collector", "uid": owner["metadata"]["uid"]}
    ]
    world.create(operator_config(), old, *(large(f"n{number}", "shop") for number in range(12)))
    world.start(*STOCK)
    assert "2 monitors did not fit; it stays in one ConfigMap while" in await_jobs(world, 10)["lastMessage"]
    assert names(world) == []

    world.delete(old)
    assert await_jobs(world, 12)["config"]["parts"] == 1
    world.patch(daemonset(), spec=daemonset("prometheus")["spec"])
    await_jobs(world, 10)
    assert (names(world), len(world.jobs())) == ([], 10)


def test_keys_past_one_mib_are_sealed_in_their_parts_and_rotated_even_while_the_operator_config_is_invalid(world):
    def opened(namespace):
        key = b64decode(world.get(COLLECTION)["data"][SEALING_KEY])
        files = files_of(world.get(part(f"collector.ns-{namespace}")))
        return {name: unseal(key, name, value).decode() for name, value in files.items() if name.startswith("secret_")}

    tokens = {f"team-{number}": noise(number, 45_000) for number in range(20)}
    for namespace, token in tokens.items():
        monitor = pod_monitoring(namespace=namespace, authorization=bearer("login"))
        world.create(secret("login", namespace, token=token), monitor)
    [config] = world.create(operator_config())
    world.start(*STOCK)
    await_jobs(world, 20)

    assert list(world.get(COLLECTION)["data"]) == [SEALING_KEY]
    assert all(opened(namespace) == {f"secret_{namespace}_login_token": token} for namespace, token in tokens.items())
    stored = b"".join(value for each in world.parts() for value in files_of(each).values())
    assert not any(token[:30].encode() in stored for token in tokens.values())

    world.patch(config, exports=[{"url": "http://store"}, {"url": "http://store"}])
    world.await_failure("config render")
    world.patch(secret("login", "team-1"), data={"token": b64encode(b"rotated").decode()})
    until(lambda: opened("team-1") == {"secret_team-1_login_token": "rotated"})
    world.delete(COLLECTION)
    until(lambda: world.get(COLLECTION))
    assert opened("team-1") == {"secret_team-1_login_token": "rotated"}


def test_rules_past_one_mib_are_all_published_and_diff_and_status_read_the_parts(world):
    def noisy(number, seed=0):
        entries = (alert(name=f"A{each}", annotations={"a": noise(f"{number}/{each}", 15_000)}) for each in range(10))
        return rules(*entries, alert(f"up == {seed}"), name=f"n{number}", namespace=f"team-{number % 2}")

    world.create(operator_config(), reading_daemonset(), pod_monitoring(), *ballast(), *map(noisy, range(8)))
    world.start(*STOCK)
    world.await_status(lambda status: [each["monitors"]["accepted"] for each in status.get("outputs", ())] == [8])

    texts = (files_of(each).get("config.yaml", b"") for each in world.parts("rules-generated"))
    assert sorted(files_in(texts)) == sorted(f"rules__team-{number % 2}__n{number}.yaml" for number in range(8))
    admin = world.plane.admin_kubeconfig
    assert run("diff", kubeconfig=admin).exit_code == 0
    changes = run("diff", "-", kubeconfig=admin, objects=[noisy(3, seed=7), pod_monitoring(path="/edited")])
    assert (changes.exit_code, "== 7" in changes.stdout, "/edited" in changes.stdout) == (1, True, True)
    assert "in the parts of 2 namespaces" in run("status", kubeconfig=admin).stdout
