"""The status of the OperatorConfig."""

from monitoring.common.models import Int64, Model, Timestamp, defaulted, optional, required
from monitoring.kinds.statuses import Condition


class ConfigCondition(Condition):
    observed_generation: Int64 = optional("The generation that this condition is about.")


class StageRecord(Model):
    name: str = required("The stage.")
    result: str = required("`success`, `warning`, `failed`, `in progress` or `pending`.")
    message: str = optional("What it did, or why it could not.")
    last_transition_time: Timestamp = optional("When `result` last changed.")


class MonitorCounts(Model):
    accepted: Int64 = optional("Monitors that are in the config.")
    rejected: Int64 = optional("Monitors that are not. Each has the cause in its own status.")
    jobs: Int64 = optional("Scrape jobs in the config.")


class PublishedConfig(Model):
    hash: str = optional("The hash of its text.")
    bytes: Int64 = optional("Its size unpacked.")
    stored_bytes: Int64 = optional("Its size in its parts, or else in the ConfigMap, which holds 1 MiB.")
    parts: Int64 = optional("If it is spread over parts, the number of namespaces that have one.")
    limit_bytes: Int64 = optional("If it is spread over parts, the limit of `storedBytes`.")
    compression: str = optional("`gzip` or `none`.")


class ExportAddress(Model):
    name: str = optional("The export's name.")
    url: str = optional("Where it sends, without password and query.")


class OutputStatus(Model):
    name: str = required("The output, as `promstage render --for` names it.")
    monitors: MonitorCounts = optional("Counts of the objects in what is published.")
    config: PublishedConfig = optional("What is published.")


class RejectedObject(Model):
    object: str = required("Its kind, namespace and name.")
    reason: str = optional("The cause in one word, for programs.")
    message: str = optional("The field, the cause and the fix.")


class NarrowedNamespace(Model):
    namespace: str = required("The namespace.")
    message: str = optional("How many of its rules this concerns, and the value to set.")


class FailingObject(Model):
    object: str = required("Its kind, namespace and name.")
    active_targets: Int64 = optional("How many targets the collectors have for it.")
    failed_targets: Int64 = optional("How many of them failed their last scrape.")
    last_error: str = optional("Why one of them failed.")


class ExportHealth(Model):
    name: str = optional("The export's name, or its place in `exports`.")
    state: str = optional("The worst of any collector: `dropping`, `delayed`, `sending` or `idle`; else `unknown`.")
    collectors: Int64 = optional("Collectors that report on it.")
    affected: Int64 = optional("How many of them drop or delay its samples.")
    answer: str = optional("The store's answer while it fails, or while it refuses the samples of single monitors.")
    lost: Int64 = optional("The samples that were lost in the present fault.")
    cause: str = optional("Why most of them were lost.")
    refused: Int64 = optional("The samples of single monitors in the requests that the store has lately refused.")


class DeploymentCounts(Model):
    name: str = required("The Deployment.")
    desired: Int64 = optional("Collectors that should run.")
    ready: Int64 = optional("Collectors that are ready.")
    loaded: Int64 = optional("Collectors that have loaded their config. Absent where that cannot be known.")


class CollectorCounts(Model):
    desired: Int64 = optional("Collectors that should run.")
    ready: Int64 = optional("Collectors that are ready.")
    loaded: Int64 = optional("Collectors that have loaded this config. Absent where that cannot be known.")
    version: str = optional("The versions that they run, where known.")
    most_jobs: Int64 = optional("The most jobs that one of them has. Each sidecar's `/status` has its own number.")
    unfiltered: Int64 = optional("Collectors that fell back to loading every job. `CollectorsReady` says why.")
    deployments: list[DeploymentCounts] = optional("The collectors for targets that are on no node, if in use.")


class KubeletJobHealth(Model):
    name: str = required("The job: `kubelet/metrics` or `kubelet/cadvisor`.")
    active_targets: Int64 = optional("The kubelets that the collectors have found.")
    unhealthy_targets: Int64 = optional("How many of them failed their last scrape.")
    node: str = optional("The node of one that failed.")
    last_error: str = optional("Why that one failed.")


class OperatorStatus(Model):
    observed_generation: Int64 = defaulted("The generation that this status is about.", -1)
    stage: str = optional("The stage that the last pass is in or ended at, or `complete` or `paused`.")
    stage_status: str = optional("`success`, `failed` or `in progress`.")
    last_message: str = optional("The outcome of the last pass.")
    attempts: Int64 = optional("Failures in a row of the failed stage, while retrying.")
    next_retry_time: Timestamp = optional("When the next pass is due, while retrying.")
    stages: list[StageRecord] = optional("Every stage, in order.")
    monitors: MonitorCounts = optional("Counts of the monitors in the published config.")
    config: PublishedConfig = optional("The published config.")
    outputs: list[OutputStatus] = optional("The further outputs that are in use. Each also has a condition.")
    rejected_objects: list[RejectedObject] = optional(
        "Up to 50 rejected objects that have no status of their own, and Services that a monitor leaves out."
    )
    narrowed_namespaces: list[NarrowedNamespace] = optional(
        "Up to 50 namespaces that are not trusted, and whose rules need the cluster's own series."
    )
    failing_objects: list[FailingObject] = optional("With target status, up to 50 such objects whose scrapes fail.")
    exports: list[ExportAddress] = optional("The exports of the published config.")
    export_health: list[ExportHealth] = optional("Whether the samples of each export arrive.")
    collectors: CollectorCounts = optional("The collectors.")
    kubelet_targets: list[KubeletJobHealth] = optional("With `kubeletScraping`; see the condition `KubeletsScraped`.")
    conditions: list[ConfigCondition] = optional("`Ready`, `Healthy`, one for each component, and more.")
