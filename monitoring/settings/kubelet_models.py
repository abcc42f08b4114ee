"""The OperatorConfig's `collection.kubeletScraping`."""

from typing import Annotated

from monitoring.common.models import Duration, Model, at_most, optional, required
from monitoring.relabel.spec import RelabelConfig


class KubeletScraping(Model):
    interval: Duration = required("Time between scrapes.")
    tls_insecure_skip_verify: bool = optional("Accept any certificate, as self-signed kubelets need.", False)
    probes: bool = optional("Also scrapes `/metrics/probes`, the results of the containers' probes.", False)
    metrics_path_label: bool = optional("Adds the label `metrics_path`, on which kubernetes-mixin selects.", False)
    metric_relabeling: Annotated[list[RelabelConfig], at_most(250)] = optional(
        "Rules for the samples of all these jobs, as in a monitor.", []
    )
