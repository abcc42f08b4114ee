"""Requests, TLS and stored credentials, by the asyncio client of the `kubernetes` package, made to act as kubectl."""

import asyncio
import ssl
from asyncio.sslproto import SSLProtocol
from collections.abc import Sequence
from copy import copy
from importlib import import_module
from pathlib import Path
from tempfile import NamedTemporaryFile
from time import time
from urllib.parse import urlsplit

import aiohttp
from aiohttp.abc import AbstractStreamWriter
from kubernetes.aio.client import ApiClient, Configuration
from kubernetes.aio.config import ConfigException, load_incluster_config, load_kube_config_from_dict
from multidict import CIMultiDict

from kube.credential import Credential, authorization
from kube.errors import NoCredentials
from kube.kubeconfig_models import Cluster, User
from kube.proxies import proxy_from_environment
from kube.resources import Json

# The kubelet and cert-manager replace a token or a certificate well before it expires.
_REREAD_SECONDS = 60
# The package gets only these fields. It would copy embedded certificates and keys to files, and keep those until exit.
_CLUSTER_FIELDS = {"server", "certificate_authority", "insecure_skip_tls_verify", "tls_server_name", "proxy_url"}
_USER_FIELDS = {"token", "token_file", "username", "password"}
# A TLS connection keeps buffers as large as its largest read and its largest write, and a watch keeps its connection.
_CHUNK_BYTES = 32 * 1024
SSLProtocol.max_size = _CHUNK_BYTES  # asyncio has no public setting for the size of a read.


async def load(cluster: Cluster, user: User) -> tuple[Configuration, Credential]:
    """Reads the files that these name. A cluster with no `server` stands for the pod's own. Raises `NoCredentials`."""
    configuration = Configuration(connection_pool_maxsize=0)  # The pool has no limit, as each watch holds a connection.
    configuration.disable_strict_ssl_verification = True  # Go accepts certificates that Python 3.13 finds incomplete.
    if cluster.certificate_authority_data:
        configuration.ca_cert_data = cluster.certificate_authority_data.decode("ascii", "ignore") or "-"
    try:
        if cluster.server:
            await load_kube_config_from_dict(_as_kubeconfig(cluster, user), "only", configuration)
        else:
            load_incluster_config(configuration, try_refresh_token=False)
        scheme, _, token = configuration.api_key.get("BearerToken", "").partition(" ")
        return configuration, Credential(authorization(scheme, token), user.certificate(), time() + _REREAD_SECONDS)
    except (ConfigException, OSError, UnicodeDecodeError) as error:
        raise NoCredentials(f"cannot read the credentials: {error}") from None


def _as_kubeconfig(cluster: Cluster, user: User) -> Json:
    sections = {
        "cluster": cluster.model_dump(by_alias=True, include=_CLUSTER_FIELDS, exclude_defaults=True),
        "user": user.model_dump(by_alias=True, include=_USER_FIELDS, exclude_defaults=True),
        "context": {"cluster": "only", "user": "only"},
    }
    if user.token_file and Path(user.token_file).exists():  # kubectl prefers the file, and the package the token.
        sections["user"].pop("token", None)
    if user.username:  # kubectl also sends an empty password.
        sections["user"]["password"] = user.password
    return {f"{kind}s": [{"name": "only", kind: section}] for kind, section in sections.items()}


