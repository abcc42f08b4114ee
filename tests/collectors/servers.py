"""HTTP servers on loopback that stand for an application or a store."""

from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from types import SimpleNamespace

from prometheus_client.exposition import choose_encoder

TEXT = "text/plain; version=0.0.4"


@contextmanager
def serving(answer, status=200, tls=None):
    """`answer` takes a request, and returns the Content-Type (or None) and the body of the reply.

    `status` is a number, or a function that takes the request and returns one.
    """
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            request = SimpleNamespace(path=self.path, headers=self.headers, body=body)
            content_type, reply = answer(request)
            requests.append(request)
            self.send_response(status(request) if callable(status) else status)
            if content_type:
                self.send_header("Content-Type", content_type)
            self.send_header("Content-Length", str(len(reply)))
            self.end_headers()
            self.wfile.write(reply)

        def do_POST(self):
            self.do_GET()

        def do_CONNECT(self):
            self.do_GET()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            accept = server.get_request
            server.get_request = lambda: _encrypted(tls, *accept())
        Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield SimpleNamespace(
                port=server.server_port, url=f"http://127.0.0.1:{server.server_port}", requests=requests
            )
        finally:
            server.shutdown()


def _encrypted(tls, connection, address):
    """Each connection is wrapped by itself, so that a context which follows renewals can do so."""
    return tls.wrap_socket(connection, server_side=True), address


def fixed(body, content_type=TEXT):
    return lambda _: (content_type, body.encode())


def client_library(registry):
    """The official Python client chooses the format and the spelling of names from the Accept header."""

    def answer(request):
        encode, content_type = choose_encoder(request.headers["Accept"])
        return content_type, encode(registry)

    return answer
