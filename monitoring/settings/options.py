"""The flags that shape a config. `render` and the operator take the same ones."""

from dataclasses import dataclass, field
from enum import StrEnum
from functools import partial
from typing import Any

from monitoring.common.sizes import byte_size
from monitoring.limits.sizes import MAX_EXPRESSION_TERMS, MAX_SUBQUERY_POINTS


class CollectorName(StrEnum):
    GOOGLE = "google"
    PROMETHEUS = "prometheus"
    OTEL = "otel"


def _memory_size(text: str | int) -> int:
    size = byte_size(str(text))
    if size < 2**24:
        raise ValueError(f"{text} is too little for a collector; write a size such as 2Gi")
    return size


def _flag(default: Any, help: str, **more: object) -> Any:
    return field(default=default, metadata={"help": help, **more})


_limit = partial(_flag, min=1)
_memory = partial(_flag, 2 * 2**30, parser=_memory_size, metavar="SIZE")


@dataclass(frozen=True)
class Options:
    collector: str = _flag("google", "The collector that the config is for.")
    prometheus_version: int = _flag(3, "The major version of stock Prometheus.", min=2, max=3)
    project_id: str = _flag("", "The project_id label. Google's collector needs it.")
    location: str = _flag("", "The location label.")
    cluster: str = _flag("", "The cluster label. Set it here or in collection.externalLabels.")
    operator_namespace: str = _flag("gmp-system", "The namespace of the collectors and their config.")
    public_namespace: str = _flag("gmp-public", "The namespace of the OperatorConfig.")
    collector_memory: int = _memory("The memory limit of a node's collector, from which tenants' limits follow.")
    cluster_collector_memory: int = _memory("The same for the cluster collector.")
    max_monitor_bytes: int = _limit(256 * 2**10, "Largest size in bytes of one monitor's spec, and of its config.")
    max_namespace_jobs: int = _limit(2000, "Largest number of jobs in one namespace.")
    max_namespace_rules: int = _limit(1000, "Largest number of recording and alerting rules in one namespace.")
    max_namespace_rule_rate: int = _limit(100, "Largest number of rule evaluations per second in one namespace.")
    max_subquery_points: int = _limit(
        MAX_SUBQUERY_POINTS, "Largest number of points in the subqueries of one expression."
    )
    max_expression_terms: int = _limit(
        MAX_EXPRESSION_TERMS, "Largest number of selectors, operators, calls and literals in a rule."
    )
    max_result_bytes: int = _limit(32 * 2**10, "Largest size in bytes of a rule's labels and annotations, expanded.")
    max_template_steps: int = _limit(10_000, "Largest number of steps that the templates of one alert may take.")
    max_namespace_secrets: int = _limit(200, "Largest number of Secrets that one namespace's monitors may name.")
    max_namespace_regex_cost: int = _limit(1_000_000, "Largest number of RE2 instructions in one namespace's regexes.")
    max_regex_cost: int = _limit(3_000_000, "Largest number of RE2 instructions in the regexes of all monitors.")
    max_namespace_bytes: int = _limit(2 * 2**20, "Largest size in bytes of a tenant's parts of one output, as stored.")
    max_stored_bytes: int = _limit(32 * 2**20, "Largest size in bytes of all parts of one output, as stored.")
    max_config_bytes: int = _limit(128 * 2**20, "Largest size in bytes of the uncompressed config.")

    @property
    def scrapes_as_version_3(self) -> bool:
        """The OpenTelemetry Collector embeds the scraper of Prometheus 3. Google's collector is Prometheus 2."""
        is_prometheus_3 = self.collector == CollectorName.PROMETHEUS and self.prometheus_version >= 3
        return is_prometheus_3 or self.collector == CollectorName.OTEL
