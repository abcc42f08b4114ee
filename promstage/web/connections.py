"""Limits the connections from one address, so that one pod cannot fill a server's memory before it is even checked."""

import socket
from typing import Any, Self
from weakref import WeakKeyDictionary

MOST_PER_ADDRESS = 256
# The containers of the same pod have no limit: Thanos Rule opens a connection for each group that it evaluates.
_OWN_POD = "127.0.0.1"


class LimitedListener(socket.socket):
    """asyncio has no hook between accepting a connection and starting TLS on it, other than the socket's `accept`."""

    _accepted: WeakKeyDictionary[socket.socket, str]

    @classmethod
    def on(cls, host: str | None, port: int) -> Self:
        """With no host it listens on every address, of both families where the node has IPv6."""
        is_dual = not host and socket.has_dualstack_ipv6()
        family = socket.AF_INET6 if is_dual or ":" in (host or "") else socket.AF_INET
        listener = cls(fileno=socket.create_server((host or "", port), family=family, dualstack_ipv6=is_dual).detach())
        listener._accepted = WeakKeyDictionary()
        return listener

    def accept(self) -> tuple[socket.socket, Any]:
        connection, address = super().accept()
        is_open = (each.fileno() >= 0 for each, host in self._accepted.items() if host == address[0])
        if address[0] != _OWN_POD and sum(is_open) >= MOST_PER_ADDRESS:
            connection.close()
            raise ConnectionAbortedError
        self._accepted[connection] = address[0]
        return connection, address
