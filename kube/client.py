"""Requests to the API server, as JSON."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlencode

import aiohttp
import orjson
from aiohttp.http import HttpProcessingError

from kube.credential import Credential
from kube.decoding import decode, decode_lines
from kube.errors import ApiError, NoCluster, NoCredentials, ProxiedError, parse_retry_after
from kube.kubeconfig import load_access
from kube.resources import Json

if TYPE_CHECKING:
    from kube.authenticator import Authenticator
    from kube.connection import Connection

MERGE_PATCH = "application/merge-patch+json"
JSON_PATCH = "application/json-patch+json"
METADATA = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1"
METADATA_LIST = METADATA.replace("Metadata;", "MetadataList;")
PAGE_SIZE = 500
_JSON = "application/json"
_FORM = "application/x-www-form-urlencoded"
_REPLY_SECONDS = 10
_PAGE_SECONDS = 30
# Through pods/proxy, any pod can write the body of an error.
_MAX_ERROR_BYTES = 4 * 2**20
# The number of times that kubectl repeats a request which the server asks it to repeat.
KUBECTL_RETRIES = 10
Headers = Sequence[tuple[str, str]]


class Client:
    """A request is repeated once with a renewed credential, and up to `retries` times after a Retry-After header."""

    def __init__(
        self, connection: "Connection", authenticator: "Authenticator", namespace: str, agent: str, retries: int
    ) -> None:
        self.host, self.namespace = connection.host, namespace
        self.may_write: Callable[[], bool] = lambda: True
        self._connection, self._authenticator, self._agent, self._retries = connection, authenticator, agent, retries

    async def get(self, path: str) -> Json | None:
        try:
            return await self.request("GET", path)
        except ApiError as error:
            if error.status != 404:
                raise
            return None

    async def pages(self, path: str, accept: str = _JSON, **selectors: str) -> AsyncIterator[Json]:
        """The pages of one consistent list. It raises 410 when its `continue` token has expired."""
        query = {"limit": str(PAGE_SIZE), **selectors}
        while True:
            page = decode(await self.read("GET", f"{path}?{urlencode(query)}", accept=accept, seconds=_PAGE_SECONDS))
            yield page
            token = page["metadata"].get("continue")
            if not token:
                return
            query["continue"] = token

    async def list(self, path: str, **selectors: str) -> list[Json]:
        return [item async for page in self.pages(path, **selectors) for item in page["items"]]

    async def write(self, method: str, path: str, body: object, media: str = _JSON) -> Json:
        """Returns the metadata of what was written. The rest of the object is not sent back."""
        accept = _JSON if method == "DELETE" else METADATA
        metadata: Json = (await self.store(method, path, body, media, accept))["metadata"]
        return metadata

    async def store(self, method: str, path: str, body: object, media: str = _JSON, accept: str = _JSON) -> Json:
        """Writes, and returns the object as the API server stored it."""
        if not self.may_write():
            raise ApiError(0, "this replica no longer holds the lease")
        stored = decode(await self.read(method, path, body, media, accept))
        stored.setdefault("metadata", {}).pop("managedFields", None)
        return stored

    async def request(self, method: str, path: str, body: object = None, accept: str = _JSON) -> Json:
        return decode(await self.read(method, path, body, accept=accept))

    async def read(
        self,
        method: str,
        path: str,
        body: object = None,
        media: str = _JSON,
        accept: str = "*/*",
        seconds: float = _REPLY_SECONDS,
        limit: int | None = None,
        headers: Headers = (),
    ) -> bytes:
        """A reply of more than `limit` bytes raises 413. No redirect is followed."""
        with self._as_api_error():
            async with self._open(method, path, body, media, accept, seconds, None, headers) as reply:
                return await (reply.read() if limit is None else _read_within(reply, limit))

    async def read_proxied(
        self, method: str, path: str, headers: Headers, body: object, form: Json | None, seconds: float, limit: int
    ) -> bytes:
        """As `read`, from a program behind the API server's proxy, which passes `headers` on.

        That program's errors raise `ProxiedError` at once, so its 401 renews no credential and its 429 is not repeated.
        """
        media = _FORM if form else _JSON
        with self._as_api_error():
            async with self._open(
                method, path, body, media, _JSON, seconds, None, headers, form, is_proxied=True
            ) as reply:
                return await _read_within(reply, limit)

    @asynccontextmanager
    async def stream(self, path: str, silence: float, accept: str = _JSON) -> AsyncIterator[AsyncIterator[Json]]:
        """The objects of a watch. It fails after `silence` seconds without a byte."""
        with self._as_api_error():
            async with self._open("GET", path, None, _JSON, accept, _REPLY_SECONDS, silence) as reply:
                yield decode_lines(reply.content.iter_any())

    async def headers(self) -> Headers:
        """The headers that identify the user now, for requests on a connection from `open_tls`."""
        return self._identity(await self._authenticator.current())

    async def open_tls(self, protocols: Sequence[str]) -> tuple[asyncio.StreamReader, asyncio.StreamWriter] | None:
        """Opens a connection that offers these ALPN protocols. Returns None for http://, or if there is a proxy."""
        if self._connection.proxy_address or not self.host.startswith("https:"):
            return None
        credential = await self._authenticator.current()
        with self._as_api_error():
            async with asyncio.timeout(_REPLY_SECONDS):
                return await self._connection.open_tls(credential.certificate, protocols)

    async def close(self) -> None:
        self._authenticator.close()
        await self._connection.close()

    @asynccontextmanager
    async def _open(
        self,
        method: str,
        path: str,
        body: object,
        media: str,
        accept: str,
        seconds: float,
        silence: float | None,
        more_headers: Headers = (),
        form: Json | None = None,
        is_proxied: bool = False,
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        """Each attempt has `seconds`, not counting the wait for a credential. A stream's body has no deadline."""
        headers = [("Accept", accept), ("Content-Type", media), ("Accept-Encoding", "identity"), *more_headers]
        send = partial(self._connection.send, method, self.host + path, body=body, form=form, silence=silence)
        retries, may_renew = self._retries, True
        while True:
            credential = await self._authenticator.current()
            async with (
                asyncio.timeout(seconds) as deadline,
                await send([*headers, *self._identity(credential)], certificate=credential.certificate) as reply,
            ):
                if reply.status < 300:
                    if silence:
                        deadline.reschedule(None)
                    yield reply
                    return
                content = await _read_at_most(reply, _MAX_ERROR_BYTES)
            if is_proxied and not _is_status(content):
                raise ProxiedError(reply.status, content)
            error = _refusal(reply, content)
            if reply.status == 401 and may_renew and await self._authenticator.renew(credential):
                may_renew = False
            elif retries and (reply.status == 429 or reply.status >= 500) and _retry_after(reply) is not None:
                retries -= 1
                await asyncio.sleep(error.retry_after)
            else:
                raise error

    def _identity(self, credential: Credential) -> Headers:
        authorization = [("Authorization", credential.authorization)] if credential.authorization else []
        return [("User-Agent", self._agent), *authorization, *self._authenticator.impersonation]

    @contextmanager
    def _as_api_error(self) -> Iterator[None]:
        proxy = self._connection.proxy_address
        server = f"the API server at {self.host}{proxy and f' (through the proxy {proxy})'}"
        try:
            yield
        except TimeoutError:
            raise ApiError(0, f"{server} did not answer in time") from None
        except aiohttp.ClientPayloadError:
            raise ApiError(0, f"the connection to {server} broke off") from None
        except aiohttp.ClientHttpProxyError as error:  # Its own text has the proxy's URL, which may hold a password.
            raise ApiError(0, f"no reply from {server}: the proxy answered {error.status} {error.message}") from None
        except (aiohttp.ClientError, HttpProcessingError, OSError) as error:
            cause = getattr(error, "os_error", None) if type(error) is aiohttp.ClientConnectorError else error
            raise ApiError(0, f"no reply from {server}: {cause}") from None


@asynccontextmanager
async def connect(
    kubeconfig: Path | None, agent: str, context: str | None = None, retries: int = 0
) -> AsyncIterator[Client]:
    """Raises `NoCluster`. It sends no request, and runs no credential plugin.

    The operator takes no `retries`, since each of its loops has a backoff and reports the failure meanwhile.
    """
    # These two load the `kubernetes` package, which a command that reads only files should not wait for.
    from kube.authenticator import Authenticator
    from kube.connection import Connection, load

    access = load_access(kubeconfig, context)
    try:
        configuration, _ = await load(access.cluster, access.user)
        connection = Connection(configuration)
    except OSError as error:
        raise NoCluster(f"cannot use the certificates of the kubeconfig: {error}") from None
    except (NoCredentials, ValueError) as error:
        raise NoCluster(str(error)) from None
    authenticator = Authenticator(access, partial(load_access, kubeconfig, access.context))
    client = Client(connection, authenticator, access.namespace, agent, retries)
    try:
        yield client
    finally:
        await client.close()


def json_patch(uid: str, generation: int, values: Json) -> list[Json]:
    """Sets each path. It fails on a new object of the same name, and on one at another generation."""
    tests = {"/metadata/uid": uid, "/metadata/generation": generation}
    return [
        *({"op": "test", "path": path, "value": value} for path, value in tests.items()),
        *({"op": "add", "path": path, "value": value} for path, value in values.items()),
    ]


async def _read_at_most(reply: aiohttp.ClientResponse, size: int) -> bytes:
    try:
        return await reply.content.readexactly(size)
    except asyncio.IncompleteReadError as error:
        return error.partial


async def _read_within(reply: aiohttp.ClientResponse, limit: int) -> bytes:
    content = await _read_at_most(reply, limit + 1)
    if len(content) > limit:
        raise ApiError(413, f"the reply is larger than {limit} bytes")
    return content


def _is_status(body: bytes) -> bool:
    """The API server's own errors are objects of the kind Status."""
    try:
        return bool(orjson.loads(body)["kind"] == "Status")
    except (orjson.JSONDecodeError, KeyError, TypeError):
        return False


def _refusal(reply: aiohttp.ClientResponse, body: bytes) -> ApiError:
    try:
        status = orjson.loads(body)
        message, details = str(status["message"]), status.get("details")
    except (orjson.JSONDecodeError, KeyError, TypeError):
        message, details = f"the API server answered {reply.status} {reply.reason}", None
    if reply.status == 401:
        message = f"the API server does not accept the credentials ({message}); renew them"
    return ApiError(reply.status, message, _retry_after(reply) or 0, details if isinstance(details, dict) else None)


def _retry_after(reply: aiohttp.ClientResponse) -> int | None:
    return parse_retry_after(reply.headers.get("Retry-After"))
