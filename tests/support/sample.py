"""A target to scrape: a server with a few series, which records its requests."""

import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from typing import Self

SERIES = """\
# HELP sample_info The sample application.
# TYPE sample_info gauge
sample_info{{version="1.0"}} 1
# HELP sample_requests_total Requests served.
# TYPE sample_requests_total counter
sample_requests_total{{code="200"}} {served}
sample_requests_total{{code="500"}} 0
# HELP sample_time_seconds The application's clock.
# TYPE sample_time_seconds gauge
sample_time_seconds {now:.0f}
"""


class SampleServer:
    """Serves the series on any path. `requests` has the path and the Authorization header of each request."""

    def __enter__(self) -> Self:
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.requests = self.requests = list[tuple[str, str | None]]()
        self.port = self._server.server_port
        Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()


class _Server(ThreadingHTTPServer):
    requests: list[tuple[str, str | None]]


class _Handler(BaseHTTPRequestHandler):
    server: _Server

    def do_GET(self) -> None:
        self.server.requests.append((self.path, self.headers["Authorization"]))
        body = SERIES.format(served=len(self.server.requests), now=time.time()).encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/plain; version=0.0.4")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        """Log nothing, because scrapes would fill the demo's terminal."""
