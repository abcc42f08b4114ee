"""Calls the Kubernetes API server, with the pod's service account."""

import codecs
import json
import os
import re
import ssl
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from http.client import HTTPException, HTTPResponse, HTTPSConnection
from pathlib import Path
from urllib.parse import urlencode

from kube.errors import ApiError, parse_retry_after
from kube.resources import Json

CONNECT_SECONDS = 10
# The API server usually sends a bookmark once a minute, so a watch that is silent for longer may be dead.
READ_SECONDS = 90
FAILED_REQUEST = (ApiError, OSError, HTTPException, LookupError, TypeError, ValueError)
_HEADERS = {"Accept": "application/json", "Content-Type": "application/json", "User-Agent": "promstage-sidecar"}
_CHUNK = 64 * 1024
_ITEMS = re.compile(r'"items":(?:\[|null)')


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
    tls = ssl.create_default_context(cafile=account / "ca.crt")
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


def read_list(reply: HTTPResponse) -> tuple[str, Iterator[Json]]:
    """Returns a list's resource version and items. Only one item is in memory at a time, as pods can be large."""
    reader, text = codecs.getreader("utf-8")(reply), ""
    while not _ITEMS.search(text):
        text += _read_more(reader, text)
    head, rest = _ITEMS.split(text, maxsplit=1)
    return json.loads(head + '"items":[]}')["metadata"]["resourceVersion"], _items(reader, rest)


def _items(reader: codecs.StreamReader, text: str) -> Iterator[Json]:
    decoder = json.JSONDecoder()
    while not (text := text.lstrip(",\n")).startswith(("]", "}")):
        try:
            item, end = decoder.raw_decode(text)
        except json.JSONDecodeError:
            text += _read_more(reader, text)
        else:
            text = text[end:]
            yield item


def _read_more(reader: codecs.StreamReader, so_far: str) -> str:
    more = reader.read(max(_CHUNK, len(so_far)))
    if not more:
        raise ValueError("the list was cut short")
    return more


def _error(reply: HTTPResponse) -> ApiError:
    try:
        message = str(json.loads(reply.read(_CHUNK))["message"])
    except (ValueError, LookupError, TypeError):  # A proxy or a load balancer may answer in any format.
        message = reply.reason
    wait = parse_retry_after(reply.getheader("Retry-After")) or 0
    return ApiError(reply.status, f"the API server answers {reply.status}: {message[:300]}", wait)
