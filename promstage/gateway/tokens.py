"""Finds a request's token, and reads what a token says about itself. Only the API server can confirm that."""

from base64 import urlsafe_b64decode
from contextlib import suppress
from typing import NamedTuple, Self

import orjson
from aiohttp import BasicAuth, web

from promstage.gateway.errors import Refusal

TOKEN_HEADER = "X-Promstage-Token"
"""The API server's service proxy removes the header Authorization, and passes this one."""
AUDIENCE = "promstage-gateway"
EDITOR_AUDIENCE = "promstage-gateway:editor"


def token_of(request: web.Request) -> str:
    authorization = request.headers.get("Authorization", "")
    scheme, _, token = authorization.partition(" ")
    if TOKEN_HEADER in request.headers:
        token = request.headers[TOKEN_HEADER]
    elif scheme.lower() != "bearer":
        try:
            token = BasicAuth.decode(authorization).password
        except ValueError:
            token = ""
    token = token.strip()
    if not (token and token.isascii()):
        raise Refusal(401, "send a Kubernetes token, as a bearer token or as the password; or use promstage query")
    return token


class Claims(NamedTuple):
    """`audience` is one of the gateway's two, or empty for any other token."""

    audience: str = ""
    issued_at: float = 0

    @classmethod
    def of(cls, token: str) -> Self:
        with suppress(ValueError, LookupError, TypeError):
            claims = orjson.loads(urlsafe_b64decode(token.split(".")[1] + "=="))
            audiences = [claims["aud"]] if isinstance(claims["aud"], str) else claims["aud"]
            audience = next((each for each in (EDITOR_AUDIENCE, AUDIENCE) if each in audiences), "")
            return cls(audience, float(claims.get("iat", 0)))
        return cls()
