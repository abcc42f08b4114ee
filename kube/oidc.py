"""The kubeconfig's `auth-provider: oidc`: its ID token, which is renewed at the issuer when it has expired.

The `kubernetes` package would send the refresh token to the issuer without checking the issuer's certificate.
"""

import asyncio
import json
from base64 import urlsafe_b64decode
from time import time

import aiohttp

from kube.connection import Connection, load
from kube.credential import Credential, authorization
from kube.errors import NoCredentials
from kube.kubeconfig_models import Cluster, User
from kube.resources import Json

_EARLY_SECONDS = 10


async def oidc_credential(config: Json) -> Credential:
    """Renewed tokens are kept in `config`. The kubeconfig file is never written."""
    try:
        if not config.get("id-token") or _expiry(config["id-token"]) < time():
            await _refresh(config)
        return Credential(authorization("Bearer", config["id-token"]), expires=_expiry(config["id-token"]))
    except KeyError as error:
        raise NoCredentials(f"cannot renew the OIDC ID token: {error} is missing; log in again") from None
    except (aiohttp.ClientError, OSError, ValueError, TypeError) as error:
        raise NoCredentials(f"cannot renew the OIDC ID token: {error}; log in again") from None


def _expiry(token: str) -> float:
    if token.count(".") != 2:
        raise ValueError("it is not a JWT")
    return float(json.loads(urlsafe_b64decode(token.split(".")[1] + "=="))["exp"]) - _EARLY_SECONDS


async def _refresh(config: Json) -> None:
    form = {"grant_type": "refresh_token", "refresh_token": config["refresh-token"], "client_id": config["client-id"]}
    if config.get("client-secret"):
        form["client_secret"] = config["client-secret"]
    issuer = config["idp-issuer-url"].rstrip("/")
    if not issuer:
        raise KeyError("idp-issuer-url")
    authority = {name: config.get(f"idp-{name}") for name in ("certificate-authority", "certificate-authority-data")}
    configuration, _ = await load(Cluster.model_validate({"server": issuer, **authority}), User())
    connection = Connection(configuration)
    try:
        metadata = await _request(connection, "GET", f"{issuer}/.well-known/openid-configuration")
        tokens = await _request(connection, "POST", metadata["token_endpoint"], form)
    finally:
        await connection.close()
    config["id-token"] = tokens["id_token"]
    config["refresh-token"] = tokens.get("refresh_token") or config["refresh-token"]


async def _request(connection: Connection, method: str, url: str, form: Json | None = None) -> Json:
    headers = [("Content-Type", "application/x-www-form-urlencoded")]
    async with asyncio.timeout(30), await connection.send(method, url, headers, form=form) as reply:
        if reply.status != 200:
            raise ValueError(f"{url} answered {reply.status}")
        return dict(json.loads(await reply.read()))
