"""Mutual TLS between promstage's pods, with the certificate that the operator issues and renews."""

import ssl
from pathlib import Path

from promstage.sidecar.volume import View, current_view

FOLDER = "/etc/promstage/tls"


class PodCertificate:
    """Its methods raise `OSError` until the operator has issued the certificate and the kubelet has delivered it."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._contexts: dict[int, tuple[View, ssl.SSLContext]] = {}

    def client(self) -> ssl.SSLContext:
        """Call this for each connection, so that a renewal takes effect."""
        return self._context(ssl.PROTOCOL_TLS_CLIENT)

    def server(self) -> ssl.SSLContext:
        """Call this for each connection, so that a renewal takes effect. It requires a client certificate."""
        return self._context(ssl.PROTOCOL_TLS_SERVER)

    def _context(self, protocol: int) -> ssl.SSLContext:
        view = current_view(self._folder)
        if protocol not in self._contexts or self._contexts[protocol][0] != view:
            context = ssl.SSLContext(protocol)
            context.verify_mode, context.minimum_version = ssl.CERT_REQUIRED, ssl.TLSVersion.TLSv1_3
            context.load_verify_locations(view.folder / "ca.crt")
            context.load_cert_chain(view.folder / "tls.crt", view.folder / "tls.key")
            self._contexts[protocol] = (view, context)
        return self._contexts[protocol][1]
