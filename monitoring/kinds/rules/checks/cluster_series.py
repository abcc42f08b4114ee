"""The cluster's own exporters, whose series are mostly in no tenant's namespace."""

import re
from functools import lru_cache
from typing import NamedTuple

from monitoring.promql.facts import Read


class Exporter(NamedTuple):
    """The fields after `name` are regexes. `jobs` are its usual `job` labels, and `keyword` is a part of any other.

    Only it gives `metrics`. Those in `namespaced` carry the namespace of the object that they are about.
    """

    name: str
    keyword: str
    jobs: str
    metrics: str
    namespaced: str = ""

    def is_namespaced(self, metric: str) -> bool:
        return bool(re.fullmatch(self.namespaced, metric))

    def has_job(self, job: str) -> bool:
        return bool(re.fullmatch(self.jobs, job))


_OF_NODE_EXPORTER = (
    "cpu|memory|filesystem|disk|network|load1|load5|load15|uname|boot|timex|hwmon|nf|vmstat|netstat|filefd"
)
EXPORTERS = (
    Exporter(
        "the API server",
        "api|metrics-server|adapter|keda",
        "(kube-)?apiserver|kubernetes-apiservers?",
        "apiserver_.*|aggregator_unavailable_.*",
    ),
    Exporter(
        "the kubelet",
        "kubelet|cadvisor",
        "kubelet|(kubernetes-(nodes-)?)?cadvisor|kubernetes-nodes",
        "kubelet_.*|machine_(cpu|memory)_.*|container_(cpu|memory|fs|network|spec|last|oom|start)_.*|prober_probe_.*",
        "kubelet_(volume_stats|container_log)_.*|container_.*|prober_.*",
    ),
    Exporter(
        "node-exporter", "node|host|server", "(.*[-/])?node[-_]exporter|node", f"node_({_OF_NODE_EXPORTER})(_.*)?"
    ),
    Exporter(
        "kube-state-metrics",
        "state-metrics|ksm",
        "(.*[-/])?kube-state-metrics",
        "kube_.*",
        "kube_(?!node_|persistentvolume_|state_).*",
    ),
    Exporter("the scheduler", "scheduler", "kube-scheduler", "scheduler_(pending_pods|schedule_attempts_total)"),
    Exporter("the controller manager", "controller-manager", "kube-controller-manager", "node_collector_.*"),
    Exporter("kube-proxy", "kube-proxy", "kube-proxy", "kubeproxy_.*"),
    Exporter("the cluster's DNS", "dns", "coredns|kube-dns", "coredns_.*"),
    Exporter("the cluster's etcd", "etcd", "kube-etcd", ""),
)


def exporter_of(read: Read) -> Exporter | None:
    """The exporter whose series a selector asks for, by its job or else by its metric."""
    jobs = [each.value for each in read.matchers_on("job") if each.operator == "="]
    if jobs:
        return exporter_of_job(jobs[0])
    return next((each for each in EXPORTERS if read.metric and re.fullmatch(each.metrics, read.metric)), None)


@lru_cache(maxsize=4096)
def exporter_of_job(job: str) -> Exporter | None:
    return next((each for each in EXPORTERS if each.has_job(job)), None)
