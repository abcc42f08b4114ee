"""The few HTTP requests that the sandbox makes of its own servers."""

import json
import ssl
from dataclasses import dataclass
from typing import Any

import urllib3

from promstage.sandbox.errors import SandboxError


class RequestError(SandboxError):
    """`status` is None when no answer came."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True)
class Client:
    url: str
    token: str | None = None
    tls: ssl.SSLContext | None = None

    def json(self, method: str, path: str, body: object = None) -> Any:
        """Send and receive JSON. A PATCH is a merge patch."""
        return json.loads(self._send(method, path, body))

    def answers(self, path: str) -> bool:
        try:
            self._send("GET", path, None)
        except RequestError:
            return False
        return True

    def _send(self, method: str, path: str, body: object) -> bytes:
        headers = {"Content-Type": "application/merge-patch+json" if method == "PATCH" else "application/json"}
        if self.token:
            headers["Authorization"] = f"Bearer {self.token}"
        content = None if body is None else json.dumps(body)
        try:
            with urllib3.PoolManager(ssl_context=self.tls, retries=False, timeout=30) as pool:
                reply = pool.request(method, self.url + path, content, headers=headers)
        except urllib3.exceptions.HTTPError as error:
            raise RequestError(f"{method} {self.url}{path}: {error}") from error
        if reply.status >= 300:
            raise RequestError(f"{method} {self.url}{path}: {reply.status} {reply.data.decode()}", reply.status)
        return reply.data
