"""A stand-in for the last hop of the API server's service proxy, which reaches nothing on loopback.

Every request goes to the real API server first. One that it would have passed on to a pod then goes to `gateway_url`.
"""

import re
import ssl
from base64 import b64encode
from contextlib import closing
from http.client import HTTPConnection, HTTPSConnection
from urllib.parse import urlsplit

from tests.kube.identities import write_kubeconfig
from tests.support.front import ApiFront, QuietHandler
from tests.support.objects import resource

CERTIFIED_USER = "alice"
_PROXIED = re.compile(r"/api/v1/namespaces/[^/]+/services/[^/]+/proxy(/.*)")


def create_service(world, namespace="gmp-system"):
    """The API server deletes the Endpoints with the Service."""
    service = resource(
        "v1", "Service", namespace, "promstage-gateway", spec={"ports": [{"name": "https", "port": 9443}]}
    )
    world.create(service)
    world.api.json("POST", f"/api/v1/namespaces/{namespace}/endpoints", {"metadata": service["metadata"]})


class ServiceProxy(ApiFront):
    """`tokens` has the token of each request that was passed on."""

    def __init__(self, plane, authority, gateway_url):
        super().__init__(plane, _Handler, authority.pem)
        self.gateway_url, self.tokens = gateway_url, []
        certificate, key = authority.issue(CERTIFIED_USER)
        (plane.directory / "certified.pem").write_text(certificate + key)
        self.as_certified_user = ssl.create_default_context(cafile=plane.ca_file)
        self.as_certified_user.load_cert_chain(plane.directory / "certified.pem")
        pair = {"client-certificate-data": certificate, "client-key-data": key}
        self.certified = self.kubeconfig(
            "certified", {name: b64encode(pem.encode()).decode() for name, pem in pair.items()}
        )
        self.admin, self.restricted = (
            self.kubeconfig(each, {"token": plane.token(each)}) for each in ("admin", "restricted")
        )

    def kubeconfig(self, name, user):
        cluster = {"server": self.url, "certificate-authority": str(self.plane.ca_file)}
        return write_kubeconfig(self.plane.directory / f"{name}-{self.server_port}", cluster, user, namespace="shop")


class _Handler(QuietHandler):
    def relay(self):
        server, body = self.server, self.rfile.read(int(self.headers.get("Content-Length", 0)))
        tls = server.as_certified_user if self.connection.getpeercert() else server.plane.api.tls
        reply, content = self._send(HTTPSConnection(urlsplit(server.plane.url).netloc, context=tls), self.path, body)
        if reply.status == 503 and b"no endpoints available" in content and server.gateway_url:
            del self.headers["Authorization"]
            server.tokens.append(self.headers["X-Promstage-Token"])
            gateway = HTTPConnection(urlsplit(server.gateway_url).netloc)
            reply, content = self._send(gateway, _PROXIED.fullmatch(self.path)[1], body)
        self.send_response(reply.status)
        self.send_header("Content-Length", str(len(content)))
        if retry_after := reply.getheader("Retry-After"):
            self.send_header("Retry-After", retry_after)
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_DELETE = relay

    def _send(self, connection, path, body):
        with closing(connection):
            connection.request(self.command, path, body, dict(self.headers))
            reply = connection.getresponse()
            return reply, reply.read()
