"""The fields that the monitors of several kinds share."""

from typing import Annotated

from monitoring.common.labels import LabelSelector
from monitoring.common.models import AtomicList, Duration, Int64, Model, at_most, optional, required
from monitoring.common.problems import Path
from monitoring.relabel.spec import RelabelConfig
from monitoring.scrape.http_models import Scheme


class Requirement(Model):
    key: str = required("The label that this requirement is about.")
    operator: str = required("`In`, `NotIn`, `Exists` or `DoesNotExist`.")
    values: Annotated[list[str], AtomicList] = optional("At least one value for `In` and `NotIn`, else none.", list)


class Selector(Model):
    match_labels: dict[str, str] = optional("Labels that must all be there, with these values.", dict)
    match_expressions: Annotated[list[Requirement], AtomicList] = optional("Requirements that must all hold.", list)

    def checked(self, at: Path) -> LabelSelector:
        return LabelSelector.of(self.model_dump(by_alias=True), at)


class Limits(Model):
    samples: Int64 = optional("The largest number of samples in one scrape.", 0)
    labels: Int64 = optional("The largest number of labels on one sample.", 0)
    label_name_length: Int64 = optional("The greatest length of a label name.", 0)
    label_value_length: Int64 = optional("The greatest length of a label value.", 0)


class Endpoint(Model):
    interval: Duration = required("Time between scrapes, such as `30s` or `1m30s`.")
    timeout: Duration = optional("Time allowed for one scrape; at most the interval, which is the default.", "")
    scheme: Scheme = optional("`http` when left out.", "")
    path: str = optional("The HTTP path; `/metrics` when left out.", "")
    params: dict[str, list[str]] = optional("Query parameters of the scrape.", dict)
    metric_relabeling: Annotated[list[RelabelConfig], at_most(250)] = optional(
        "Rules applied to each scraped sample, in order. None may change or drop a protected label.", list
    )


class NamespaceLimits(Model):
    max_samples: Int64 = optional("The highest sample limit. A monitor that asks for more, or none, gets this.", 0)
    max_body_bytes: Int64 = optional("The largest size of a target's page, unpacked.", 0)
    max_targets: Int64 = optional("Most targets of one job on one collector, and most static ones in a namespace.", 0)
    max_labels: Int64 = optional("Most labels on one series.", 0)
    max_label_name_length: Int64 = optional("The greatest length of a label name.", 0)
    max_label_value_length: Int64 = optional("The greatest length of a label value.", 0)
    max_series: Int64 = optional("Most series of a tenant on one collector. Past that, its jobs there pause.", 0)
    min_interval: Duration = optional("The shortest interval. A monitor that asks for less gets this.", "")


class TenantLimits(NamespaceLimits):
    default_samples: Int64 = optional("The sample limit of a monitor that sets none.", 0)
    namespaces: dict[str, NamespaceLimits] = optional("Other values for single namespaces, by name.", dict)
