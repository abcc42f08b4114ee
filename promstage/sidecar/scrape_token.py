"""The token that scrapes send in place of the pod's own, which can list every pod.

A target may be a kubelet that the collector does not verify, or any URL of a trusted monitor. So it gets the token of a
service account that can read metrics and nothing else. Service discovery names no token file, and keeps the pod's.
"""

import json
from pathlib import Path
from time import monotonic

from kube.backoff import Backoff
from promstage.sidecar import api
from promstage.sidecar.files import replace_text
from promstage.sidecar.log import LoopProblem, log

POD_TOKEN_FIELD = b'"credentials_file":"/var/run/secrets/kubernetes.io/serviceaccount/token"'
# The operator knows this error by its first words.
_CANNOT_GET_TOKEN = "cannot get the token for scrapes"
LIFETIME_SECONDS = 3600
# The rest of a token's lifetime covers an outage of the API server.
_RENEW_AFTER = 1 / 4


class ScrapeToken:
    """Keeps `token` and `ca.crt` in `folder`, which can so be mounted in place of a service account's."""

    def __init__(self, pod_account: Path, scrape_account: tuple[str, str], folder: Path) -> None:
        self._pod_account, (self._namespace, self._name), self._folder = pod_account, scrape_account, folder
        self._field = b'"credentials_file":%b' % json.dumps(str(folder / "token")).encode()
        self._due_at, self._retry = 0.0, Backoff(1, 30)
        self.problem = LoopProblem()

    def filled_in(self, piece: bytes) -> bytes:
        return piece.replace(POD_TOKEN_FIELD, self._field)

    def create_file(self) -> None:
        """The OpenTelemetry Collector exits on a missing file. An empty one fails only the scrapes that need it."""
        self._folder.mkdir(exist_ok=True)
        (self._folder / "token").touch()

    def step(self) -> None:
        if monotonic() < self._due_at:
            return
        try:
            wait = self._renew() * _RENEW_AFTER
        except api.FAILED_REQUEST as error:
            self.problem.set(f"{_CANNOT_GET_TOKEN}, that of ServiceAccount {self._namespace}/{self._name}: {error}")
            wait = self._retry.next()
        else:
            self.problem.set(None)
            self._retry.reset()
        self._due_at = monotonic() + wait

    def _renew(self) -> int:
        """Returns the lifetime, which the API server may have shortened. A collector reads the file for each scrape."""
        replace_text(self._folder / "ca.crt", (self._pod_account / "ca.crt").read_text())
        path = f"/api/v1/namespaces/{self._namespace}/serviceaccounts/{self._name}/token"
        granted = api.create(self._pod_account, path, {"spec": {"expirationSeconds": LIFETIME_SECONDS}})
        replace_text(self._folder / "token", granted["status"]["token"])
        log("info", "wrote the token for scrapes", expires=granted["status"]["expirationTimestamp"])
        return int(granted["spec"]["expirationSeconds"])
