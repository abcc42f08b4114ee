"""The HTTP server of the sidecar's ports. `Request` takes GET alone, and closes the connection after it."""

import json
import socket
import ssl
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from threading import Lock
from typing import Any

# Each connection takes a thread. The address that has most loses its oldest, so that no pod can lock the kubelet out.
MAX_CONNECTIONS = 64


class Request(BaseHTTPRequestHandler):
    server: "Server"
    protocol_version = "HTTP/1.1"
    timeout = 5
    has_reply = False

    def do_GET(self) -> None:
        self.server.answer(self)

    def reply(self, status: int, content: object) -> None:
        body = json.dumps(content).encode()
        self._begin(status, {"Content-Type": "application/json", "Content-Length": str(len(body))})
        self.wfile.write(body)

    def refuse(self, status: int, message: str) -> None:
        """Once a reply has begun, only its missing end tells the caller of the failure."""
        if not self.has_reply:
            self.reply(status, {"error": message})

    def stream(self, status: int, headers: Mapping[str, str], blocks: Iterable[bytes]) -> None:
        self._begin(status, {**headers, "Transfer-Encoding": "chunked"})
        for block in filter(None, blocks):
            self.wfile.write(b"%x\r\n%b\r\n" % (len(block), block))
        self.wfile.write(b"0\r\n\r\n")

    def _begin(self, status: int, headers: Mapping[str, str]) -> None:
        self.has_reply = True
        self.send_response(status)
        for name, value in {**headers, "Connection": "close"}.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_: object) -> None:
        """Requests are not logged, since the kubelet's probes would fill the log."""


Answer = Callable[[Request], None]


def by_path(routes: Mapping[str, Answer]) -> Answer:
    def answer(request: Request) -> None:
        if route := routes.get(request.path.partition("?")[0]):
            route(request)
        else:
            request.refuse(404, f"the only paths on this port are {', '.join(routes)}")

    return answer


class Server(ThreadingTCPServer):
    """Raises `OSError` if it cannot listen."""

    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = MAX_CONNECTIONS

    def __init__(
        self,
        address: tuple[str, int],
        answer: Answer,
        tls: ssl.SSLContext | None = None,
        handler: type[Request] = Request,
    ) -> None:
        host, _ = address
        if ":" in host or (not host and socket.has_dualstack_ipv6()):  # A pod's only address may be IPv6.
            self.address_family = socket.AF_INET6
        self.answer, self._tls = answer, tls
        self._connections: dict[socket.socket, str] = {}
        self._lock = Lock()
        super().__init__(address, handler)

    def get_request(self) -> tuple[socket.socket, Any]:
        connection, address = super().get_request()
        if self._tls:
            with connection as plain:  # The handshake happens on the first read, in the connection's own thread.
                connection = self._tls.wrap_socket(plain, server_side=True, do_handshake_on_connect=False)
        with self._lock:
            self._connections[connection] = address[0]
            if len(self._connections) > MAX_CONNECTIONS:
                [(busiest, _)] = Counter(self._connections.values()).most_common(1)
                oldest = next(each for each, host in self._connections.items() if host == busiest)
                del self._connections[oldest]
                with suppress(OSError):  # SSLSocket's own method would switch TLS off under the thread that uses it.
                    socket.socket.shutdown(oldest, socket.SHUT_RDWR)
        return connection, address

    def shutdown_request(self, request: Any) -> None:
        with self._lock:
            self._connections.pop(request, None)
        super().shutdown_request(request)

    def handle_error(self, *_: object) -> None:
        """A client that hangs up would otherwise put a traceback among the JSON lines."""
