"""HTTP connections with an export's TLS and proxy settings. They follow changes to the files that those name."""

import socket
import ssl
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import getproxies_environment, proxy_bypass

import urllib3
from urllib3.util import parse_url

from kube.resources import Json

_TIMEOUT = urllib3.Timeout(connect=5, read=30)
_MOST_CONNECTIONS = 8
_LONGEST_REPLY = 2**16
_FILES = ("ca_file", "cert_file", "key_file")
FAILED_REQUEST = (urllib3.exceptions.HTTPError, OSError, ValueError)

urllib3.disable_warnings()  # It would print one for `insecureSkipVerify`, among the JSON lines.


class Connections:
    """`settings` has Prometheus's keys `tls_config`, `proxy_url` and `proxy_from_environment`."""

    def __init__(self, url: str, settings: Json) -> None:
        self.url = parse_url(url)._replace(auth=None, fragment=None).url
        self._tls = settings.get("tls_config", {})
        self._proxy = settings.get("proxy_url") or (settings.get("proxy_from_environment") and _environment_proxy(url))
        self._pools: dict[tuple[tuple[int, int], ...], urllib3.PoolManager] = {}

    def post(self, body: bytes | memoryview, headers: dict[str, str]) -> tuple[urllib3.BaseHTTPResponse, bytes]:
        """A redirect is not followed, so credentials go to this address alone. Raises one of `FAILED_REQUEST`."""
        encoded = {name: value.encode().decode("latin-1") for name, value in headers.items()}
        reply = self._pool().urlopen(
            "POST", self.url, body=body, headers=encoded, redirect=False, retries=False, preload_content=False
        )
        content = reply.read(_LONGEST_REPLY, decode_content=False)
        if len(content) == _LONGEST_REPLY:
            reply.close()
        reply.release_conn()
        return reply, content

    def _pool(self) -> urllib3.PoolManager:
        stats = (Path(self._tls[name]).stat() for name in _FILES if name in self._tls)
        stamps = tuple((each.st_ino, each.st_mtime_ns) for each in stats)
        pools = self._pools = self._pools if stamps in self._pools else {stamps: self._new_pool()}
        return pools[stamps]

    def _new_pool(self) -> urllib3.PoolManager:
        options: Json = {"timeout": _TIMEOUT, "maxsize": _MOST_CONNECTIONS}
        if self.url.startswith("https:"):
            context = _tls_context(self._tls)
            options |= {"ssl_context": context, "cert_reqs": context.verify_mode}
            options["server_hostname"] = self._tls.get("server_name")
        if not self._proxy:
            return urllib3.PoolManager(**options)
        if not self._proxy.startswith("socks"):
            return urllib3.ProxyManager(self._proxy, **options)
        from urllib3.contrib.socks import SOCKSProxyManager

        # Go has the proxy resolve names with either scheme.
        return SOCKSProxyManager(self._proxy.replace("socks5:", "socks5h:", 1), **options)


def _environment_proxy(url: str) -> str | None:
    parts = urlsplit(url)
    is_exempt = parts.hostname in ("localhost", "127.0.0.1", "::1") or proxy_bypass(parts.netloc.rpartition("@")[2])
    return None if is_exempt else getproxies_environment().get(parts.scheme)


def _tls_context(tls: Json) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if tls.get("insecure_skip_verify"):
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    elif "ca_file" in tls:
        context.load_verify_locations(tls["ca_file"])
        context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN  # Go also trusts an intermediate that is listed.
    else:
        context.load_default_certs()
    if "cert_file" in tls:
        context.load_cert_chain(tls["cert_file"], tls["key_file"], password="")
    if "min_version" in tls:
        context.minimum_version = _version(tls["min_version"])
    if "max_version" in tls:
        context.maximum_version = _version(tls["max_version"])
    if tls.get("min_version") in ("TLS10", "TLS11"):
        context.set_ciphers("DEFAULT@SECLEVEL=0")  # OpenSSL offers these versions at no other level.
    return context


def _version(name: str) -> ssl.TLSVersion:
    return ssl.TLSVersion(ssl.TLSVersion.TLSv1 + int(name[-1]))


def describe(error: BaseException) -> str:
    """A fixed text for a failed request. An error's own message could quote the URL, with a key in it."""
    while cause := error.__cause__ or next((each for each in error.args if isinstance(each, BaseException)), None):
        error = cause
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"TLS error ({getattr(error, 'verify_message', 'hostname mismatch').partition(',')[0].lower()})"
    if isinstance(error, ssl.SSLError):
        return f"TLS error ({(error.reason or 'connection closed').lower().replace('_', ' ')})"
    if isinstance(error, socket.gaierror):
        return "unknown host"
    if isinstance(error, TimeoutError):
        return "timeout"
    if isinstance(error, OSError):
        return error.strerror.lower() if error.errno and error.strerror else "connection closed"
    return "invalid URL or credential" if isinstance(error, ValueError) else "invalid HTTP reply"
