"""The sidecar's HTTP server."""

import socket
from contextlib import ExitStack
from threading import Thread

from promstage.sidecar.server import MAX_CONNECTIONS, Server


def test_a_flood_from_one_address_does_not_close_the_connection_of_another():
    with Server(("127.0.0.1", 0), lambda request: request.reply(200, {})) as server, ExitStack() as stack:
        Thread(target=server.serve_forever, daemon=True).start()
        stack.callback(server.shutdown)
        kubelet, first, *_ = (
            stack.enter_context(socket.create_connection(server.server_address, 30, (source, 0)))
            for source in ["127.0.0.2", *["127.0.0.3"] * MAX_CONNECTIONS]
        )
        assert first.recv(1) == b""
        kubelet.sendall(b"GET / HTTP/1.1\r\n\r\n")
        assert kubelet.recv(12) == b"HTTP/1.1 200"
