"""The flags that shape a config. `render` and the operator take the same ones."""

from dataclasses import dataclass
from enum import StrEnum


class CollectorName(StrEnum):
    GOOGLE = "google"
    PROMETHEUS = "prometheus"
    OTEL = "otel"


@dataclass(frozen=True)
class Options:
    collector: str = "google"
    prometheus_version: int = 2
    project_id: str = ""
    location: str = ""
    cluster: str = ""
    operator_namespace: str = "gmp-system"
    public_namespace: str = "gmp-public"
    max_monitor_bytes: int = 256 * 2**10
    max_namespace_jobs: int = 2000
    max_namespace_rules: int = 1000
    max_namespace_secrets: int = 200
    max_namespace_regex_cost: int = 1_000_000
    max_regex_cost: int = 3_000_000
    max_config_bytes: int = 128 * 2**20

    @property
    def scrapes_as_version_3(self) -> bool:
        """The OpenTelemetry Collector embeds the scraper of Prometheus 3. Google's collector is Prometheus 2."""
        is_prometheus_3 = self.collector == CollectorName.PROMETHEUS and self.prometheus_version >= 3
        return is_prometheus_3 or self.collector == CollectorName.OTEL
