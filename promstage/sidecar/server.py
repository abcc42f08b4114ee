"""Runs the sidecar's loops, and serves /status and /healthz."""

import json
import socket
from collections.abc import Callable, Mapping
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer

from promstage.sidecar.log import log
from promstage.sidecar.loop import Loop

Routes = Mapping[str, Callable[[], tuple[int, object]]]
"""For each path, a function that gives the status code and the content of the reply."""


def serve(address: tuple[str, int], loops: list[Loop], status: Callable[[], object], more: Routes | None = None) -> int:
    """Returns an exit code if it cannot listen, and otherwise runs for ever."""

    def health() -> tuple[int, object]:
        is_alive = all(map(Loop.is_healthy, loops))
        return 200 if is_alive else 503, {"alive": is_alive}

    try:
        server = _Server(address, {**(more or {}), "/status": lambda: (200, status()), "/healthz": health})
    except OSError as error:
        log("error", f"cannot listen on port {address[1]}: {error}; choose another with --listen")
        return 1
    for loop in loops:
        loop.start()
    server.serve_forever()
    return 0


class _Server(ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True

    def __init__(self, address: tuple[str, int], routes: Routes) -> None:
        host, _ = address
        if ":" in host or (not host and socket.has_dualstack_ipv6()):  # A pod's only address may be IPv6.
            self.address_family = socket.AF_INET6
        self.routes = routes
        super().__init__(address, _Handler)

    def handle_error(self, *_: object) -> None:
        """A client that hangs up would otherwise put a traceback among the JSON lines."""


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    timeout = 5

    def do_GET(self) -> None:
        if route := self.server.routes.get(self.path):
            self._reply(*route())
        else:
            self._reply(404, {"error": f"the only paths are {', '.join(self.server.routes)}"})

    def _reply(self, status: int, content: object) -> None:
        body = json.dumps(content).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        """Requests are not logged, since the kubelet's probes would fill the log."""
