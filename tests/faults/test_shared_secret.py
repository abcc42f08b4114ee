"""The outputs `nodes` and `cluster` in one Secret, with a key that comes from a ConfigMap."""

from monitoring.kinds.crds import permissive_definitions
from monitoring.limits.sizes import STORED_LIMIT
from tests.coreos.cluster_files import config, scrape_config
from tests.faults.secret_tenants import large, naming
from tests.faults.truth import ALONE, failures, files_of, without_parts
from tests.monitoring import keys
from tests.operator.test_credentials import run_command_in
from tests.support.objects import resource
from tests.support.proxy import FaultProxy
from tests.support.world import install_crds, until

CLUSTER_CONFIG = resource("v1", "ConfigMap", "gmp-system", "collector-cluster")


def cluster_files(world):
    return files_of(world.config_text(config_map=CLUSTER_CONFIG))


def reading(number):
    authorization = {"credentials": {"name": "token", "key": f"k{number}"}}
    return scrape_config(name=f"m{number}", namespace="bank", authorization=authorization)


def test_two_outputs_divide_the_secret_and_a_config_map_is_copied_as_a_secret_is(own_world, tmp_path):
    def mend(cause):
        [rejected] = world.await_status(lambda status: cause in str(status.get("rejectedObjects")))["rejectedObjects"]
        run_command_in(world, rejected["message"], tmp_path)

    world = own_world
    install_crds(world.plane, permissive_definitions())
    world.create(*without_parts())
    older, newer = (naming(name, "shop", [("token", f"k{n + 6 * (name == 'b')}") for n in range(6)]) for name in "ab")
    world.create(config(), large("shop", 12), older, newer, large("bank", 5))
    world.start(*ALONE)
    world.await_verdict(newer, True)

    world.create(*map(reading, range(5)))
    assert "the Secret of the copied keys is full" in world.await_verdict(newer, False)["message"]
    until(lambda: len(cluster_files(world)) == 5 and len(files_of(world.config_text())) == 6)
    until(lambda: world.copied().keys() == cluster_files(world) | files_of(world.config_text()))
    assert sum(len(key) + len(value) for key, value in world.copied().items()) <= STORED_LIMIT
    for number in range(5):
        world.delete(reading(number))
    world.await_verdict(newer, True)

    world.create(scrape_config(tlsConfig={"ca": {"configMap": {"name": "trust", "key": "ca"}}}))
    (tmp_path / "FILE").write_text("no certificate")
    mend("ConfigMap shop/trust does not exist")
    (tmp_path / "FILE").write_bytes(certificate := keys.certificate())
    mend("is not a PEM certificate")
    until(lambda: cluster_files(world) == {"configmap_shop_trust_ca"})
    assert (world.copied()["configmap_shop_trust_ca"], failures(world)) == (certificate.decode(), [])


def test_an_output_that_cannot_publish_keeps_its_keys_while_the_other_makes_room(own_world):
    world = own_world
    install_crds(world.plane, permissive_definitions())
    world.create(*without_parts())
    filling = [naming(name, "shop", [("token", f"k{n}") for n in range(13) if n % 2 == (name == "b")]) for name in "ab"]
    small = naming("small", "infra", [("token", "k0")])
    world.create(config(), large("shop", 13), *filling, large("infra", 2, 40_000), small, large("bank", 2), reading(0))
    with FaultProxy(world.plane) as proxy:
        world.start(*ALONE, server=proxy.url)
        until(lambda: len(world.copied()) == 15 and cluster_files(world))

        proxy.answer("PUT|PATCH", "/configmaps/collector-cluster", 500)
        world.patch(reading(0), spec=reading(1)["spec"])
        until(lambda: "secret_bank_token_k1" in world.copied())
        world.replace_spec(naming("small", "infra", [("token", "k1")]))
        until(lambda: "secret_infra_token_k1" in files_of(world.config_text()))

        assert cluster_files(world) == {"secret_bank_token_k0"}
        assert world.copied().keys() >= {"secret_bank_token_k0", *files_of(world.config_text())}
