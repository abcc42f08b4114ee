"""The fields that several of prometheus-operator's kinds share.

These models check types alone. The CRDs are another project's, or permissive, so the renderers check every value.
"""

from typing import Annotated

from pydantic import BeforeValidator, Field

from monitoring.common.models import Model
from monitoring.relabel.spec import RelabelConfig
from monitoring.scrape.models import Selector


class KeySelector(Model):
    """A selector with no name counts as absent. `optional` has no effect, as in prometheus-operator."""

    name: str = ""
    key: str = ""
    optional: bool = False


class SecretOrConfigMap(Model):
    secret: KeySelector | None = None
    config_map: KeySelector | None = None


class Authorization(Model):
    type: str = ""
    credentials: KeySelector | None = None


class BasicAuth(Model):
    username: KeySelector | None = None
    password: KeySelector | None = None


class Tls(Model):
    ca: SecretOrConfigMap | None = None
    cert: SecretOrConfigMap | None = None
    key_secret: KeySelector | None = None
    ca_file: str = ""
    cert_file: str = ""
    key_file: str = ""
    server_name: str = ""
    insecure_skip_verify: bool = False
    min_version: str = ""
    max_version: str = ""


class Proxy(Model):
    proxy_url: str = ""
    no_proxy: str = ""
    proxy_from_environment: bool = False
    proxy_connect_header: dict[str, tuple[KeySelector, ...]] | None = None


class OAuth2(Proxy):
    client_id: SecretOrConfigMap
    client_secret: KeySelector
    token_url: str
    scopes: tuple[str, ...] = ()
    endpoint_params: dict[str, str] | None = None
    tls_config: Tls | None = None


class HttpClient(Model):
    authorization: Authorization | None = None
    basic_auth: BasicAuth | None = None
    oauth2: OAuth2 | None = None
    bearer_token_secret: KeySelector | None = None
    bearer_token_file: str = ""
    tls_config: Tls | None = None
    follow_redirects: bool | None = None
    enable_http2: bool | None = None


class NamespaceSelector(Model):
    any: bool = False
    match_names: tuple[str, ...] = ()


class AttachMetadata(Model):
    node: bool = False


class Spec(Model):
    sample_limit: int = 0
    target_limit: int = 0
    label_limit: int = 0
    label_name_length_limit: int = 0
    label_value_length_limit: int = 0
    keep_dropped_targets: int = 0
    body_size_limit: str = ""
    scrape_class: str = ""
    scrape_protocols: tuple[str, ...] = ()
    fallback_scrape_protocol: str = ""
    scrape_native_histograms: bool = False
    scrape_classic_histograms: bool = False
    convert_classic_histograms_to_nhcb: bool = Field(default=False, alias="convertClassicHistogramsToNHCB")
    native_histogram_bucket_limit: int = 0
    native_histogram_min_bucket_factor: int | float | str = 0


class Scrape(HttpClient):
    interval: str = ""
    scrape_timeout: str = ""
    metric_relabelings: tuple[RelabelConfig, ...] = ()


class Request(Scrape, Proxy):
    """A scrape that goes to the target itself, and not to a prober."""

    scheme: str = ""
    path: str = ""
    params: dict[str, list[str]] | None = None
    honor_labels: bool = False
    honor_timestamps: bool | None = None
    track_timestamps_staleness: bool = False
    relabelings: tuple[RelabelConfig, ...] = ()


def _port_name(value: object) -> object:
    if isinstance(value, int) and not isinstance(value, bool):
        raise ValueError(f"takes the name of a port, not {value}; for a container's number, use targetPort")
    return value


class Endpoint(Request):
    port: Annotated[str, BeforeValidator(_port_name)] = ""
    target_port: int | str = 0
    filter_running: bool = True


class SelectingSpec(Spec):
    """What a ServiceMonitor and a PodMonitor share. Both values of `selectorMechanism` find the same targets."""

    selector: Selector
    selector_mechanism: str = ""
    namespace_selector: NamespaceSelector | None = None
    attach_metadata: AttachMetadata | None = None
    job_label: str = ""
    pod_target_labels: tuple[str, ...] = ()
