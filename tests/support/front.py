"""What the stand-ins for the API server's pod proxy and service proxy share."""

import ssl
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread


class ApiFront(ThreadingHTTPServer):
    """It serves with the API server's certificate. With `client_ca`, a caller may show one of its own."""

    def __init__(self, plane, handler, client_ca=None):
        super().__init__(("127.0.0.1", 0), handler)
        self.plane, self.url = plane, f"https://127.0.0.1:{self.server_port}"
        tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cadata=client_ca)
        tls.load_cert_chain(plane.directory / "server.crt", plane.directory / "server.key")
        if client_ca:
            tls.verify_mode, tls.verify_flags = ssl.CERT_OPTIONAL, ssl.VERIFY_DEFAULT
        self.socket = tls.wrap_socket(self.socket, server_side=True)

    def __enter__(self):
        Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class QuietHandler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        """A failed test shows the command's output, which says more."""
