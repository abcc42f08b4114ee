"""The headers with which an export signs in."""

import json
from base64 import b64encode
from collections.abc import Callable
from importlib import import_module
from math import inf
from pathlib import Path
from threading import Lock
from time import monotonic
from urllib.parse import quote_plus, unquote, urlencode, urlsplit

from kube.resources import Json
from promstage.sidecar.spool.connections import FAILED_REQUEST, Connections, describe

SignIn = Callable[[memoryview, dict[str, str]], dict[str, str]]
"""Takes the body and the other headers of a request. It may raise `NoCredentials`."""
_RENEW_EARLY_SECONDS = 10


class NoCredentials(Exception):
    """Its message goes into the status, so it quotes nothing."""


def sign_in_for(url: str, http: Json) -> SignIn:
    """`url` may have a user and a password. Files are read for each request, since the kubelet replaces them."""
    for name, module in (("sigv4", "aws"), ("azuread", "azure")):
        if name in http:  # Each cloud's library takes more memory than the rest of the spool.
            sign_in: SignIn = import_module(f"{__package__}.{module}").SignIn(url, http[name])
            return sign_in
    if "oauth2" in http:
        return _OAuth2(http["oauth2"])
    parts = urlsplit(url)
    if parts.username is not None:
        return lambda *_: _basic(unquote(parts.username or ""), unquote(parts.password or ""))
    if basic := http.get("basic_auth"):
        return lambda *_: _basic(basic.get("username", ""), _content(basic.get("password_file")))
    if token := http.get("authorization"):
        return lambda *_: {"Authorization": f"{token['type']} {_content(token.get('credentials_file'))}"}
    return lambda *_: {}


class _OAuth2:
    """The client credentials grant."""

    def __init__(self, settings: Json) -> None:
        self._settings, self._connections = settings, Connections(settings["token_url"], settings)
        self._headers, self._expires_at, self._lock = dict[str, str](), -inf, Lock()

    def __call__(self, body: memoryview, headers: dict[str, str]) -> dict[str, str]:
        with self._lock:
            if monotonic() > self._expires_at:
                self._renew()
            return self._headers

    def _renew(self) -> None:
        try:
            granted = json.loads(self._ask())
            self._headers = {"Authorization": f"Bearer {granted['access_token']}"}
            self._expires_at = monotonic() + float(granted.get("expires_in") or inf) - _RENEW_EARLY_SECONDS
        except (json.JSONDecodeError, LookupError, TypeError) as error:
            raise NoCredentials("no token (the token endpoint's reply has none)") from error
        except FAILED_REQUEST as error:
            raise NoCredentials(f"no token ({describe(error)})") from error

    def _ask(self) -> bytes:
        """Servers differ in where they take the client's secret, so both places are tried, as Go's client does."""
        settings = self._settings
        id, secret = settings["client_id"], _content(settings.get("client_secret_file"))
        form = {"grant_type": "client_credentials", **settings.get("endpoint_params", {})}
        if scopes := settings.get("scopes"):
            form["scope"] = " ".join(scopes)
        in_header, in_form = _basic(quote_plus(id), quote_plus(secret)), {"client_id": id, "client_secret": secret}
        for headers, more in ((in_header, {}), ({}, in_form)):
            all_headers = {"Content-Type": "application/x-www-form-urlencoded", "Accept": "application/json", **headers}
            reply, content = self._connections.post(urlencode(form | more).encode(), all_headers)
            if reply.status < 300:
                return content
        raise NoCredentials(f"no token (the token endpoint answers {reply.status})")


def _basic(user: str, password: str) -> dict[str, str]:
    return {"Authorization": "Basic " + b64encode(f"{user}:{password}".encode(errors="surrogateescape")).decode()}


def _content(file: str | None) -> str:
    return Path(file).read_bytes().strip().decode(errors="surrogateescape") if file else ""
