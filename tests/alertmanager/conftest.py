import json
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread

import pytest

from promstage.sandbox.processes import Processes


@pytest.fixture
def processes():
    with closing(Processes()) as processes:
        yield processes
        for path in sorted(processes.directory.glob("*.log")):
            print(path.stem, path.read_text()[-3000:])  # pytest shows it for a failed test.


@pytest.fixture
def webhook():
    """It answers with `status`, and only while `is_answering` is set. `received` has what it has accepted."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body, status = json.loads(self.rfile.read(int(self.headers["Content-Length"]))), server.status
            server.is_answering.wait()
            if status == 200:
                server.received.append(body)
            self.send_response(status)
            self.end_headers()
            self.wfile.write(b"ok")

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.received, server.status, server.is_answering = [], 200, Event()
        server.url = f"http://127.0.0.1:{server.server_port}/"
        server.is_answering.set()
        Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.is_answering.set()
        server.shutdown()
