from base64 import b64decode
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import StreamRequestHandler, ThreadingTCPServer
from threading import Thread

import pytest

from tests.alertmanager.conftest import processes, webhook  # noqa: F401


def _serving(server):
    with server:
        server.received, server.address = [], f"127.0.0.1:{server.server_address[1]}"
        server.url, server.daemon_threads = f"http://{server.address}/", True
        Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.shutdown()


class _Recorder(BaseHTTPRequestHandler):
    """It keeps the path and the whole text of each request."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        self.server.received.append((self.path, f"{self.requestline}\n{self.headers}{body}"))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"ok")

    def do_GET(self):
        self.do_POST()

    def log_message(self, *_):
        pass


class _Smtp(StreamRequestHandler):
    """It offers a login, and keeps what the client sends as one."""

    def handle(self):
        self.wfile.write(b"220 ready\r\n")
        self.rfile.readline()
        self.wfile.write(b"250-hello\r\n250 AUTH PLAIN\r\n")
        self.server.received.append(b64decode(self.rfile.readline().removeprefix(b"AUTH PLAIN ")).decode())
        self.wfile.write(b"535 no\r\n")


@pytest.fixture
def tenant_server():
    yield from _serving(ThreadingHTTPServer(("127.0.0.1", 0), _Recorder))


@pytest.fixture
def admin_server():
    yield from _serving(ThreadingHTTPServer(("127.0.0.1", 0), _Recorder))


@pytest.fixture
def tenant_mail():
    yield from _serving(ThreadingTCPServer(("127.0.0.1", 0), _Smtp))


@pytest.fixture
def admin_mail():
    yield from _serving(ThreadingTCPServer(("127.0.0.1", 0), _Smtp))
