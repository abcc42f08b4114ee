"""Alertmanager's TLS settings, for its API and for the gossip between the replicas."""

import json
from pathlib import Path

from kube.mutual_tls import Identity
from promstage.sidecar.alertmanager.files import write_if_changed


def write_tls_configs(certificates: Path, folder: Path) -> None:
    """The API needs a certificate even on loopback, because a tenant's receiver can lead there.

    Alertmanager reads the API's files for each connection, but the gossip's CAs only when it starts.
    """
    cas, name = str(certificates / "ca.crt"), Identity.ALERTMANAGER
    own = {"cert_file": str(certificates / "tls.crt"), "key_file": str(certificates / "tls.key")}
    clients = {"client_auth_type": "RequireAndVerifyClientCert", "client_ca_file": cas, "client_allowed_sans": [name]}
    server = {"tls_server_config": own | clients | {"min_version": "TLS13"}}
    client = {"tls_client_config": own | {"ca_file": cas, "server_name": name}}
    write_if_changed(folder / "web.yaml", json.dumps(server).encode())
    write_if_changed(folder / "gossip.yaml", json.dumps(server | client).encode())
