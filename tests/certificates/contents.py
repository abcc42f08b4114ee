"""The Secrets of the certificates, and TLS handshakes with what they hold."""

import ssl
import tempfile
from base64 import b64decode
from contextlib import suppress
from functools import cache
from itertools import permutations
from pathlib import Path

from cluster.certificates.names import CA_SECRET, DNS_NAMES
from kube.mutual_tls import load_context, peer_identity
from tests.support.objects import resource
from tests.support.waiting import until

EVALUATOR, ALERTMANAGER = "promstage-tls-evaluator", "promstage-tls-alertmanager"
SECRETS = {name: resource("v1", "Secret", "gmp-system", name) for name in (CA_SECRET, *DNS_NAMES)}


def stored(world):
    """The files of each Secret that exists."""
    found = {name: secret for name, each in SECRETS.items() if (secret := world.get(each))}
    return {name: {k: b64decode(v) for k, v in each.get("data", {}).items()} for name, each in found.items()}


def await_filled(world):
    return until(lambda: (found := stored(world)) and all(len(each) == 3 for each in found.values()) and found)


def write_files(files, folder):
    folder.mkdir(exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)
    return folder


def handshake(client_files, server_files, server_name):
    """Mutual TLS with OpenSSL's strict checks. Returns the client's DNS name as the server sees it."""
    to_server, to_client = ssl.MemoryBIO(), ssl.MemoryBIO()
    client = _context(ssl.PROTOCOL_TLS_CLIENT, **client_files).wrap_bio(to_client, to_server, False, server_name)
    server = _context(ssl.PROTOCOL_TLS_SERVER, **server_files).wrap_bio(to_server, to_client, True)
    for side in (client, server) * 2:
        with suppress(ssl.SSLWantReadError):
            side.do_handshake()
    return peer_identity(server.getpeercert())


def check_handshakes(*states):
    """Each pod may have its Secret from any of `states`, and must still reach every other."""
    pods = [(DNS_NAMES[name], files) for state in states for name, files in state.items() if name != CA_SECRET]
    for (client_name, client), (server_name, server) in permutations(pods, 2):
        assert handshake(client, server, server_name) == client_name


@cache
def _context(protocol, **files):
    with tempfile.TemporaryDirectory() as name:
        context = load_context(protocol, write_files(files, Path(name)))
    context.hostname_checks_common_name = False
    context.verify_flags |= ssl.VERIFY_X509_STRICT
    return context
