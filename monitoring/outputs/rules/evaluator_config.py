"""What the operator tells the sidecar of the evaluator that runs beside a stock collector."""

from pydantic import BaseModel, ConfigDict

CONFIG_KEY = "config.yaml"


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Tls(_Frozen):
    """A version is spelled like TLS12."""

    ca_file: str = ""
    cert_file: str = ""
    key_file: str = ""
    server_name: str = ""
    insecure_skip_verify: bool = False
    min_version: str = ""
    max_version: str = ""


class AlertmanagerService(_Frozen):
    """`port` is the Service's. `port_name` is that of the pods' port in its EndpointSlices, or None to use DNS."""

    namespace: str
    name: str
    port: int
    port_name: str | None = None
    scheme: str = "http"
    path: str = "/api/v2/alerts"
    timeout_seconds: float = 10
    token_type: str = "Bearer"
    token_file: str = ""
    tls: Tls = Tls()

    @property
    def host(self) -> str:
        return f"{self.name}.{self.namespace}.svc"


class EvaluatorConfig(_Frozen):
    external_labels: dict[str, str] = {}
    generator_url: str = ""
    trusted_namespaces: tuple[str, ...] = ()
    alertmanagers: tuple[AlertmanagerService, ...] = ()
