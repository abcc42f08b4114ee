"""Mutual TLS between promstage's pods. It needs only the standard library, because a node's sidecar uses it."""

import ssl
from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import Any, Self

# OpenSSL's X509_V_FLAG_IGNORE_CRITICAL. The collectors' certificate has a critical extension that no verifier knows.
_IGNORE_UNKNOWN_EXTENSIONS = 0x10


class Identity(StrEnum):
    """The name in each certificate. Peers verify it in place of the pod's address."""

    OPERATOR = "promstage-operator"
    COLLECTOR = "promstage-collector"
    STORE = "promstage-store"
    EVALUATOR = "promstage-evaluator"
    ALERTMANAGER = "promstage-alertmanager"
    GATEWAY = "promstage-gateway"


def load_context(protocol: int, folder: Path) -> ssl.SSLContext:
    """It accepts every certificate of the CA, so a server must also check the client with `peer_identity`."""
    context = ssl.SSLContext(protocol)
    context.verify_mode, context.minimum_version = ssl.CERT_REQUIRED, ssl.TLSVersion.TLSv1_3
    context.verify_flags |= _IGNORE_UNKNOWN_EXTENSIONS
    context.load_verify_locations(folder / "ca.crt")
    context.load_cert_chain(folder / "tls.crt", folder / "tls.key")
    return context


def peer_identity(certificate: dict[str, Any] | None) -> str:
    """Takes the result of `getpeercert`. It is empty for a peer that sent no certificate."""
    return next((name for kind, name in (certificate or {}).get("subjectAltName", ()) if kind == "DNS"), "")


class RenewingContext(ssl.SSLContext):
    """Makes each connection with the context that `current` returns, so a session or a listener follows renewals.

    With `server`, it is a client's, and it verifies that name whatever the address. `current` may raise `OSError`.
    """

    def __new__(cls, current: Callable[[], ssl.SSLContext], server: Identity | None = None) -> Self:
        return super().__new__(cls, ssl.PROTOCOL_TLS_CLIENT if server else ssl.PROTOCOL_TLS_SERVER)

    def __init__(self, current: Callable[[], ssl.SSLContext], server: Identity | None = None) -> None:
        self._current, self._server_name = current, server and server.value

    def wrap_bio(self, incoming: ssl.MemoryBIO, outgoing: ssl.MemoryBIO, *_: Any, **__: Any) -> ssl.SSLObject:
        return self._current().wrap_bio(incoming, outgoing, not self._server_name, self._server_name)

    def wrap_socket(self, sock: Any, *_: Any, do_handshake_on_connect: bool = True, **__: Any) -> ssl.SSLSocket:
        return self._current().wrap_socket(
            sock, not self._server_name, do_handshake_on_connect, server_hostname=self._server_name
        )
