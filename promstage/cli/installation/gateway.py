"""Calls the gateway through the API server's service proxy, so that a kubeconfig is all that a user needs."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlencode

import orjson

from kube.client import Client
from kube.errors import ApiError, ProxiedError
from kube.resources import SERVICES, Json
from monitoring.common.problems import format_bytes
from monitoring.settings.options import Options
from promstage.cli.installation.gateway_tokens import Tokens
from promstage.cli.installation.installation import find_options
from promstage.cli.installation.reader import Reader, read_cluster
from promstage.cli.terminal.arguments import checked_namespace
from promstage.cli.terminal.errors import CommandError

T = TypeVar("T")
SERVICE = "promstage-gateway"
MAX_REPLY_BYTES = 64 * 2**20
# The gateway ends a slow query itself, and says which limit it was. This is for when no answer comes at all.
_REPLY_SECONDS = 330
# The service proxy removes the header Authorization.
_TOKEN_HEADER = "X-Promstage-Token"


class GatewayError(CommandError):
    """`status` is the HTTP status with which the gateway answered. It is 0 when no request got that far."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


@dataclass
class Gateway:
    """The gateway's paths for one `namespace`, or for the whole cluster when that is empty.

    `named_namespace` is the operator's namespace as the user gave it, or None. `seconds` is the longest wait for a
    reply.
    """

    client: Client
    operator_namespace: str
    named_namespace: str | None
    namespace: str
    seconds: float = _REPLY_SECONDS
    _token: str = ""

    @property
    def scope(self) -> str:
        return f"in namespace {self.namespace}" if self.namespace else "in any namespace"

    async def get(self, path: str, **parameters: str) -> Any:
        return await self.call("GET", f"{path}?{urlencode(parameters)}" if parameters else path)

    async def call(self, method: str, path: str, body: Json | None = None, form: Json | None = None) -> Any:
        """Returns the decoded reply. It tries each token that the user can get, until the gateway accepts one."""
        if self._token:
            return await self._send(self._token, method, path, body, form)
        tokens, refusal = Tokens(self.client, self.operator_namespace, self.named_namespace, self.namespace), None
        async for token in tokens.each():
            try:
                self._token = token
                return await self._send(token, method, path, body, form)
            except GatewayError as error:
                if error.status not in (401, 403):
                    raise
                self._token, refusal = "", error
        raise refusal or GatewayError(tokens.why_none)

    async def _send(self, token: str, method: str, path: str, body: Json | None, form: Json | None) -> Any:
        proxy = SERVICES.path(self.operator_namespace, f"https:{SERVICE}:https", "proxy")
        url = f"{proxy}/namespaces/{self.namespace}{path}" if self.namespace else proxy + path
        headers = [(_TOKEN_HEADER, token)]
        try:
            reply = await self.client.read_proxied(method, url, headers, body, form, self.seconds, MAX_REPLY_BYTES)
            return orjson.loads(reply) if reply else None
        except ProxiedError as error:
            raise GatewayError(_refusal(error), error.status) from None
        except ApiError as error:
            raise GatewayError(self._why_unreached(error)) from None
        except orjson.JSONDecodeError:
            raise GatewayError(f"the reply of {self._service} is not JSON; is it promstage's gateway?") from None

    @property
    def _service(self) -> str:
        return f"Service {self.operator_namespace}/{SERVICE}"

    def _why_unreached(self, error: ApiError) -> str:
        install = "the chart installs the gateway with store.enabled or alertmanager.enabled"
        elsewhere = "if promstage is in another namespace, pass --operator-namespace"
        pods = f"kubectl -n {self.operator_namespace} get pods -l app.kubernetes.io/name={SERVICE}"
        causes = {
            403: f"you may not reach {self._service} through the API server, so there may be no gateway: {install}, "
            f"and then lets every user reach it; {elsewhere}",
            404: f"there is no gateway, as {self._service} does not exist; {install}; {elsewhere}",
            413: f"the answer is larger than {format_bytes(MAX_REPLY_BYTES)}; ask for fewer series or a shorter range",
            503: f"the API server cannot reach the gateway ({error}); see that its pods are ready ({pods}), "
            "and that no firewall keeps the API server from their port 9443",
        }
        return causes.get(error.status, str(error))


def _refusal(error: ProxiedError) -> str:
    try:
        cause = str(orjson.loads(error.body)["error"])
    except (orjson.JSONDecodeError, KeyError, TypeError):
        cause = ": ".join(filter(None, [str(error), error.body[:500].decode(errors="replace").strip()]))
    return f"the gateway refuses the token: {cause}" if error.status == 401 else cause


@dataclass(frozen=True)
class GatewayFlags:
    namespace: str | None
    all_namespaces: bool
    operator_namespace: str | None
    kubeconfig: Path | None
    context: str | None


def use_gateway(flags: GatewayFlags, work: Callable[[Gateway], Awaitable[T]]) -> T:
    """Connects, and returns the result of `work`. An error ends the command with exit code 2."""

    async def connected(reader: Reader) -> T:
        named = flags.operator_namespace and checked_namespace(flags.operator_namespace)
        namespace = "" if flags.all_namespaces else checked_namespace(flags.namespace or reader.client.namespace)
        place = named or Options(**await find_options(reader, {})).operator_namespace
        return await work(Gateway(reader.client, place, named, namespace))

    return read_cluster(flags.kubeconfig, flags.context, connected)
