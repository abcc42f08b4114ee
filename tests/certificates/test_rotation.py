"""What the Secrets hold over the years, and after damage."""

from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import permutations

import pytest
from cryptography import x509
from cryptography.x509.verification import PolicyBuilder, Store

from cluster.certificates import rotation
from cluster.certificates.names import CA_SECRET, DNS_NAMES
from cluster.certificates.rotation import PROPAGATION
from tests.certificates.contents import ALERTMANAGER, EVALUATOR, SECRETS, check_handshakes

NOW = datetime.now(UTC)
next_contents = partial(rotation.next_contents, namespace="gmp-system")
EMPTY = {name: {} for name in SECRETS}


def issued(at=NOW):
    return next_contents(EMPTY, at, at)


def certificate(files):
    return x509.load_pem_x509_certificate(files["tls.crt"])


def verify(files, name, peer, at):
    store = Store(x509.load_pem_x509_certificates(peer["ca.crt"]))
    verifier = PolicyBuilder().store(store).time(at).build_server_verifier(x509.DNSName(DNS_NAMES[name]))
    verifier.verify(certificate(files), [])


def test_for_ten_years_a_pod_that_is_one_change_behind_is_trusted_and_no_certificate_nears_its_end():
    state, changed, authorities, changes = issued(), NOW, set(), 0
    for now in (NOW + timedelta(days=days) for days in range(0, 3650, 10)):
        new = next_contents(state, changed, now)
        assert all(certificate(files).not_valid_after_utc - now > timedelta(days=200) for files in new.values())
        if new != state:
            pods = [(name, each[name]) for each in (state, new) for name in (EVALUATOR, ALERTMANAGER)]
            for (name, files), (_, peer) in permutations(pods, 2):
                verify(files, name, peer, now)
            state, changed, changes = new, now, changes + 1
        assert len(x509.load_pem_x509_certificates(state[EVALUATOR]["ca.crt"])) <= 2
        authorities.add(state[CA_SECRET]["tls.key"])
    assert len(authorities) == 6
    assert changes < 45


def test_a_new_ca_signs_nothing_until_every_secret_has_trusted_it_for_a_while():
    old = issued(NOW - timedelta(days=200))  # These certificates are also due for renewal.
    trusting = next_contents(old | {CA_SECRET: {}}, NOW, NOW)
    one_behind = trusting | {ALERTMANAGER: old[ALERTMANAGER]}
    assert all(trusting[name]["tls.crt"] == old[name]["tls.crt"] for name in DNS_NAMES)
    assert next_contents(trusting, NOW, NOW + PROPAGATION * 0.9) == trusting
    assert next_contents(one_behind, NOW, NOW + PROPAGATION * 9) == trusting


def test_the_previous_ca_is_trusted_until_no_certificate_needs_it():
    trusting = next_contents(issued() | {CA_SECRET: {}}, NOW, NOW)
    signed = next_contents(trusting, NOW, NOW + PROPAGATION)
    one_behind = signed | {ALERTMANAGER: trusting[ALERTMANAGER]}
    assert next_contents(one_behind, NOW, NOW + PROPAGATION * 9)[EVALUATOR] == signed[EVALUATOR]
    assert next_contents(signed, NOW, NOW + PROPAGATION)[EVALUATOR]["ca.crt"] == signed[CA_SECRET]["tls.crt"]


@pytest.mark.parametrize("name", SECRETS)
@pytest.mark.parametrize("file", ["ca.crt", "tls.crt", "tls.key"])
@pytest.mark.parametrize("damage", ["missing", "cut", "binary", "of another CA", "of another Secret"])
def test_damage_is_repaired_and_running_pods_still_reach_a_new_one(name, file, damage):
    good = issued()
    content = {
        "missing": b"",
        "cut": good[name][file][:100],
        "binary": bytes(range(256)),
        "of another CA": issued()[name][file],
        "of another Secret": good[EVALUATOR if name != EVALUATOR else ALERTMANAGER][file],
    }[damage]
    state = next_contents(good | {name: {**good[name], file: content}}, NOW, NOW)
    check_handshakes(good, state)
    for _ in range(3):
        before, state = state, next_contents(state, NOW - PROPAGATION, NOW)
        check_handshakes(before, state)
    assert state == before
    assert {files["ca.crt"] for files in state.values()} == {state[CA_SECRET]["tls.crt"]}


@pytest.mark.parametrize("days_ago", [400, 2000, -30])
def test_certificates_that_are_not_valid_now_are_replaced_at_once(days_ago):
    then = NOW - timedelta(days=days_ago)
    check_handshakes(next_contents(issued(then), then, NOW))
