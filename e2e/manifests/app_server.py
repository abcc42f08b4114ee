"""An application whose /metrics fails once /tmp/broken exists. It is also a webhook, which prints what it is sent."""

from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from pathlib import Path

SCRAPES = count()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        if self.path == "/counted":
            self.reply(f"app_scrapes_total {next(SCRAPES)}\n".encode())
        elif self.path == "/parts":  # More than one request holds: Thanos refuses only samples that collide across two.
            self.reply("".join(f'app_parts{{part="{part}"}} {part}\n' for part in range(10_500)).encode())
        elif self.path == "/keeps-token":
            Path("/tmp/authorization").write_text(self.headers.get("Authorization", ""))
            self.reply(b"")
        elif self.path != "/metrics":
            self.send_error(404)
        elif Path("/tmp/broken").exists():
            self.send_error(500)
        else:
            self.reply(b"app_orders_total 42\n")

    def do_POST(self) -> None:
        print(self.rfile.read(int(self.headers["Content-Length"])).decode().strip(), flush=True)
        self.reply(b"")

    def reply(self, body: bytes) -> None:
        self.send_response(200)
        self.send_header("Content-Type", "text/plain; version=0.0.4")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass


if __name__ == "__main__":
    ThreadingHTTPServer(("", 8080), Handler).serve_forever()
