"""An export's `sigv4` and `azureAd`, checked and spelled as Prometheus's config."""

import re

from monitoring.common.azure import AZURE_CLOUDS
from monitoring.common.models import Json
from monitoring.common.problems import Invalid, Path, quote
from monitoring.common.text import non_empty
from monitoring.common.values import check_one_of
from monitoring.scrape.http import HttpSettings
from monitoring.scrape.http_models import HttpClient, OAuth2
from monitoring.settings.export_models import ONE_EXPORT_AUTH, AzureAd, AzureApplication, Export, SigV4

_REGION = (r"[a-z0-9]+(-[a-z0-9]+)*", "a region, such as eu-west-1")
_ROLE = (r"arn:[-a-z]+:iam::[0-9]{12}:role/[-\w+=,.@/]+", "a role, such as arn:aws:iam::123456789012:role/metrics")
_CLIENT = (r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}", "a UUID; copy the client ID, not the name")
_TENANT = (r"[0-9a-zA-Z][-.0-9a-zA-Z]*", "a tenant; use its ID or its domain name")


def cloud_auth(export: Export, http: HttpSettings, at: Path) -> Json:
    ways = (export.authorization, export.basic_auth, export.oauth2, export.sigv4, export.azure_ad)
    if sum(way is not None for way in ways) > 1:
        raise Invalid(at, ONE_EXPORT_AUTH)
    if export.sigv4:
        return {"sigv4": _sigv4(export.sigv4, (*at, "sigv4"))}
    return _azure(export.azure_ad, http, (*at, "azureAd")) if export.azure_ad else {}


def _sigv4(sigv4: SigV4, at: Path) -> Json:
    role = sigv4.role_arn and _checked(sigv4.role_arn, _ROLE, (*at, "roleArn"))
    return non_empty(region=_checked(sigv4.region, _REGION, (*at, "region")), role_arn=role)


def _azure(azure: AzureAd, http: HttpSettings, at: Path) -> Json:
    if sum(way is not None for way in (azure.managed_identity, azure.sdk, azure.oauth2)) != 1:
        raise Invalid(at, "set exactly one of managedIdentity, sdk and oauth2")
    check_one_of(azure.cloud, AZURE_CLOUDS, (*at, "cloud"))
    if azure.oauth2:
        return http.of(HttpClient(oauth2=_as_oauth2(azure.oauth2, azure.cloud, (*at, "oauth2"))), at)
    if azure.managed_identity:
        client = _checked(azure.managed_identity.client_id, _CLIENT, (*at, "managedIdentity", "clientID"))
        return {"azuread": {"cloud": azure.cloud, "managed_identity": {"client_id": client}}}
    tenant = azure.sdk and azure.sdk.tenant_id and _checked(azure.sdk.tenant_id, _TENANT, (*at, "sdk", "tenantID"))
    return {"azuread": {"cloud": azure.cloud, "sdk": non_empty(tenant_id=tenant)}}


def _as_oauth2(application: AzureApplication, cloud: str, at: Path) -> OAuth2:
    """Prometheus's own `azuread.oauth` takes the secret only as text in the config. Plain OAuth 2.0 reads a file."""
    if not application.client_secret.secret:
        raise Invalid((*at, "clientSecret", "secret"), "is required; name a key of a Secret")
    tenant = _checked(application.tenant_id, _TENANT, (*at, "tenantID"))
    fields = {
        "clientID": _checked(application.client_id, _CLIENT, (*at, "clientID")),
        "clientSecret": application.client_secret,
        "tokenURL": f"https://{AZURE_CLOUDS[cloud].login_host}/{tenant}/oauth2/v2.0/token",
        "scopes": [AZURE_CLOUDS[cloud].scope],
    }
    return OAuth2.model_validate(fields)


def _checked(value: str, form: tuple[str, str], at: Path) -> str:
    pattern, expected = form
    if not re.fullmatch(pattern, value, re.ASCII):
        raise Invalid(at, f"{quote(value)} is not {expected}")
    return value
