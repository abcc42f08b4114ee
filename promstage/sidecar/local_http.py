"""HTTP requests to another program in the same pod."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from http.client import HTTPConnection, HTTPException, HTTPResponse
from urllib.parse import urlsplit


class NotReadyError(Exception):
    """The program is down, or cannot be used yet."""


class RefusedError(NotReadyError):
    """The program answered with an error. Its text is left out, since it may quote a secret."""


@contextmanager
def request(program: str, method: str, url: str, timeout: float = 10) -> Iterator[HTTPResponse]:
    """Raises `NotReadyError`, also when the caller cannot read or parse the reply."""
    parts = urlsplit(url)
    not_ready = f"{program} is not ready at {url.partition('?')[0]}"
    try:
        with closing(HTTPConnection(parts.netloc, timeout=timeout)) as connection:
            connection.request(method, parts.path + (parts.query and f"?{parts.query}"))
            with connection.getresponse() as reply:
                if reply.status != 200:
                    raise RefusedError(f"{not_ready}: status {reply.status}")
                yield reply
    except (OSError, HTTPException, ValueError) as error:
        raise NotReadyError(f"{not_ready}: {error}") from error


def call(program: str, method: str, url: str) -> bytes:
    with request(program, method, url) as reply:
        return reply.read()
