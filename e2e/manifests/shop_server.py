"""The scraped application.

`shop_caller` says whose credentials the request had. `shop_scrapes` counts requests for this path, by client.
At /numbered, `shop_number` is the number of the request.
"""

import ssl
from base64 import b64encode
from collections import Counter, defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

CALLERS = {
    "Bearer first-token-value": "first",
    "Bearer second-token-value": "second",
    "Basic " + b64encode(b"scraper:basic-password-value").decode(): "scraper",
}
HISTOGRAM = [
    "# TYPE shop_wait histogram",
    'shop_wait_bucket{le="1"} 1',
    'shop_wait_bucket{le="+Inf"} 1',
    "shop_wait_sum 1",
    "shop_wait_count 1",
]
SCRAPES: dict[str, Counter[str]] = defaultdict(Counter)


class Open(BaseHTTPRequestHandler):
    def caller(self) -> str | None:
        return "anyone"

    def do_GET(self) -> None:
        caller = self.caller()
        if caller is None:
            self.send_error(401)
            return
        self.send_response(200)
        self.send_header("Content-Type", "text/plain; version=0.0.4")
        self.end_headers()
        scrapes = SCRAPES[self.path]
        scrapes[self.client_address[0]] += 1
        lines = ["shop_orders_total 42", f'shop_caller{{name="{caller}"}} 1']
        lines += HISTOGRAM
        lines += [f'shop_scrapes{{client="{client}"}} {count}' for client, count in list(scrapes.items())]
        lines += [f"shop_number {scrapes.total()}"] * (self.path == "/numbered")
        self.wfile.write("".join(f"{line}\n" for line in lines).encode())

    def log_message(self, *_: object) -> None:
        pass


class Guarded(Open):
    def caller(self) -> str | None:
        return CALLERS.get(self.headers.get("Authorization", ""))


class Certified(Open):
    def caller(self) -> str | None:
        return self.connection.getpeercert()["subjectAltName"][0][1]


def mutual_tls_server() -> ThreadingHTTPServer:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("/tls/tls.crt", "/tls/tls.key")
    context.load_verify_locations("/tls/ca.crt")
    context.verify_mode = ssl.CERT_REQUIRED
    server = ThreadingHTTPServer(("", 8443), Certified)
    server.socket = context.wrap_socket(server.socket, server_side=True)
    return server


if __name__ == "__main__":
    for server in mutual_tls_server(), ThreadingHTTPServer(("", 8081), Guarded), ThreadingHTTPServer(("", 8080), Open):
        Thread(target=server.serve_forever).start()
