"""Calls the Kubernetes API server, with the pod's service account."""

import json
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from http.client import HTTPException, HTTPResponse, HTTPSConnection
from pathlib import Path
from urllib.parse import urlencode

from kube.errors import ApiError, parse_retry_after
from kube.resources import Json
from promstage.sidecar.trust import trusting

CONNECT_SECONDS = 10
# The API server usually sends a bookmark once a minute, so a watch that is silent for longer may be dead.
READ_SECONDS = 90
FAILED_REQUEST = (ApiError, OSError, HTTPException, LookupError, TypeError, ValueError)
_HEADERS = {"Accept": "application/json", "Content-Type": "application/json", "User-Agent": "promstage-sidecar"}
_CHUNK = 64 * 1024


def get(account: Path, path: str, query: dict[str, str]) -> AbstractContextManager[HTTPResponse]:
    return _request(account, "GET", f"{path}?{urlencode(query)}", None, READ_SECONDS)


def create(account: Path, path: str, obj: Json) -> Json:
    """Raises one of `FAILED_REQUEST`."""
    with _request(account, "POST", path, json.dumps(obj), CONNECT_SECONDS) as reply:
        return dict(json.load(reply))


@contextmanager
def _request(account: Path, method: str, path: str, body: str | None, read_seconds: float) -> Iterator[HTTPResponse]:
    """The token and the CA are read for each request, since the kubelet rotates them."""
    token = (account / "token").read_text().strip()
    tls = trusting(account / "ca.crt")
    host, port = os.environ["KUBERNETES_SERVICE_HOST"], int(os.environ.get("KUBERNETES_SERVICE_PORT", "443"))
    headers = {"Authorization": f"Bearer {token}", **_HEADERS}
    with closing(HTTPSConnection(host, port, timeout=CONNECT_SECONDS, context=tls)) as connection:
        connection.connect()
        connection.sock.settimeout(read_seconds)
        connection.request(method, path, body, headers)
        with connection.getresponse() as reply:
            if reply.status not in (200, 201):
                raise _error(reply)
            yield reply


def _error(reply: HTTPResponse) -> ApiError:
    try:
        message = str(json.loads(reply.read(_CHUNK))["message"])
    except (ValueError, LookupError, TypeError):  # A proxy or a load balancer may answer in any format.
        message = reply.reason
    wait = parse_retry_after(reply.getheader("Retry-After")) or 0
    return ApiError(reply.status, f"the API server answers {reply.status}: {message[:300]}", wait)
