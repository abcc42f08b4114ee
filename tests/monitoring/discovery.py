"""Pods and nodes as Prometheus's service discovery offers them, and what a job makes of them."""

import re

from monitoring.relabel.rule import RelabelRule


def relabel(labels, rules):
    """The labels after `rules`, those that begin with `__` included, or None when a rule drops them."""
    current = {name: value for name, value in labels.items() if value}
    return current if all(RelabelRule.read(rule).apply(current) for rule in rules) else None


def _labels(role, labels):
    names = {re.sub(r"\W", "_", key): value for key, value in labels.items()}
    values = {f"__meta_kubernetes_{role}_label_{name}": value for name, value in names.items() if value}
    return values | {f"__meta_kubernetes_{role}_labelpresent_{name}": "true" for name in names}


def pod(labels=None, namespace="shop", **facts):
    usual = {"name": "web-0", "ip": "10.0.0.7", "node_name": "node-a", "phase": "Running"}
    usual |= {"container_name": "app", "container_port_name": "metrics"}
    meta = {f"__meta_kubernetes_pod_{name}": value for name, value in (usual | facts).items() if value}
    return (
        {"__address__": "10.0.0.7:9090", "__meta_kubernetes_namespace": namespace} | meta | _labels("pod", labels or {})
    )


def node(labels=None):
    return {"__address__": "10.0.0.1:10250", "__meta_kubernetes_node_name": "node-a"} | _labels("node", labels or {})


def target(job, discovered):
    """The labels that are left, or None where the job drops it."""
    labels = relabel(discovered, job["relabel_configs"])
    return labels and {name: value for name, value in labels.items() if not name.startswith(("__meta", "__tmp"))}
