"""Loopback ports that stay free until the program they are meant for binds them."""

import secrets
import socket
from collections import deque

from promstage.sandbox.errors import SandboxError

# These ports are below the range from which kernels pick the source ports of outgoing connections.
PORTS = range(20000, 32000)
CLAIMS_KEPT = 128

_claims: deque[socket.socket] = deque()


def free_port() -> int:
    """A free TCP port. This process binds the UDP port of the same number, so that no other caller picks it."""
    for _ in range(1000):
        port = secrets.choice(PORTS)
        if _claim(port):
            return port
    raise SandboxError(f"no free loopback port between {PORTS.start} and {PORTS.stop}")


def _claim(port: int) -> bool:
    claim = socket.socket(type=socket.SOCK_DGRAM)
    try:
        claim.bind(("127.0.0.1", port))
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", port))
    except OSError:
        claim.close()
        return False
    _claims.append(claim)
    if len(_claims) > CLAIMS_KEPT:
        _claims.popleft().close()
    return True
