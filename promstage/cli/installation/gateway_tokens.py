"""The tokens with which a user can call the gateway. Those that are good for nothing else come first."""

from collections.abc import AsyncIterator
from dataclasses import dataclass

from kube.client import Client
from kube.errors import ApiError
from kube.resources import Resource
from monitoring.settings.options import Options

AUDIENCE = "promstage-gateway"
EDITOR_AUDIENCE = "promstage-gateway:editor"
ADMIN_ACCOUNT = "promstage-admin"
_SERVICE_ACCOUNTS = Resource("v1", "ServiceAccount", "serviceaccounts")
_SHORTEST_LIFE_SECONDS = 600


@dataclass
class Tokens:
    """The fields are those of `Gateway`. Once `each` has ended without a token, `why_none` says why."""

    client: Client
    operator_namespace: str
    named_namespace: str | None
    namespace: str
    why_none: str = ""
    _has_no_admin_account: bool = False

    async def each(self) -> AsyncIterator[str]:
        if self.namespace and (token := await self._request(self.namespace, "default", EDITOR_AUDIENCE)):
            yield token
        if token := await self._request(self.operator_namespace, ADMIN_ACCOUNT, AUDIENCE):
            yield token
        if token := await self._own():
            yield token

    async def _request(self, namespace: str, account: str, audience: str) -> str:
        """Empty when the user may not make the token, or when the ServiceAccount does not exist."""
        spec = {"audiences": [audience], "expirationSeconds": _SHORTEST_LIFE_SECONDS}
        path = _SERVICE_ACCOUNTS.path(namespace, account, "token")
        try:
            made = await self.client.request("POST", path, {"spec": spec})
        except ApiError as error:
            if error.status not in (403, 404):
                raise
            self._has_no_admin_account = account == ADMIN_ACCOUNT and error.status == 404
            return ""
        return str(made["status"]["token"])

    async def _own(self) -> str:
        """The kubeconfig's token is good at the API server too, so it goes only to a namespace that the user chose.

        Any tenant can make a Deployment that looks like the operator's, and so be found as its namespace.
        """
        headers = dict(await self.client.headers())
        scheme, _, token = headers.get("Authorization", "").partition(" ")
        if "Impersonate-User" in headers:
            self.why_none = self._needs("your kubeconfig impersonates a user, whose token it does not have")
        elif scheme != "Bearer":
            self.why_none = self._needs("your kubeconfig has no token, as with a client certificate")
        elif self.operator_namespace not in (self.named_namespace, Options().operator_namespace):
            self.why_none = (
                f"promstage seems to run in namespace {self.operator_namespace}; to send your kubeconfig's token to "
                f"the gateway there, pass --operator-namespace={self.operator_namespace}"
            )
        else:
            return token
        return ""

    def _needs(self, cause: str) -> str:
        admin = f"ServiceAccount {self.operator_namespace}/{ADMIN_ACCOUNT}"
        if self._has_no_admin_account:
            return (
                f"there is no gateway, as {admin} does not exist; the chart installs both with store.enabled or "
                "alertmanager.enabled; if promstage is in another namespace, pass --operator-namespace"
            )
        if self.namespace:
            account = f"ServiceAccount {self.namespace}/default"
            fix = f"check the namespace, ask for the role edit in {self.namespace}, or log in with a token"
        else:
            account, fix = admin, "name a namespace of yours with -n, or log in with a token"
        return f"the gateway needs a token: {cause}, and you may not make one for {account}; {fix}"
