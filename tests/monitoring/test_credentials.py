"""Which Secret keys are copied, and whom a bad one costs."""

import pytest

from monitoring.credentials import pem
from monitoring.credentials.gather import Forbidden, check, gather
from monitoring.credentials.quotas import over_namespace_quota
from monitoring.credentials.references import SecretRef, SecretUse, Source
from tests.monitoring import keys
from tests.monitoring.build import pods, rendered, secret, settings

TOKEN, OTHER = Source("shop", "token"), Source("shop", "other")
SET = """kubectl -n shop patch secret token -p '{"data":{"value":"'"$(base64 <FILE | tr -d '\\n')"'"}}'"""


def reading(secret_name="token", key="value", **more):
    return rendered(pods({"authorization": {"credentials": secret(secret_name, key)}}, **more))


def gathered(own, monitors, secrets):
    return gather(own, [check(each, secrets) for each in monitors], secrets)


def test_only_the_referenced_keys_are_copied():
    own = settings({"exports": [{"url": "http://store", "basicAuth": {"password": secret()}}]}).secrets
    found = gathered(
        own, [reading()], {TOKEN: {"value": b"a", "more": b"b"}, Source("gmp-public", "token"): {"value": b"c"}}
    )
    assert found.values == {"secret_shop_token_value": b"a", "secret_gmp-public_token_value": b"c"}
    assert (found.rejected, found.problem) == ({}, None)


@pytest.mark.parametrize(
    ("data", "reason", "cause"),
    [
        (
            None,
            "SecretNotFound",
            "Secret shop/token does not exist; create it: kubectl -n shop create secret generic token "
            "--from-file=value=FILE",
        ),
        ({"b": b"", "a": b""}, "SecretNotFound", f'Secret shop/token has no key "value" (it has: a, b); add it: {SET}'),
        (
            {"value": b"x" * (2**16 + 1)},
            "SecretInvalid",
            f'the key "value" of Secret shop/token is larger than 64 KiB; replace it: {SET}',
        ),
        (
            Forbidden('secrets "token" is forbidden: User "system:serviceaccount:ns:op" cannot get it'),
            "SecretForbidden",
            "the operator may not read Secret shop/token; an admin of that namespace must grant it (the role edit "
            "cannot): kubectl -n shop create role promstage-token "
            "--verb=get,list,watch --resource=secrets --resource-name=token && kubectl -n shop create rolebinding "
            "promstage-token --role=promstage-token --user=system:serviceaccount:ns:op",
        ),
    ],
    ids=["missing", "no key", "large", "forbidden"],
)
def test_a_bad_secret_rejects_only_its_monitor_with_the_command_that_mends_it(data, reason, cause):
    found = gathered([], [reading(), reading("other", name="fine")], {TOKEN: data, OTHER: {"value": b"x" * 2**16}})
    assert {key: (str(problem), problem.reason) for key, problem in found.rejected.items()} == {
        "PodMonitoring/shop/web": (f"spec.endpoints[0].authorization.credentials.secret: {cause}", reason)
    }
    assert list(found.values) == ["secret_shop_other_value"]


def test_a_bad_secret_of_the_operator_config_is_its_problem_and_the_rest_is_copied():
    own = settings({"exports": [{"url": "http://store", "basicAuth": {"password": secret()}}]}).secrets
    found = gathered(own, [reading()], {TOKEN: {"value": b"a"}, Source("gmp-public", "token"): None})
    assert (found.problem.path, found.problem.reason) == (
        ("exports", 0, "basicAuth", "password", "secret"),
        "SecretNotFound",
    )
    assert found.values == {"secret_shop_token_value": b"a"}


def test_a_key_too_long_for_a_secret_is_hashed():
    short, long = (SecretRef("shop", "token", "k" * length).copied_key for length in (235, 236))
    assert short == "secret_shop_token_" + "k" * 235
    assert (len(long), long[:7]) == (71, "secret_")
    assert long != SecretRef("shop", "token", "k" * 237).copied_key


def test_a_config_map_and_a_secret_of_one_name_are_read_and_copied_apart():
    uses = [SecretUse(SecretRef("shop", "token", "value", kind), ()) for kind in ("Secret", "ConfigMap")]
    found = gathered(uses, [], {TOKEN: {"value": b"a"}, Source("shop", "token", "ConfigMap"): {"value": b"b"}})
    assert found.values == {"secret_shop_token_value": b"a", "configmap_shop_token_value": b"b"}


def test_a_namespace_may_name_only_so_many_secrets():
    monitors = [reading(name, name=f"m{age}", created=str(age)) for age, name in enumerate("abca")]
    rejected = over_namespace_quota([*monitors[::-1], reading(namespace="other")], 2)
    assert {key: problem.cause for key, problem in rejected.items()} == {
        "PodMonitoring/shop/m2": "the monitors of this namespace name more than 2 Secrets; let several use one Secret"
    }


def test_a_key_is_checked_against_the_certificate_beside_it():
    monitor = rendered(pods({"tls": {"cert": secret("other"), "key": secret()}}))
    found = gathered(
        [], [monitor], {OTHER: {"value": keys.certificate()}, TOKEN: {"value": keys.private(keys.rsa_key())}}
    )
    assert [*map(str, found.rejected.values())] == [
        'spec.endpoints[0].tls.key.secret: the key "value" of Secret shop/token is not the private key of the '
        f"certificate; replace it: {SET}"
    ]
    assert found.values == {}


def test_usual_certificates_and_keys_pass():
    pairs = keys.good_pairs()
    faults = {name: pem.certificate_fault(cert) + pem.key_fault(key, cert) for name, (cert, key) in pairs.items()}
    assert faults == dict.fromkeys(pairs, "")


@pytest.mark.filterwarnings("ignore:Parsed a serial number")
def test_a_certificate_that_go_cannot_read_is_refused():
    cases = keys.bad_certificates()
    assert {name: pem.certificate_fault(cert) for name, (cert, _) in cases.items()} == {
        name: fault for name, (_, fault) in cases.items()
    }


def test_a_key_that_go_cannot_use_is_refused():
    cases = keys.bad_pairs()
    assert {name: pem.key_fault(key, cert) for name, (cert, key, _) in cases.items()} == {
        name: fault for name, (_, _, fault) in cases.items()
    }
