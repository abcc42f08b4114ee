"""Decides what the Secrets should hold next, from what they hold now. It does no I/O.

A CA is replaced in three steps. Each step waits until no Secret has changed for `PROPAGATION`, so that a pod which is
one step behind still accepts its peers, and they accept it:

1. Every Secret trusts the new CA beside the previous one, and keeps its certificate.
2. The new CA issues every certificate.
3. The previous CA is no longer trusted.
"""

from collections.abc import Mapping
from datetime import datetime, timedelta

from cryptography.x509 import Certificate

from cluster.certificates.names import CA_SECRET, DNS_NAMES
from cluster.certificates.pki import CERTIFICATE, KeyPair, bundle, issue, new_ca, read_bundle
from kube.mutual_tls import Identity

LIFETIME, RENEW_BEFORE = timedelta(days=365), timedelta(days=240)
# The CA is replaced while it has over LIFETIME left, so that no certificate outlives its issuer.
CA_LIFETIME, CA_RENEW_BEFORE = timedelta(days=3 * 365), timedelta(days=400)
# The kubelet needs a minute or two to update a mounted Secret.
PROPAGATION = timedelta(hours=1)
TRUSTED = "ca.crt"

Files = Mapping[str, bytes]


def next_contents(
    stored: Mapping[str, Files], last_change: datetime, now: datetime, namespace: str
) -> dict[str, Files]:
    """`stored` has the Secrets that exist, with the CA's among them. Write the result in its order."""
    pairs = {name: KeyPair.read(files, now) for name, files in stored.items()}
    ca = pairs.pop(CA_SECRET)
    leaves = {name: pair for name, pair in pairs.items() if pair and pair.has_names(_names(name, namespace))}
    if ca and ca.is_ca() and ca.time_left(now) > CA_RENEW_BEFORE:
        previous = [each for each in read_bundle(stored[CA_SECRET].get(TRUSTED, b""), now) if each != ca.certificate]
    else:
        ca, previous = new_ca(now, CA_LIFETIME), _issuers(leaves, stored, now)
    trusted = [ca.certificate, *previous]
    leaves = {name: pair for name, pair in leaves.items() if any(map(pair.is_issued_by, trusted))}
    everyone_trusts = all(files.get(TRUSTED) == bundle(trusted) for files in stored.values())
    if not previous or (everyone_trusts and now - last_change >= PROPAGATION):
        if all(pair.is_issued_by(ca.certificate) for pair in leaves.values()):
            trusted = [ca.certificate]
        leaves = {name: pair for name, pair in leaves.items() if _is_current(pair, ca, now)}
    issued = {name: _issue(ca, name, namespace, now) for name in pairs if name not in leaves}
    # The new certificates come last, so that the others' Secrets trust their issuer first.
    return {
        name: {TRUSTED: bundle(trusted), **pair.files()} for name, pair in {CA_SECRET: ca, **leaves, **issued}.items()
    }


def _names(secret: str, namespace: str) -> list[str]:
    """The second is for a client that reaches the pod through the Service of that name."""
    return [DNS_NAMES[secret].value, f"{DNS_NAMES[secret]}.{namespace}.svc"]


def _issue(ca: KeyPair, secret: str, namespace: str, now: datetime) -> KeyPair:
    """Thanos answers every client that it can verify. The collectors' key is on every node, and must read nothing."""
    return issue(ca, _names(secret, namespace), now, LIFETIME, for_go=DNS_NAMES[secret] != Identity.COLLECTOR)


def _issuers(leaves: Mapping[str, KeyPair], stored: Mapping[str, Files], now: datetime) -> list[Certificate]:
    """The CAs that issued the certificates in use. The other Secrets have them too, in case the CA's was emptied."""
    pems = [stored[CA_SECRET].get(CERTIFICATE, b""), *(files.get(TRUSTED, b"") for files in stored.values())]
    known = dict.fromkeys(each for pem in pems for each in read_bundle(pem, now))
    return [each for each in known if any(pair.is_issued_by(each) for pair in leaves.values())]


def _is_current(pair: KeyPair, ca: KeyPair, now: datetime) -> bool:
    return pair.is_issued_by(ca.certificate) and pair.time_left(now) > RENEW_BEFORE
