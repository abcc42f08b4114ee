"""Makes Prometheus answer its sidecar alone. Loopback is not enough, because a monitor can aim a scrape at it.

The certificate is made in the pod and never leaves it, so it needs no renewal. The collectors' shared one cannot serve:
Go refuses it, and its CA also signs for other pods. Only the init container imports this module and its library.
"""

import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cluster.certificates.pki import CERTIFICATE, KEY, bundle, issue, new_ca
from kube.mutual_tls import Identity

_LIFETIME = timedelta(days=50 * 365)
_SERVER = {
    "cert_file": CERTIFICATE,
    "key_file": KEY,
    "client_ca_file": "ca.crt",
    "client_auth_type": "RequireAndVerifyClientCert",
    "min_version": "TLS13",
}


def write_web_config(path: Path) -> None:
    """Writes the file for Prometheus's --web.config.file, and beside it the certificate of both ends."""
    now = datetime.now(UTC)
    ca = new_ca(now, _LIFETIME)
    pair = issue(ca, [Identity.COLLECTOR.value], now, _LIFETIME, for_go=True)
    path.parent.mkdir(exist_ok=True)
    for name, content in {"ca.crt": bundle([ca.certificate]), **pair.files()}.items():
        path.with_name(name).write_bytes(content)
    path.write_text(json.dumps({"tls_server_config": _SERVER}))
