"""Gets tokens for Azure Monitor with azure-identity."""

import os

from azure.core.credentials import TokenCredential
from azure.core.exceptions import AzureError
from azure.identity import (
    ChainedTokenCredential,
    EnvironmentCredential,
    ManagedIdentityCredential,
    WorkloadIdentityCredential,
    get_bearer_token_provider,
)

from kube.resources import Json
from monitoring.common.azure import AZURE_CLOUDS
from promstage.sidecar.spool.credentials import NoCredentials


class SignIn:
    def __init__(self, url: str, settings: Json) -> None:
        cloud = AZURE_CLOUDS[settings["cloud"]]
        self._token = get_bearer_token_provider(_credential(settings, cloud.login_host), cloud.scope)

    def __call__(self, body: memoryview, headers: dict[str, str]) -> dict[str, str]:
        try:
            return {"Authorization": f"Bearer {self._token()}"}
        except AzureError as error:
            raise NoCredentials(f"no Azure token ({type(error).__name__})") from error


def _credential(settings: Json, login_host: str) -> TokenCredential:
    """The library's default chain would also run developers' command-line tools, so this one is spelled out."""
    if identity := settings.get("managed_identity"):
        return ManagedIdentityCredential(client_id=identity["client_id"])
    chain: list[TokenCredential] = [EnvironmentCredential(authority=login_host)]
    if "AZURE_FEDERATED_TOKEN_FILE" in os.environ:
        chain.append(WorkloadIdentityCredential(tenant_id=settings["sdk"].get("tenant_id")))
    return ChainedTokenCredential(*chain, ManagedIdentityCredential(client_id=os.environ.get("AZURE_CLIENT_ID")))
