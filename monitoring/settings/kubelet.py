"""The jobs of `collection.kubeletScraping`."""

from monitoring.common.models import Json
from monitoring.common.problems import Problem
from monitoring.relabel.builders import constant, drop
from monitoring.relabel.google import metric_rules
from monitoring.scrape.discovery import kubelet_access, node_labels
from monitoring.scrape.notes import Notes
from monitoring.settings.models import KubeletScraping

REPLACED_MONITORS = ("ClusterNodeMonitoring/gmp-kubelet-metrics", "ClusterNodeMonitoring/gmp-kubelet-cadvisor")
_PATHS = {"cadvisor": "/metrics/cadvisor", "metrics": "/metrics"}
KUBELET_JOBS = tuple(f"kubelet/{name}" for name in _PATHS)
_RULES_AT = ("collection", "kubeletScraping", "metricRelabeling")

# Series that Google's operator leaves out as costly or deprecated. Keeping them would raise a cluster's costs.
_DROPPED = {
    "cadvisor": [
        "container_(network_(tcp|udp)_usage_total|tasks_state|cpu_load_average_10s)",
        "container_(blkio_device_usage|memory_failures)_total",
    ],
    "metrics": [
        "kubelet_(pod_(worker|start|worker_start)|cgroup_manager|pleg_relist|runtime_operations|device_plugin_alloc"
        "|network_plugin_operations|docker_operations)_latency_microseconds",
        "kubelet_((pleg_relist_interval|eviction_stats_age)_microseconds|device_plugin_registration_count)",
        "kubelet_((runtime|docker)_operations(_errors)?|docker_operations_timeout)",
        "scheduler_((e2e_scheduling|scheduling_algorithm|binding)_latency_microseconds|scheduling_latency_seconds)",
        "scheduler_scheduling_algorithm_(predicate|priority|preemption)_evaluation",
        "apiserver_(request_(count|latencies(_summary)?)|dropped_requests|proxy_tunnel_sync_latency_secs)",
        "apiserver_(longrunning_gauge|registered_watchers|storage_transformation_failures_total)",
        "apiserver_storage_(data_key_generation|transformation)_latencies_microseconds",
        "reflector_(items_per_(list|watch)|(list|watch)_duration_seconds|(lists|watches|short_watches)_total)",
        "etcd_(helper_cache_(hit|miss|entry)_count|object_counts|request(_cache_(get|add))?_latencies_summary)",
        "transformation_(transformation_latencies_microseconds|failures_total)",
        "admission_quota_controller_(adds|depth|longest_running_processor_microseconds|queue_latency"
        "|unfinished_work_seconds|work_duration)",
        "(APIServiceOpenAPIAggregationControllerQueue1|APIServiceRegistrationController"
        "|autoregister|(AvailableCondition|Discovery)Controller|crdEstablishing|crd_finalizer"
        "|(crd_(autoregistration|naming_condition|openapi)|non_structural_schema_condition)_controller)"
        "_(adds|depth|longest_running_processor_microseconds|queue_latency|retries|unfinished_work_seconds"
        "|work_duration)",
        "kubeproxy_sync_proxy_rules_latency_microseconds|rest_client_request_latency_seconds",
        "storage_operation_(errors_total|status_count)",
    ],
}


def kubelet_jobs(scraping: KubeletScraping) -> list[Json]:
    """Raises `Invalid` for a bad rule."""
    rules = metric_rules(scraping.metric_relabeling, _RULES_AT, Notes())
    paths = _PATHS | ({"probes": "/metrics/probes"} if scraping.probes else {})
    return [_job(scraping, name, path, rules) for name, path in paths.items()]


def _job(scraping: KubeletScraping, name: str, path: str, rules: list[Json]) -> Json:
    path_label = [constant("metrics_path", path)] if scraping.metrics_path_label else []
    dropped = [drop(["__name__"], "|".join(_DROPPED[name]))] if name in _DROPPED else []
    return {
        "job_name": f"kubelet/{name}",
        "scrape_interval": scraping.interval,
        "scheme": "https",
        "metrics_path": path,
        **kubelet_access(skip_verify=scraping.tls_insecure_skip_verify),
        "relabel_configs": [*node_labels("kubelet", name), *path_label],
        "metric_relabel_configs": [*rules, *dropped],
    }


def kubelet_warnings(scraping: KubeletScraping | None) -> list[Problem]:
    notes = Notes()
    metric_rules(scraping.metric_relabeling if scraping else [], _RULES_AT, notes)
    return notes.warnings
