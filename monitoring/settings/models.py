"""The OperatorConfig's settings. This kind has no `spec`: they stand at the top level."""

from typing import Annotated

from monitoring.common.models import Duration, Model, at_most, defaulted, one_of, optional, required
from monitoring.relabel.spec import RelabelConfig
from monitoring.scrape.models import TenantLimits
from monitoring.settings.export_models import Export
from monitoring.settings.rule_models import LocalSecretKey, ManagedAlertmanager, Rules, Scaling
from monitoring.settings.sources import Sources

Compression = Annotated[str, one_of("none", "gzip")]


class Filter(Model):
    match_one_of: list[str] = optional('Series selectors such as `{job="web"}`. Only what matches one is sent.', list)
    enable_match_one_of: bool | None = optional("Turns `matchOneOf` on. Without this it filters nothing.")


class KubeletScraping(Model):
    interval: Duration = required("Time between scrapes.")
    tls_insecure_skip_verify: bool = optional("Accept any certificate, as self-signed kubelets need.", False)
    probes: bool = optional("Also scrapes `/metrics/probes`, the results of the containers' probes.", False)
    metrics_path_label: bool = optional("Adds the label `metrics_path`, on which kubernetes-mixin selects.", False)
    metric_relabeling: Annotated[list[RelabelConfig], at_most(250)] = optional(
        "Rules for the samples of all these jobs, as in a monitor.", []
    )


class Collection(Model):
    external_labels: dict[str, str] = optional(
        "Labels added to all that is exported. `project_id`, `location` and `cluster` here win over the flags.", dict
    )
    filter: Filter = optional("Which series are exported.", Filter)
    credentials: LocalSecretKey | None = optional("The Google Cloud key that Google's collector exports with.")
    compression: Compression = optional("Compression of the export to Google Cloud.", "")
    kubelet_scraping: KubeletScraping | None = optional("Scrapes each node's kubelet and cAdvisor.")
    limits: TenantLimits = optional(
        "Bounds for all monitors. With a stock collector, those left out follow from its memory.", TenantLimits
    )
    utf8_names: bool = optional(
        "Lets Prometheus 3 take names such as `http.server.active` from targets, in place of `http_server_active`.",
        False,
        alias="utf8Names",
    )


class ConfigFeatures(Model):
    compression: Compression = optional("How the config is stored. When left out, gzip above 256 KiB.", "")


class TargetStatus(Model):
    enabled: bool = optional("Polls the collectors, and writes target health to each monitor's status.", False)


class TargetAllocator(Model):
    enabled: bool = optional("Puts the jobs in the ConfigMap `targetallocator`, for an allocator that you run.", False)
    endpoint: str = optional("The allocator's URL, where the collectors ask for their targets.", "")
    collector_selector: dict[str, str] = optional(
        "Labels by which the allocator finds the collector pods; `app.kubernetes.io/name: collector` by default.", dict
    )


class Features(Model):
    config: ConfigFeatures = optional("The collectors' ConfigMap.", ConfigFeatures)
    target_status: TargetStatus = optional("Target health in the status of monitors.", TargetStatus)
    target_allocator: TargetAllocator = optional("The OpenTelemetry target allocator.", TargetAllocator)


class OperatorConfig(Model):
    collection: Collection = optional("What all collectors do.", Collection)
    # The API server prices a CEL rule by the longest list that it could meet.
    exports: Annotated[list[Export], at_most(2000)] = optional("Where the collectors send their samples.", list)
    sources: Sources = optional("Where jobs and rules come from, besides Google's kinds.", Sources)
    features: Features = optional("Optional behaviour.", Features)
    rules: Rules = optional("The rule evaluator, and where its alerts go.", Rules)
    managed_alertmanager: ManagedAlertmanager = defaulted(
        "The Alertmanager that runs beside the rule evaluator.",
        ManagedAlertmanager,
        stored={"configSecret": {"name": "alertmanager", "key": "alertmanager.yaml"}},
    )
    scaling: Scaling = optional("For autoscaling. promstage does not act on it.", Scaling)
