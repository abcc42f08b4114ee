"""What the gossip between the replicas needs: its TLS files, a peer to learn from, and a restart for a new CA."""

import json
import socket
from contextlib import suppress
from pathlib import Path

import urllib3

from promstage.sidecar.alertmanager.files import write_if_changed

_SERVER_NAME = "promstage-alertmanager"
# The replicas restart for a new CA in the order of their numbers, this far apart.
RESTART_GAP_SECONDS = 180


class GossipTls:
    """Alertmanager reads its certificate for each connection, but the CAs only when it starts."""

    def __init__(self, certificates: Path, folder: Path, replica: int) -> None:
        self._certificates, self._folder, self._replica = certificates, folder, replica
        self._cas = folder / "ca.crt"

    def write(self) -> None:
        """The CAs are copied, so that the time of their last change outlasts a restart of the sidecar."""
        write_if_changed(self._cas, (self._certificates / "ca.crt").read_bytes())
        own = {"cert_file": str(self._certificates / "tls.crt"), "key_file": str(self._certificates / "tls.key")}
        server = {"client_auth_type": "RequireAndVerifyClientCert", "client_ca_file": str(self._cas)}
        client = {"ca_file": str(self._cas), "server_name": _SERVER_NAME}
        config = {"tls_server_config": own | server | {"min_version": "TLS13"}, "tls_client_config": own | client}
        write_if_changed(self._folder / "tls.yaml", json.dumps(config).encode())

    def needs_restart(self, started_at: float, now: float) -> bool:
        changed_at = self._cas.stat().st_mtime
        return started_at < changed_at <= now - self._replica * RESTART_GAP_SECONDS


def has_ready_peer(service: tuple[str, int]) -> bool:
    """`service` is a name that resolves to every replica, and the port of their sidecars."""
    try:
        hosts = {str(each[4][0]) for each in socket.getaddrinfo(*service, type=socket.SOCK_STREAM)}
    except OSError:
        return False
    for host in hosts:
        with suppress(urllib3.exceptions.HTTPError), urllib3.HTTPConnectionPool(host, service[1]) as pool:
            if pool.request("GET", "/readyz", retries=False, timeout=2).status == 200:
                return True
    return False
