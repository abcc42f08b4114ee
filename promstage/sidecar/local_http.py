"""HTTP requests to the collector, which is in the same pod."""

import ssl
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection
from select import select
from urllib.parse import urlsplit


class NotReadyError(Exception):
    """The collector is down, or cannot be used yet."""


@dataclass(frozen=True)
class LocalServer:
    """With `tls`, `url` is https. A request raises `NotReadyError`, also when the caller cannot parse the reply."""

    url: str
    tls: ssl.SSLContext | None = None
    # A handshake costs both sides more than a probe does, so one connection is kept for the next request.
    _idle: deque[HTTPConnection] = field(default_factory=deque, init=False, compare=False)

    @contextmanager
    def open(self, path: str, timeout: float = 10, headers: Mapping[str, str] | None = None) -> Iterator[HTTPResponse]:
        """Gives the reply whatever its status."""
        connection, is_reusable = self._connection(timeout), False
        try:
            connection.request("GET", urlsplit(self.url).path + path, headers=headers or {})
            with connection.getresponse() as reply:
                yield reply
                is_reusable = reply.isclosed() and not self._idle
        except (OSError, HTTPException, ValueError) as error:
            raise NotReadyError(f"the collector is not ready at {self.url}{path}: {error}") from error
        finally:
            if is_reusable:
                self._idle.append(connection)
            else:
                connection.close()

    def _connection(self, timeout: float) -> HTTPConnection:
        with suppress(IndexError):
            idle = self._idle.pop()
            if idle.sock and not select([idle.sock], [], [], 0)[0]:  # One that the server has closed can be read.
                idle.sock.settimeout(timeout)
                return idle
            idle.close()
        address = urlsplit(self.url).netloc
        if self.tls:
            return HTTPSConnection(address, timeout=timeout, context=self.tls)
        return HTTPConnection(address, timeout=timeout)

    @contextmanager
    def get(self, path: str, timeout: float = 10) -> Iterator[HTTPResponse]:
        """The text of an error reply is left out, since it may quote a secret."""
        with self.open(path, timeout) as reply:
            if reply.status != 200:
                raise ValueError(f"status {reply.status}")
            yield reply

    def check(self, path: str, timeout: float = 10) -> None:
        with self.get(path, timeout) as reply:
            reply.read()
