"""A pod's own certificate, which the operator issues and renews, and the kubelet mounts."""

import ssl
from pathlib import Path

from kube.mutual_tls import Identity, RenewingContext, load_context
from promstage.sidecar.volume import View, current_view

FOLDER = "/etc/promstage/tls"


class PodCertificate:
    """Its contexts follow renewals. Connections fail until the kubelet has delivered the certificate."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._contexts: dict[tuple[int, ssl.VerifyMode], tuple[View, ssl.SSLContext]] = {}

    @property
    def is_issued(self) -> bool:
        try:
            self._current(ssl.PROTOCOL_TLS_SERVER)
        except OSError:
            return False
        return True

    def client(self, server: Identity) -> ssl.SSLContext:
        """Keep the result: aiohttp reuses a connection only for the same context."""
        return RenewingContext(lambda: self._current(ssl.PROTOCOL_TLS_CLIENT), server)

    def server(self, *, needs_client_certificate: bool = True) -> ssl.SSLContext:
        mode = ssl.CERT_REQUIRED if needs_client_certificate else ssl.CERT_NONE
        return RenewingContext(lambda: self._current(ssl.PROTOCOL_TLS_SERVER, mode))

    def server_with_optional_certificate(self) -> ssl.SSLContext:
        """It verifies a client's certificate if there is one, so the server must check every caller."""
        return RenewingContext(lambda: self._current(ssl.PROTOCOL_TLS_SERVER, ssl.CERT_OPTIONAL))

    def _current(self, protocol: int, mode: ssl.VerifyMode = ssl.CERT_REQUIRED) -> ssl.SSLContext:
        view, key = current_view(self.folder), (protocol, mode)
        if key not in self._contexts or self._contexts[key][0] != view:
            context = load_context(protocol, view.folder)
            context.verify_mode = mode
            self._contexts[key] = (view, context)
        return self._contexts[key][1]
