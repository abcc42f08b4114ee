"""The port `reports`: the sidecar's whole status and Prometheus's read API, which name every tenant on the node.

The operator and the gateway show their certificates. The commands come through the API server's pod proxy, which shows
none. They send a token of the service account `READER` instead, made for an audience that nothing else accepts.
"""

import ssl
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from threading import Lock

from kube.errors import ApiError
from kube.mutual_tls import Identity, peer_identity
from promstage.sidecar import api
from promstage.sidecar.local_http import LocalServer, NotReadyError
from promstage.sidecar.server import Request

READER = "promstage-collector-reader"
AUDIENCE = "promstage-collector"
TOKEN_HEADER = "X-Promstage-Token"  # The pod proxy removes Authorization.
_CALLERS = (Identity.OPERATOR, Identity.GATEWAY)
_TOKEN_REVIEWS = "/apis/authentication.k8s.io/v1/tokenreviews"
_REVIEW_WAIT_SECONDS = 5
# The operator asks many collectors at once, and reads their replies one after another.
_REPLY_SECONDS = 120


class Reports:
    """`prometheus` is None for a collector with no API. `namespace` is that of `READER`; without it no token counts."""

    def __init__(
        self,
        pages: Mapping[str, Callable[[], object]],
        prometheus: LocalServer | None,
        account: Path,
        namespace: str | None,
    ) -> None:
        self._pages, self._prometheus, self._account, self._namespace = pages, prometheus, account, namespace
        self._reviewing = Lock()

    def answer(self, request: Request) -> None:
        try:
            is_allowed = _caller(request) in _CALLERS or self._is_of_reader(request.headers.get(TOKEN_HEADER, ""))
        except api.FAILED_REQUEST as error:
            request.refuse(503, f"cannot check the token: {error}")
            return
        if not is_allowed:
            token = f"a token of ServiceAccount {READER} for the audience {AUDIENCE} in {TOKEN_HEADER}"
            request.refuse(403, f"this port needs the certificate of {' or '.join(_CALLERS)}, or {token}")
        elif request.path in self._pages:
            request.reply(200, self._pages[request.path]())
        elif not self._prometheus:
            request.refuse(404, "the only paths are /status and /budgets, since this collector has no API")
        elif request.path == "/metrics" or request.path.startswith("/api/v1/"):
            _relay(self._prometheus, request)
        else:
            request.refuse(404, "the only paths are /status, /budgets, /metrics and those under /api/v1/")

    def _is_of_reader(self, token: str) -> bool:
        """Reviews take turns, so that made-up tokens cannot use up the collectors' share of the API server."""
        if not token or not self._namespace:
            return False
        if not self._reviewing.acquire(timeout=_REVIEW_WAIT_SECONDS):
            raise ApiError(0, "too many tokens are waiting to be checked; try again")
        try:
            spec = {"token": token, "audiences": [AUDIENCE]}
            review = api.create(self._account, _TOKEN_REVIEWS, {"spec": spec})["status"]
        finally:
            self._reviewing.release()
        is_valid = review.get("authenticated") is True and AUDIENCE in review.get("audiences", ())
        return is_valid and review["user"]["username"] == f"system:serviceaccount:{self._namespace}:{READER}"


def _caller(request: Request) -> str:
    connection: ssl.SSLSocket = request.connection
    return peer_identity(connection.getpeercert())


def _relay(prometheus: LocalServer, request: Request) -> None:
    request.connection.settimeout(_REPLY_SECONDS)
    encoding = {"Accept-Encoding": request.headers.get("Accept-Encoding", "identity")}
    try:
        with prometheus.open(request.path, _REPLY_SECONDS, encoding) as reply:
            headers = {name: value for name in ("Content-Type", "Content-Encoding") if (value := reply.getheader(name))}
            request.stream(reply.status, headers, iter(partial(reply.read, 64 * 1024), b""))
    except NotReadyError as error:
        request.refuse(503, str(error))
