"""The OperatorConfig's `exports`."""

from typing import Annotated

from pydantic import ConfigDict

from monitoring.common.models import Duration, Int64, IntOrString, Model, cel, one_of, optional, required
from monitoring.scrape.http_models import ONE_AUTH, HttpClient, Scheme, SecretSource
from monitoring.settings.rule_models import Url

ONE_EXPORT_AUTH = "set only one of authorization, basicAuth, oauth2, sigv4 and azureAd"
_ONE_CLOUD_AUTH = (
    "has(self.sigv4) || has(self.azureAd) ? !(has(self.sigv4) && has(self.azureAd) || has(self.authorization)"
    " || has(self.basicAuth) || has(self.oauth2)) : true"
)


class ServiceRef(Model):
    name: str = required("Name of the Service.")
    namespace: str = optional("Its namespace; the OperatorConfig's when left out.", "")
    port: IntOrString = required("One of its ports, by name or number.")
    scheme: Scheme = optional("`http` when left out.", "")
    path: str = optional("The HTTP path, such as `/api/v1/push`.", "")


class QueueConfig(Model):
    capacity: Int64 | None = optional("For Google's collector: samples that each shard holds; 10000 when left out.")
    min_shards: Int64 | None = optional("For Google's collector: fewest requests at a time; 1 when left out.")
    max_shards: Int64 | None = optional("Most requests at a time. A spool uses at most 8, and Google's collector 50.")
    max_samples_per_send: Int64 | None = optional(
        "Most samples in one request: by default 10000, but 2000 for a cloud's store, OTLP and Google's collector."
    )
    batch_send_deadline: Duration | None = optional(
        "Longest wait for a request to fill: by default `3s` with stock Prometheus."
    )
    min_backoff: Duration | None = optional("Wait before the first retry; `30ms` when left out.")
    max_backoff: Duration | None = optional("Longest wait between retries; `5s` when left out.")
    sample_age_limit: Duration | None = optional("Drops the samples that are older than this; none when left out.")
    retry_on_rate_limit: bool | None = optional(
        "Retries a request that gets 429. On when left out, except with Google's collector."
    )


class SigV4(Model):
    region: str = required("The store's AWS region.")
    role_arn: str = optional("A role to assume with the collector's own AWS credentials.", "")


class AzureManagedIdentity(Model):
    client_id: str = required("The client ID of a managed identity of the nodes.", alias="clientID")


class AzureSdk(Model):
    tenant_id: str = optional("The tenant; the environment's when left out.", "", alias="tenantID")


class AzureApplication(Model):
    tenant_id: str = required("The application's tenant.", alias="tenantID")
    client_id: str = required("The application's client ID.", alias="clientID")
    client_secret: SecretSource = required("The application's secret.")


class AzureAd(Model):
    cloud: Annotated[str, one_of("AzurePublic", "AzureChina", "AzureGovernment")] = optional(
        "`AzurePublic` when left out.", "AzurePublic"
    )
    managed_identity: AzureManagedIdentity | None = optional("Signs in as a managed identity.")
    sdk: AzureSdk | None = optional("Signs in with what the collector's environment has, such as a workload identity.")
    oauth2: AzureApplication | None = optional("Signs in as an application, with its client secret.")


class Export(HttpClient):
    model_config = ConfigDict(
        json_schema_extra=cel(
            ("has(self.url) != has(self.serviceRef)", "set either url or serviceRef"),
            ONE_AUTH,
            (_ONE_CLOUD_AUTH, ONE_EXPORT_AUTH),
        )
    )

    name: str = optional("A name for the export, in status and in the collector's own metrics.", "")
    url: Url = optional("The address to send to.", "")
    service_ref: ServiceRef | None = optional("A Service to send to, in place of `url`.")
    protocol: Annotated[str, one_of("remote-write", "otlp")] = optional(
        "`remote-write` when left out. `otlp` is OTLP over HTTP, for the OpenTelemetry Collector alone.",
        "remote-write",
    )
    headers: dict[str, str] = optional("Headers to send, such as `X-Scope-OrgID`. Not for secrets.", dict)
    sigv4: SigV4 | None = optional("Signs each request for Amazon's managed Prometheus.", alias="sigv4")
    azure_ad: AzureAd | None = optional("Sends a token of Microsoft Entra ID (Azure AD), for Azure Monitor.")
    queue_config: QueueConfig = optional("How samples are batched and retried.", QueueConfig)
