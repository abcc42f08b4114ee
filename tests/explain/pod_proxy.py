"""A stand-in for the API server's pod proxy, which does not serve pods on loopback. All else goes to the real one."""

import re
import ssl
from contextlib import closing
from http.client import HTTPConnection, HTTPSConnection
from urllib.parse import unquote, urlsplit

from tests.support.front import ApiFront, QuietHandler

_PROXIED = re.compile(r"/api/v1/namespaces/[^/]+/pods/([^/]+)/proxy(/.*)")


class PodProxy(ApiFront):
    """`ports` has the port of each [https:]POD:PORT that it serves. `aliases` are replaced in what they answer."""

    def __init__(self, plane):
        super().__init__(plane, _Handler)
        self.ports, self.aliases = {}, {}
        self.tenant_kubeconfig = plane.kubeconfig("restricted", server=self.url)
        self.kubeconfig = plane.kubeconfig(server=self.url)


class _Handler(QuietHandler):
    def do_GET(self):
        plane = self.server.plane
        proxied = _PROXIED.fullmatch(self.path)
        if proxied and unquote(proxied[1]) in self.server.ports:
            status, body = _get(_to_pod(unquote(proxied[1]), self.server.ports), proxied[2], self._passed_on())
            for old, new in self.server.aliases.items():
                body = body.replace(old.encode(), new.encode())
        else:
            real = HTTPSConnection("127.0.0.1", urlsplit(plane.url).port, context=plane.api.tls)
            sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            headers = {name: self.headers[name] for name in ("Authorization", "Content-Type") if name in self.headers}
            status, body = _get(real, self.path, headers, self.command, sent or None)
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_POST(self):
        self.do_GET()

    def _passed_on(self):
        return {name: value for name, value in self.headers.items() if name != "Authorization"}


def _to_pod(name, ports):
    """As the API server, it shows no certificate and verifies none."""
    if not name.startswith("https:"):
        return HTTPConnection("127.0.0.1", ports[name])
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE
    return HTTPSConnection("127.0.0.1", ports[name], context=tls)


def _get(connection, path, headers, method="GET", body=None):
    with closing(connection):
        connection.request(method, path, body, headers)
        reply = connection.getresponse()
        return reply.status, reply.read()
