"""Asks a store how it answers a write that has no samples. A collector has the store's answer only in its log.

The result is made of fixed texts and a status code. A store's own words could repeat a credential, so none are kept.
"""

import os
import socket
import ssl
from base64 import b64encode
from contextlib import closing
from http.client import HTTPConnection, HTTPException, responses
from pathlib import Path
from urllib.parse import SplitResult, quote, unquote, urlsplit

from promstage.sidecar.exports.config import Export, Json

TIMEOUT = 3
ACCEPTED = "accepted"
_SIGNED_BY_THE_COLLECTOR = ("oauth2", "sigv4", "azuread")
_EMPTY_SNAPPY_BLOCK = b"\0"
_COMMON_HEADERS = {"User-Agent": "promstage-sidecar", "Content-Type": "application/x-protobuf"}
_REMOTE_WRITE_HEADERS = {"Content-Encoding": "snappy", "X-Prometheus-Remote-Write-Version": "0.1.0"}


def ask_store(export: Export) -> str | None:
    """Returns None where the sidecar cannot send what the collector sends, and so cannot know the answer."""
    if export.http.get("proxy_url"):
        return None
    try:
        url = urlsplit(export.url)
        with closing(HTTPConnection(url.netloc.rpartition("@")[2])) as connection:
            connection.sock = _connect(url, export.http.get("tls_config", {}))
            if any(name in export.http for name in _SIGNED_BY_THE_COLLECTOR):
                return None
            status = _write(connection, url, export)
    except ssl.SSLCertVerificationError as error:
        return f"TLS error ({error.verify_message.partition(',')[0].lower()})"
    except socket.gaierror:
        return "unknown host"
    except TimeoutError:
        return "timeout"
    except OSError as error:
        return _describe(error)
    except HTTPException:
        return "invalid HTTP reply"
    except ValueError:  # The URL or a credential cannot be sent.
        return None
    return ACCEPTED if 200 <= status < 300 else f"{status} {responses.get(status, '')}".strip()


def _describe(error: OSError) -> str:
    if reason := getattr(error, "reason", None):  # This is one of OpenSSL's constants.
        return f"TLS error ({reason.lower().replace('_', ' ')})"
    is_system_error = error.errno and type(error).__module__ == "builtins"
    return os.strerror(error.errno or 0).lower() if is_system_error else "connection closed"


def _connect(url: SplitResult, tls: Json) -> socket.socket:
    is_https = url.scheme == "https"
    plain = socket.create_connection((url.hostname, url.port or (443 if is_https else 80)), TIMEOUT)
    if not is_https:
        return plain
    with plain:
        return _encrypted(plain, tls.get("server_name") or url.hostname, tls)


def _encrypted(plain: socket.socket, server_name: str | None, tls: Json) -> socket.socket:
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
    return context.wrap_socket(plain, server_hostname=server_name)


def _write(connection: HTTPConnection, url: SplitResult, export: Export) -> int:
    """A redirect is not followed, so the credentials go to the export's own address alone."""
    headers = _COMMON_HEADERS | export.http.get("headers", {}) | ({} if export.is_otlp else _REMOTE_WRITE_HEADERS)
    encoded = {name: value.encode() for name, value in headers.items()}
    if authorization := _authorization(url, export.http):
        encoded["Authorization"] = authorization
    target = quote(url._replace(scheme="", netloc="", fragment="").geturl() or "/", safe="%/?&=:@!$'()*+,;[]")
    connection.request("POST", target, b"" if export.is_otlp else _EMPTY_SNAPPY_BLOCK, encoded)
    with connection.getresponse() as reply:
        return reply.status


def _authorization(url: SplitResult, http: Json) -> bytes | None:
    if url.username is not None:
        return _basic(unquote(url.username), unquote(url.password or "").encode())
    if basic := http.get("basic_auth"):
        return _basic(basic.get("username", ""), _content(basic.get("password_file")))
    if token := http.get("authorization"):
        return f"{token['type']} ".encode() + _content(token.get("credentials_file"))
    return None


def _basic(user: str, password: bytes) -> bytes:
    return b"Basic " + b64encode(user.encode() + b":" + password)


def _content(file: str | None) -> bytes:
    return Path(file).read_bytes().strip() if file else b""
