"""Requests to an Alertmanager on this pod's loopback."""

import ssl

import urllib3


class UnreachableError(Exception):
    """Alertmanager is down, or has not answered in time."""


class AlertmanagerApi:
    """`name` is that of the container."""

    def __init__(self, name: str, url: str, tls: ssl.SSLContext) -> None:
        self.name, self.url, self._pool = name, url, urllib3.PoolManager(ssl_context=tls, maxsize=2)

    def get(self, path: str) -> bytes:
        reply = self._request("GET", path, seconds=4)
        if reply.status != 200:
            raise UnreachableError(f"the container {self.name} answers {path} with status {reply.status}")
        return reply.data

    def is_up(self) -> bool:
        try:
            self.get("/-/healthy")
        except UnreachableError:
            return False
        return True

    def reload(self) -> str:
        """Why it refuses its config file, or empty. The text may quote a secret."""
        reply = self._request("POST", "/-/reload", seconds=60)
        if reply.status not in (200, 500):
            raise UnreachableError(f"the container {self.name} answers a reload with status {reply.status}")
        error = reply.data.decode(errors="replace").removeprefix("failed to reload config: ").strip()
        return "" if reply.status == 200 else error

    def _request(self, method: str, path: str, seconds: float) -> urllib3.BaseHTTPResponse:
        try:
            return self._pool.request(method, self.url + path, retries=False, timeout=seconds)
        except urllib3.exceptions.HTTPError as error:
            raise UnreachableError(f"the container {self.name} does not answer; see its log") from error
