"""A collector's port `reports`, reached as docs/collectors.md describes."""

import ssl
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from http.client import HTTPSConnection

from e2e.cluster import Cluster
from e2e.release import SYSTEM
from promstage.sidecar.reports import AUDIENCE, READER, TOKEN_HEADER


@contextmanager
def collector_reports(cluster: Cluster, target: str) -> Iterator[Callable[[str], bytes]]:
    """Gives a function that gets a path."""
    token = cluster.kubectl("create", "token", READER, "--namespace", SYSTEM, f"--audience={AUDIENCE}").strip()
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE

    def get(path: str) -> bytes:
        with closing(HTTPSConnection("127.0.0.1", port(), timeout=30, context=tls)) as connection:
            connection.request("GET", path, headers={TOKEN_HEADER: token})
            reply = connection.getresponse()
            body = reply.read()
        assert reply.status == 200, body
        return body

    with cluster.forwarded(SYSTEM, target, 19095) as port:
        yield get