class Connection:
    """Creating one raises `OSError` for an unusable certificate authority, and `ValueError` for an unusable proxy."""

    def __init__(self, configuration: Configuration) -> None:
        self.host = configuration.host
        proxy = configuration.proxy or proxy_from_environment(self.host)
        self._proxy = urlsplit(proxy)
        if proxy and (self._proxy.scheme not in ("http", "https", "socks5", "socks5h") or not self._proxy.hostname):
            raise ValueError("the proxy's URL must begin with http://, https:// or socks5://")
        self.proxy_address = self._proxy.netloc.rpartition("@")[2]
        configuration.proxy = proxy if self._proxy.scheme.startswith("http") else None
        self._configuration, self._certificate = configuration, b""
        self._socks_errors: tuple[type[Exception], ...] = ()
        self._api = self._previous_api = self._new_api(b"")

    async def send(
        self,
        method: str,
        url: str,
        headers: Sequence[tuple[str, str]] = (),
        *,
        body: object = None,
        form: Json | None = None,
        certificate: bytes = b"",
        silence: float | None = None,
    ) -> aiohttp.ClientResponse:
        """No redirect is followed. The only time limit is `silence`, the longest wait for the next byte."""
        if certificate != self._certificate:
            await self._change_certificate(certificate)
        timeout = aiohttp.ClientTimeout(total=None, sock_read=silence)
        try:
            reply: aiohttp.ClientResponse
            reply = (await self._api.call_api(method, url, CIMultiDict(headers), body, form, timeout)).response
        except _Redirect as redirect:
            reply = redirect.args[0]
        except self._socks_errors as error:
            raise aiohttp.ClientConnectionError(str(error)) from None
        return reply

    async def open_tls(
        self, certificate: bytes, protocols: Sequence[str]
    ) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        server, name = urlsplit(self.host), self._configuration.tls_server_name
        tls = self._new_api(certificate).rest_client.ssl_context
        tls.set_alpn_protocols(protocols)
        return await asyncio.open_connection(server.hostname, server.port or 443, ssl=tls, server_hostname=name)

    async def close(self) -> None:
        await _close(self._api)
        await _close(self._previous_api)

    async def _change_certificate(self, certificate: bytes) -> None:
        """A connection keeps the certificate that it began with. The previous client stays open for its watches."""
        oldest, self._previous_api, self._api = self._previous_api, self._api, self._new_api(certificate)
        self._certificate = certificate
        if oldest is not self._previous_api:
            await _close(oldest)

    def _new_api(self, certificate: bytes) -> ApiClient:
        api = ApiClient(copy(self._configuration))
        tls = api.rest_client.ssl_context
        tls.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN  # Go also trusts an authority that is not a root.
        if certificate:
            _load_certificate(tls, certificate)
        api.configuration.client_session_kwargs = {
            "trust_env": False,  # aiohttp would read ~/.netrc, and choose a proxy by other rules than Go's.
            "cookie_jar": aiohttp.DummyCookieJar(),  # Through pods/proxy, any pod can set a cookie.
            "read_bufsize": 2**18,
            "middlewares": (_write_in_chunks, _stop_at_redirect),
            **({"connector": self._socks(tls)} if self._proxy.scheme.startswith("socks") else {}),
        }
        return api

    def _socks(self, tls: ssl.SSLContext) -> aiohttp.BaseConnector:
        """Few users have a SOCKS proxy, so the others do not pay for the import. The proxy resolves the host name."""
        socks, wrap = import_module("aiohttp_socks"), tls.wrap_bio
        self._socks_errors = (socks.ProxyError, socks.ProxyConnectionError, socks.ProxyTimeoutError, EOFError)
        if name := self._configuration.tls_server_name:  # The SOCKS connector ignores aiohttp's option for the name.
            tls.wrap_bio = lambda *bios, **_: wrap(*bios, server_hostname=name)  # type: ignore[method-assign,misc]
        url = f"socks5://{self._proxy.netloc}{'' if self._proxy.port else ':1080'}"
        connector: aiohttp.BaseConnector = socks.ProxyConnector.from_url(url, rdns=True, limit=0, ssl=tls)
        return connector


async def _close(api: ApiClient) -> None:
    await api.close()
    if connector := (api.configuration.client_session_kwargs or {}).get("connector"):
        await connector.close()


def _load_certificate(tls: ssl.SSLContext, certificate: bytes) -> None:
    """Python loads a key only from a file. The empty password keeps OpenSSL from prompting for one."""
    try:
        with NamedTemporaryFile(buffering=0) as file:
            file.write(certificate)
            tls.load_cert_chain(file.name, password="")
    except ssl.SSLError:
        raise NoCredentials("the client certificate and its key are not a matching pair of unencrypted PEM") from None
    except OSError as error:
        raise NoCredentials(f"the client certificate needs a writable temporary folder: {error}") from None


class _Redirect(Exception):
    """Carries a reply past aiohttp's following of redirects, for which the package has no setting."""


async def _stop_at_redirect(request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType) -> aiohttp.ClientResponse:
    reply = await send(request)
    if 300 <= reply.status < 400:
        raise _Redirect(reply)
    return reply


class _ChunkedBody(aiohttp.BytesPayload):
    async def write_with_length(self, writer: AbstractStreamWriter, content_length: int | None) -> None:
        body = memoryview(await self.as_bytes())[:content_length]
        for start in range(0, len(body), _CHUNK_BYTES):
            await writer.write(body[start : start + _CHUNK_BYTES])


async def _write_in_chunks(request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType) -> aiohttp.ClientResponse:
    if isinstance(request.body, aiohttp.Payload):
        await request.update_body(_ChunkedBody(await request.body.as_bytes()))
    return await send(request)
