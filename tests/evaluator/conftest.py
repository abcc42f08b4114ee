import json
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from promstage.sandbox.processes import Processes


@pytest.fixture
def processes():
    with closing(Processes()) as processes:
        yield processes
        for path in processes.directory.glob("*.log"):
            print(path.stem, path.read_text()[-2500:])  # pytest shows it for a failed test.


@pytest.fixture
def receiver():
    """Keeps the alerts that it gets as an Alertmanager or as a webhook, each with the request's path and headers."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            request = {"path": self.path, "headers": dict(self.headers)}
            server.alerts += (each | request for each in (body if isinstance(body, list) else body["alerts"]))
            self.send_response(200)
            self.end_headers()

        def log_message(self, *_):
            pass

    def named(name, path=""):
        return [each for each in server.alerts if each["labels"]["alertname"] == name and each["path"].startswith(path)]

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.alerts, server.named = [], named
        server.entry = {"namespace": "ops", "name": "main", "port": server.server_port}
        Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()
