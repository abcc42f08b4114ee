"""HTTP requests to the collector, which is in the same pod."""

import ssl
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection
from urllib.parse import urlsplit


class NotReadyError(Exception):
    """The collector is down, or cannot be used yet."""


@dataclass(frozen=True)
class LocalServer:
    """With `tls`, `url` is https. A request raises `NotReadyError`, also when the caller cannot parse the reply."""

    url: str
    tls: ssl.SSLContext | None = None

    @contextmanager
    def open(self, path: str, timeout: float = 10, headers: Mapping[str, str] | None = None) -> Iterator[HTTPResponse]:
        """Gives the reply whatever its status."""
        url = urlsplit(self.url)
        if self.tls:
            connection: HTTPConnection = HTTPSConnection(url.netloc, timeout=timeout, context=self.tls)
        else:
            connection = HTTPConnection(url.netloc, timeout=timeout)
        try:
            with closing(connection):
                connection.request("GET", url.path + path, headers=headers or {})
                with connection.getresponse() as reply:
                    yield reply
        except (OSError, HTTPException, ValueError) as error:
            raise NotReadyError(f"the collector is not ready at {self.url}{path}: {error}") from error

    @contextmanager
    def get(self, path: str, timeout: float = 10) -> Iterator[HTTPResponse]:
        """The text of an error reply is left out, since it may quote a secret."""
        with self.open(path, timeout) as reply:
            if reply.status != 200:
                raise ValueError(f"status {reply.status}")
            yield reply

    def check(self, path: str) -> None:
        with self.get(path) as reply:
            reply.read()
