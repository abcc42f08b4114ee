"""The certificates of pods that run as processes, and what their ports answer to each caller."""

import socket
import ssl
from datetime import UTC, datetime

import psutil
import trustme

from cluster.certificates.names import CA_SECRET, SECRET_OF
from cluster.certificates.rotation import PROPAGATION, next_contents
from kube.mutual_tls import Identity
from promstage.sandbox.mirror import project
from promstage.sidecar.tls import PodCertificate
from tests.support.certificates import contents, secrets
from tests.support.objects import resource

ALL_BUT_COLLECTORS = set(Identity) - {Identity.COLLECTOR}


class Certificates:
    """Does the work of the operator and the kubelet for the volumes that it mounts. It starts with the tests' CA."""

    def __init__(self, folder):
        self._folder, self._secrets, self._volumes = folder / "callers", contents(), {}

    def mount(self, volume, identity):
        if volume not in self._volumes:
            volume.mkdir(parents=True, exist_ok=True)
            self._volumes[volume] = identity
            project(volume, self._secrets[SECRET_OF[identity]])
        return volume

    def volume_of(self, caller):
        return self.mount(self._folder / caller, caller)

    def client(self, caller, server):
        return PodCertificate(self.volume_of(caller)).client(server)

    def renew(self):
        """Every pod gets a new certificate from the same CA."""
        self.next_step({name: files if name == CA_SECRET else {} for name, files in self._secrets.items()})

    def start_rotation(self):
        """The first of three steps. `next_step` takes the others."""
        self.next_step(self._secrets | {CA_SECRET: {}})

    def next_step(self, stored=None):
        now = datetime.now(UTC)
        self._secrets = next_contents(stored or self._secrets, now - PROPAGATION, now, "gmp-system")
        for volume, identity in self._volumes.items():
            project(volume, self._secrets[SECRET_OF[identity]])

    def admitted(self, port, path=None, method="GET"):
        """Who gets an answer other than 403 from a TLS port. Without `path`, the port speaks gRPC.

        The callers are each of promstage's identities, `plain` HTTP, one with `no certificate`, and a `foreign` one.
        """
        request = f"{method} {path} HTTP/1.1\r\nHost: a\r\nContent-Length: 0\r\n\r\n".encode() if path else b""
        answers = {name: answer(port, tls, request) for name, tls in self.callers("http/1.1" if path else "h2").items()}
        answers["plain"] = answer(port, None, request or b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n")
        # Go answers plain HTTP on a TLS port with 400.
        refusals = (b"HTTP/1.1 403", b"HTTP/1.0 400")
        return {name for name, each in answers.items() if each and not each.startswith(refusals)}

    def callers(self, protocol):
        """None of these verifies the server, so a refusal is the server's."""
        contexts = {name: ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT) for name in (*Identity, "no certificate", "foreign")}
        for context in contexts.values():
            context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
            context.set_alpn_protocols([protocol])
        for identity in Identity:
            volume = self.volume_of(identity)
            contexts[identity].load_cert_chain(volume / "tls.crt", volume / "tls.key")
        trustme.CA().issue_cert(*Identity).configure_cert(contexts["foreign"])
        return contexts


def answer(port, tls, request):
    """The first bytes that the server sends, or None when it breaks the connection.

    With TLS 1.3, a client learns only on reading that its certificate is refused.
    """
    with socket.create_connection(("127.0.0.1", port), timeout=30) as plain:
        try:
            with tls.wrap_socket(plain) if tls else plain as connection:
                connection.sendall(request)
                return connection.recv(100)
        except (ssl.SSLError, ConnectionError):
            return None


def listening_ports(*children):
    connections = (each for child in children for each in psutil.Process(child.pid).net_connections())
    return {each.laddr.port for each in connections if each.status in (psutil.CONN_LISTEN, psutil.CONN_NONE)}


def create_pod(world, workload, ports, ordinal=0):
    """Creates the certificates' Secrets, a StatefulSet, and a ready pod of it on loopback with `ports` by name."""
    name, containers = workload["metadata"]["name"], workload["spec"]["template"]["spec"].get("initContainers", [])
    if not ordinal:
        world.create(*secrets(), workload)
    world.patch(workload, "status", status={"replicas": ordinal + 1, "readyReplicas": ordinal + 1})
    container = {"name": "a", "image": "a", "ports": [{"name": k, "containerPort": v} for k, v in ports.items()]}
    container |= {key: each[key] for each in containers if each["name"] == "sidecar" for key in ("command", "args")}
    pod = resource("v1", "Pod", "gmp-system", f"{name}-{ordinal}", spec={"containers": [container]})
    owner = {"apiVersion": "apps/v1", "kind": "StatefulSet", "name": name, "uid": "1"}
    pod["metadata"] |= {"ownerReferences": [owner], "labels": workload["spec"]["template"]["metadata"]["labels"]}
    world.create(pod)
    world.patch(pod, "status", status={"podIP": "127.0.0.1", "conditions": [{"type": "Ready", "status": "True"}]})
